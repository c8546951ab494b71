// Finds out which code an engine runs for which shapes, by calling it with blank operands.
//
// A *variant* is the list of shaders that a call dispatches. Some engines write the sizes into their shaders, so that
// every shape has pipelines of its own. Shaders that differ only in their numbers then count as the same.
// The search walks each axis by powers of two, from several starting shapes, and bisects wherever the variant changes.

import { range } from '../../../src/integers.js';
import { AXES, type Axis, type Sizes } from '../../../src/kernel/sizes.js';
import { createRandom } from '../../../src/tensor/random.js';
import type { Level } from '../../cases/levels.js';
import type { Sizer } from '../../cases/sizer.js';
import { groupBy } from '../../group-by.js';
import { type Case, caseId } from '../../model/case.js';
import type { GeneratedShader } from '../../model/parts.js';
import type { Engine } from './engine.js';
import { hiddenBy } from './gpu/adapter.js';
import type { Program } from './gpu/commands.js';
import { interpretedWork, outlineOf, textOf, usesFeature, withoutEnables } from './shader-facts.js';

/** With more distinct lists of pipelines than this, the sizes must be in the shaders. */
const MOST_TRUE_VARIANTS = 24;

const LONGEST_BITS = 14;

export interface Sighting {
  testCase: Case;
  /** The number of each pipeline that the call dispatches. */
  pipelines: number[];
  /** The same, with shaders that differ only in their numbers taken as one. */
  outlines: number[];
  usesSubgroups: boolean;
  /** A shader uses the feature that the adapter hides. */
  usesHidden: boolean;
  work: number;
  /** The most workgroups on one axis of a dispatch. */
  widestGrid: number;
  /** Why the call failed. */
  refusal?: string;
}

function numbering() {
  const numbers = new Map<string, number>();
  return (text: string) => numbers.get(text) ?? (numbers.set(text, numbers.size).get(text) as number);
}

export class Survey {
  readonly #seen = new Map<string, Sighting>();
  readonly #pipelineOf = numbering();
  readonly #outlineOf = numbering();
  readonly #numbers = new WeakMap<Program, [pipeline: number, outline: number]>();
  /** A hash of each pipeline, by its number. The surveys of two processes are compared by these. */
  readonly digests: number[] = [];
  /** The first shader that was seen with each outline, by the outline's number. */
  readonly shaders: GeneratedShader[] = [];
  /** Pairs of shapes on either side of a change of variant. */
  readonly borders: Sighting[][] = [];

  /** A shape is looked at only if `affords` it. */
  constructor(
    private readonly engine: Engine,
    private readonly sizer: Sizer,
    private readonly affords: (testCase: Case) => boolean,
    private readonly beforeCall: (testCase: Case) => unknown,
  ) {}

