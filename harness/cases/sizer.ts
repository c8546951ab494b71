// Chooses sizes for one kernel: around the edges of its tile, and only those that it takes.

import { leastCommonMultiple, range, roundUp } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { AXES, type Axis, nearestSize, type SizeRules, type Sizes, sizeRulesOf } from '../../src/kernel/sizes.js';
import type { DirectSpec } from '../../src/manifest/direct/kernel.js';
import { shapeUnder } from '../../src/manifest/direct/shape.js';
import { type Case, variedOf } from '../model/case.js';
import { type Level, levels, merge } from './levels.js';
import { ascending, edgeSizes, everyDepth, everyRemainder } from './sizes.js';

export class Sizer {
  readonly rules: SizeRules;
  /** The period of each axis's edges: the tile, and along k the packing too. */
  readonly widths: Readonly<Sizes>;

  constructor(
    private readonly kernel: KernelInfo & Partial<Pick<DirectSpec, 'operands' | 'vary' | 'varyingShape' | 'defines'>>,
  ) {
    const groups = Object.values(kernel.operands ?? {}).map(({ layout }) =>
      layout.order === 'packed' ? layout.group * layout.shuffle : 1,
    );
    this.rules = sizeRulesOf(kernel);
    this.widths = { m: kernel.tile.mr, n: kernel.tile.nr, k: Math.max(kernel.tile.kr, ...groups), batch: 1 };
  }

  /** An admitted size, with the same remainder where whole tiles can bring it within the limits. */
  fit(axis: Axis, size: number): number {
    const [rule, width] = [this.rules[axis], this.widths[axis]];
    if (size === 0) return rule.min;
    if (size < rule.min && rule.min > rule.multipleOf) size += roundUp(rule.min - size, width);
    if (rule.max !== undefined && size > rule.max && rule.max >= width) size -= roundUp(size - rule.max, width);
    return nearestSize(rule, Math.max(size, 1));
  }

  /** The level with each of its sizes fitted. */
  at(level: Level): Level {
    const fitted = AXES.filter((axis) => axis in level).map((axis) => [axis, this.fit(axis, Number(level[axis]))]);
    return { ...level, ...Object.fromEntries(fitted) };
  }

  factor(axis: Axis, sizes: readonly number[]): Level[] {
    return levels(axis, ascending(sizes.map((size) => this.fit(axis, size))));
  }

  /** Sizes that hold several whole steps, however large `multipleOf` is. */
  #multiples(axis: Axis): number[] {
    const { multipleOf, min } = this.rules[axis];
    const whole = leastCommonMultiple(multipleOf, this.widths[axis]);
    return [...range(4).map((steps) => min + steps * multipleOf), ...(whole <= 256 ? [whole] : [])];
  }

  every(axis: Axis): Level[] {
    const width = this.widths[axis];
    const sizes = axis === 'k' && width <= 16 ? everyDepth(width) : [0, ...everyRemainder(width), 3 * width + 1];
    return this.factor(axis, [...sizes, ...this.#multiples(axis)]);
  }

  /** The edges, and each remainder up to that of eight lanes. */
  remainders(axis: Axis): Level[] {
    const width = this.widths[axis];
    const rests = range(Math.min(width, 8)).map((rest) => (rest < 4 ? width : 0) + rest + 1);
    return this.factor(axis, [0, ...edgeSizes(width), ...rests, 2 * width, ...this.#multiples(axis)]);
  }

  edges(axis: Axis): Level[] {
    return this.factor(axis, [0, ...edgeSizes(this.widths[axis]), ...this.#multiples(axis).slice(0, 3)]);
  }

  /** Whole tiles and an edge on every axis, an odd k tail after two turns, and a batch if there can be one. */
  ragged(): Level {
    const edge = (width: number, tiles: number) => Math.max(3, tiles * width + Math.max(1, width - 1));
    return this.at({ m: edge(this.widths.m, 1), n: edge(this.widths.n, 1), k: edge(this.widths.k, 2), batch: 2 });
  }

  /** Whole tiles and turns alone, for a path that has no edge handling. */
  whole(): Level {
    return this.at(merge(...AXES.map((axis) => ({ [axis]: 2 * this.widths[axis] }))));
  }

  /** Where the sizes that a kernel takes depend on a number that varies, those of the level's own value. */
  #underItsSetting(level: Level): Level {
    const { vary = {}, varyingShape, defines = {} } = this.kernel;
    if (!varyingShape) return level;
    const rules = shapeUnder({ shape: this.rules, varyingShape, defines }, variedOf(vary, level));
    return { ...level, ...Object.fromEntries(AXES.map((axis) => [axis, nearestSize(rules[axis], level[axis] ?? 1)])) };
  }

  /** An axis that the level leaves out takes its least size above 0. */
  caseOf(suite: string, level: Level): Case {
    const {
      m = 0,
      n = 0,
      k = 0,
      batch = 1,
      ...rest
    } = this.#underItsSetting({ ...this.at({ m: 1, n: 1, k: 1, batch: 1 }), ...level });
    const traits = Object.entries({ data: 'exact', ...rest, ...(batch > 1 && { batch }) });
    return { suite, m, n, k, traits: Object.fromEntries(traits.map(([key, value]) => [key, String(value)])) };
  }
}
