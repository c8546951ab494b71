// What a kernel may make of a value that is subnormal in a type that it passes through.
//
// On WGSL such a value is read as itself or as zero. Under a `precision`, or in an accumulator with a narrower range,
// it may also be rounded to either neighbour. On wasm it is otherwise read as itself.

import type { OperandRole } from '../../src/kernel/ops/table.js';
import type { Problem, Step } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { FORMATS, roundIn } from './formats.js';
import { sidesOf, spread } from './operands.js';

/** For each value of an operand, the readings that lie farthest below and above it. */
interface Readings {
  least: Float64Array;
  greatest: Float64Array;
  /** Each value is read as one of those two, and as nothing between. */
  twoWays: boolean;
}

/** Nothing, if each value has one reading. */
function readingsOf({ formula, values: all, terms }: Problem, name: string | number): Readings | undefined {
  const [rule, acc, onWgsl] = [formula.operands[name], FORMATS[formula.acc], formula.backend === 'wgsl'];
  if (typeof name === 'number' || acc.integer) return undefined;
  const [values, own] = [all[name], FORMATS[rule.type]];
  const flushed = terms?.[name]?.flushed?.length === values.length ? terms[name].flushed : undefined;
  const narrow = rule.precision && FORMATS[rule.precision];
  const grid = narrow && !narrow.integer && narrow.smallestNormal > acc.smallestNormal ? narrow : acc;
  // Floats of a byte or less are decoded by the kernel's own code, which has no leave to flush them.
  const ownNormal = onWgsl && !own.integer && own.precision >= 8 ? own.smallestNormal : 0;
  const flushesBelow = Math.max(ownNormal, onWgsl || grid !== acc ? grid.smallestNormal : 0);
  const normal = Math.max(flushesBelow, grid.smallestNormal);
  let readings: Readings | undefined;
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    const other = flushed ? flushed[at] : value;
    if (!(Math.abs(value) < normal && value !== 0) && !(Math.abs(other - value) > 0)) continue;
    const ways = [value, other, Math.abs(value) < flushesBelow ? 0 : value];
    if (Math.abs(value) < grid.smallestNormal)
      ways.push(roundIn(grid, value, Math.floor), roundIn(grid, value, Math.ceil));
    const [least, greatest] = [Math.min(...ways), Math.max(...ways)];
    if (least === greatest) continue;
    readings ??= { least: Float64Array.from(values), greatest: Float64Array.from(values), twoWays: true };
    [readings.least[at], readings.greatest[at]] = [least, greatest];
    const isEnd = (way: number) => way === least || way === greatest;
    readings.twoWays &&= ways.every(isEnd) && !narrow;
  }
  return readings;
}

/** Widens each cell's interval, term by term, by what other readings of its subnormals would change. */
export class Doubts {
  /** For each cell, how many of its terms are in doubt: 0, 1, or 2 for more. */
  readonly counts: Uint8Array;
  readonly #readings = new Map<string | number, Readings | undefined>();

  constructor(
    private readonly problem: Problem,
    private readonly below: Float64Array,
    private readonly above: Float64Array,
  ) {
    this.counts = new Uint8Array(below.length);
  }

  readingsOf(operand: string | number): Readings | undefined {
    if (!this.#readings.has(operand)) this.#readings.set(operand, readingsOf(this.problem, operand));
    return this.#readings.get(operand);
  }

  /** The problem with the operand as it is, at its least readings, and at its greatest. */
  #versions(operand: string | number): Problem[] {
    const { problem } = this;
    const readings = this.readingsOf(operand);
    const holding = (values: Values) => ({ ...problem, values: { ...problem.values, [operand]: values } });
    return readings ? [problem, holding(readings.least), holding(readings.greatest)] : [problem, problem, problem];
  }

  #widen(cell: number, term: number, least: number, greatest: number): void {
    if (!(least < greatest)) return;
    this.below[cell] += term - least;
    this.above[cell] += greatest - term;
    if (this.counts[cell] < 2) this.counts[cell]++;
  }

  /** For an operand of the epilogue, whose value in each cell is multiplied by that cell's factor. */
  inOperand(role: OperandRole, operand: string | number, factors: Float64Array | number): void {
    if (!this.readingsOf(operand)) return;
    const [own, least, greatest] = this.#versions(operand).map((version) => spread(version, role, operand));
    for (let cell = 0; cell < own.length; cell++) {
      const factor = typeof factors === 'number' ? factors : factors[cell];
      const [one, other] = [least[cell] * factor, greatest[cell] * factor];
      this.#widen(cell, own[cell] * factor, Math.min(one, other), Math.max(one, other));
    }
  }

  inProduct(step: Step & { op: 'matmul' }): void {
    if (!this.readingsOf(step.a) && !this.readingsOf(step.b)) return;
    const { batch, m, n } = this.problem;
    for (let index = 0; index < batch; index++) {
      const [{ k, a }, { a: aLow }, { a: aHigh }] = this.#versions(step.a).map((one) => sidesOf(one, step, index));
      const [b, bLow, bHigh] = this.#versions(step.b).map((one) => sidesOf(one, step, index).b);
      for (let left = 0; left < m * k; left++) {
        const [low, high, first] = [aLow[left], aHigh[left], (index * m + Math.floor(left / k)) * n];
        if (low === 0 && high === 0) continue;
        for (let c = 0, right = (left % k) * n; c < n; c++, right++) {
          if (low === high && bLow[right] === bHigh[right]) continue;
          const corners = [low * bLow[right], low * bHigh[right], high * bLow[right], high * bHigh[right]];
          this.#widen(first + c, a[left] * b[right], Math.min(...corners), Math.max(...corners));
        }
      }
    }
  }

  /** The problem's values with each subnormal read the other way, if none has more than two readings. */
  otherValues(): Problem['values'] | undefined {
    const values = { ...this.problem.values };
    for (const [name, readings] of this.#readings) {
      if (!readings) continue;
      if (!readings.twoWays) return undefined;
      const own = values[name];
      values[name] = readings.least.map((least, at) => (least === own[at] ? readings.greatest[at] : least));
    }
    return values;
  }
}