  get sightings(): Sighting[] {
    return [...this.#seen.values()];
  }

  /** Whether the sizes are written into the shaders. */
  get bakesSizes(): boolean {
    return new Set(this.sightings.map(({ pipelines }) => [...new Set(pipelines)].join())).size > MOST_TRUE_VARIANTS;
  }

  /** The sightings of each variant, the least work first. */
  get variants(): Sighting[][] {
    const keyOf = this.#variantKey();
    return groupBy(
      this.sightings.toSorted((a, b) => a.work - b.work),
      keyOf,
    );
  }

  /** What a case runs depends on its sizes and on the numbers that vary, and seldom on its data. */
  async look(testCase: Case): Promise<Sighting | undefined> {
    const traits = Object.entries(testCase.traits).filter(([key]) => key === 'batch' || key.startsWith('vary.'));
    const bare = { ...testCase, suite: 'variants', traits: Object.fromEntries(traits) };
    const known = this.#seen.get(caseId(bare));
    if (known || !this.affords(bare)) return known;
    await this.beforeCall(bare);
    const { recording, fault } = await this.engine.callBlank(bare);
    const { dispatches } = recording;
    const numbers = dispatches.map(({ program }) => this.#numbersOf(program));
    const programs = [...new Set(dispatches.map(({ program }) => program))];
    for (const program of programs) {
      const { label, entry = '' } = program;
      const [, outline] = this.#numbersOf(program);
      this.shaders[outline] ??= { name: label || entry, case: caseId(bare), source: program.source };
    }
    const sighting = {
      testCase: bare,
      pipelines: numbers.map(([pipeline]) => pipeline),
      outlines: numbers.map(([, outline]) => outline),
      usesSubgroups: programs.some((program) => usesFeature(withoutEnables(program), 'subgroups')),
      usesHidden: programs.some((program) => usesFeature(program, hiddenBy(this.engine.setting) ?? '')),
      work: interpretedWork(bare, dispatches),
      widestGrid: Math.max(0, ...dispatches.flatMap(({ grid }) => (Array.isArray(grid) ? grid : []))),
      refusal: fault?.message,
    };
    this.#seen.set(caseId(bare), sighting);
    return sighting;
  }

  async lookAtAll(cases: readonly Case[]): Promise<(Sighting | undefined)[]> {
    const sightings: (Sighting | undefined)[] = [];
    for (const one of cases) sightings.push(await this.look(one));
    return sightings;
  }

  /** Makes at most about `calls` calls. */
  async search(calls: number): Promise<void> {
    const limit = this.#seen.size + calls;
    const starts = [1, 8, 64, 256].map((size) => ({ m: size, n: size, k: size, batch: 1 }));
    const lines: { start: Sizes; axes: readonly Axis[] }[] = [
      { start: starts[0], axes: ['m', 'n', 'k'] },
      ...[starts[1], starts[2], starts[0], starts[3]].flatMap((start) => AXES.map((axis) => ({ start, axes: [axis] }))),
      ...[starts[1], starts[0]].flatMap((start) => [
        { start, axes: ['m', 'n'] as const },
        { start, axes: ['n', 'k'] as const },
      ]),
    ];
    const crossed = new Set<string>();
    for (const { start, axes } of lines) {
      const at = (size: number) => {
        const level: Level = { ...start, ...Object.fromEntries(axes.map((axis) => [axis, size])) };
        return this.look(this.sizer.caseOf('', this.sizer.at(level)));
      };
      const sizes = range(axes[0] === 'batch' ? 6 : LONGEST_BITS + 1).map((bits) => 2 ** bits);
      for (const [low, high] of sizes.slice(1).map((size) => [size / 2, size])) {
        if (this.#seen.size >= limit) return;
        const ends = [await at(low), await at(high)];
        const keyOf = this.#variantKey();
        const [below, above] = ends.map((end) => end && keyOf(end));
        if (below === undefined || above === undefined || below === above || crossed.has(`${axes} ${below} ${above}`))
          continue;
        crossed.add(`${axes} ${below} ${above}`);
        await this.#bisect(at, low, high, (sighting) => keyOf(sighting) === below);
      }
    }
  }

  /** Multiples of 8 first, so that a path for aligned sizes is not taken for the border. */
  async #bisect(
    at: (size: number) => Promise<Sighting | undefined>,
    low: number,
    high: number,
    isBelow: (one: Sighting) => boolean,
  ) {
    for (const step of [8, 1]) {
      while (high - low > step) {
        const middle = low + Math.ceil((high - low) / step / 2) * step;
        const sighting = await at(middle);
        if (sighting && isBelow(sighting)) low = middle;
        else high = middle;
      }
    }
    const sides = [await at(low), await at(high), await at(high + 1), await at(2 * high + 3)];
    this.borders.push(sides.filter((side) => side !== undefined));
  }

  /** A count of dispatches that grows with a size makes a few variants, and not one for each count. */
  #variantKey(): (sighting: Sighting) => string {
    const kind = this.bakesSizes ? 'outlines' : 'pipelines';
    return (sighting) =>
      `${sighting.refusal !== undefined} ${[...new Set(sighting[kind])]} ${Math.min(sighting[kind].length, 4)}`;
  }

  #numbersOf(program: Program): [pipeline: number, outline: number] {
    const known = this.#numbers.get(program);
    if (known) return known;
    const numbers: [number, number] = [this.#pipelineOf(textOf(program)), this.#outlineOf(outlineOf(program))];
    this.digests[numbers[0]] ??= createRandom(0, textOf(program)).uniform();
    this.#numbers.set(program, numbers);
    return numbers;
  }
}
