// The error bound of one sum, and of a store. float.ts has the overview, and docs/bound.md says why it is sound.

import { type ElementType, isBlock } from '../../src/tensor/element-type.js';
import type { Formula, Problem } from '../model/problem.js';
import { FORMATS, type Format, roundHalfEven, roundIn } from './formats.js';

/** The reference rounds too. This matters only beside f64. */
const REFERENCE_ROUNDOFF = 2 ** -53;

/** A long sum in f16 would have a bound wider than the type, though no order of adding takes it this far off. */
const GREATEST_RELATIVE_ERROR = 2;

/** WGSL leaves the direction of rounding open, which doubles the error. */
const roundoffOf = (formula: Formula, format: Format) => (formula.backend === 'wgsl' ? 2 : 1) * 2 ** -format.precision;

/** The type to which a kernel may round an operand first, if that changes any of its values. */
export function narrowingOf({ formula, values }: Problem, operand: string | number): Format | undefined {
  const acc = FORMATS[formula.acc];
  if (typeof operand === 'number') return roundIn(acc, operand) === operand ? undefined : acc;
  const { type, precision } = formula.operands[operand];
  const held = isBlock(type) ? 19 : FORMATS[type].precision;
  if (!precision && held <= acc.precision) return undefined;
  const format = precision ? FORMATS[precision] : acc;
  const changes = (x: number) =>
    x !== 0 && (Math.abs(x) < format.smallestNormal || Math.abs(roundIn(format, x) - x) > 0);
  return values[operand].some(changes) ? format : undefined;
}

/** Counts the roundings that a term of a sum can pass through. */
export class Rounding {
  #steps?: number;
  #added = 0;
  #scalings = 0;
  #narrowing = 1;
  /** By how much the scalings can magnify an underflow. */
  #gain = 1;

  constructor(
    private readonly formula: Formula,
    private readonly incomingTerms: 0 | 1,
  ) {}

  multiply(k: number): void {
    this.#steps = (this.#steps ?? 0) + k;
  }

  add(): void {
    this.#added++;
  }

  scale(largest: number): void {
    this.#scalings++;
    this.#gain *= Math.max(1, largest);
  }

  narrow(format: Format | undefined): void {
    if (format) this.magnify(1 + roundoffOf(this.formula, format));
  }

  /** Roundings outside the accumulator's type can change a term by up to this factor. */
  magnify(factor: number): void {
    this.#narrowing *= factor;
  }

  /** The error of a sum with the given Σ|terms|, all of whose terms are multiples of `quantum` (0 if not known). */
  bound(): (magnitude: number, quantum: number) => number {
    const format = FORMATS[this.formula.acc];
    const own = (this.#steps ?? 0) + this.#added + this.#scalings;
    if (own === 0) return () => 0;
    const roundings = Math.max(own + this.incomingTerms, this.#steps === undefined ? 0 : this.#steps + 2);
    const roundoff = (this.formula.roundoff ?? roundoffOf(this.formula, format)) + REFERENCE_ROUNDOFF;
    const compounded = Math.expm1(roundings * Math.log1p(roundoff) + Math.log(this.#narrowing));
    const relative = Math.min(compounded, GREATEST_RELATIVE_ERROR);
    const underflow = 2 * roundings * this.#gain * format.smallestNormal;
    const mayBeExact = this.#narrowing === 1;
    const span = 2 ** format.precision;
    return (magnitude, quantum) => {
      if (magnitude > format.greatest) return Infinity;
      if (mayBeExact && quantum >= format.smallestNormal && magnitude < quantum * span) return 0;
      return relative * magnitude + underflow;
    };
  }
}

/** Turns intervals of accumulators into intervals of stored values, in place. */
export function storedRange(formula: Formula, type: ElementType, low: Float64Array, high: Float64Array): void {
  const format = FORMATS[type];
  const onWgsl = formula.backend === 'wgsl';
  // WGSL's own conversions to f16 may give either neighbour, and may flush a subnormal.
  const loose = onWgsl && type === 'f16' && !formula.narrowsExactly;
  const flushes = loose || (onWgsl && type !== 'f16');
  const [down, up] = loose ? [Math.floor, Math.ceil] : [roundHalfEven, roundHalfEven];
  const isOrdinary = (value: number) =>
    value === 0 || (Math.abs(value) >= format.smallestNormal && Math.abs(value) <= format.greatest / 2);
  for (let cell = 0; cell < low.length; cell++) {
    if (isOrdinary(low[cell]) && isOrdinary(high[cell])) {
      low[cell] = roundIn(format, low[cell], down);
      high[cell] = roundIn(format, high[cell], up);
      continue;
    }
    const lost =
      Math.abs(low[cell]) === Infinity || Math.abs(high[cell]) === Infinity || Number.isNaN(low[cell] + high[cell]);
    low[cell] = lost ? -Infinity : overflowed(format, roundIn(format, low[cell], down));
    high[cell] = lost ? Infinity : overflowed(format, roundIn(format, high[cell], up));
    // A long sum can have a bound wider than a narrow output, and yet no cause to leave it.
    if (!lost && low[cell] === -Infinity && high[cell] === Infinity)
      [low[cell], high[cell]] = [format.least, format.greatest];
    // Past the type's range a direct wasm kernel may saturate.
    if (!onWgsl && !formula.narrowsExactly)
      [low[cell], high[cell]] = [Math.min(low[cell], format.greatest), Math.max(high[cell], format.least)];
    if (flushes && low[cell] > 0 && low[cell] < format.smallestNormal) low[cell] = 0;
    if (flushes && high[cell] < 0 && high[cell] > -format.smallestNormal) high[cell] = 0;
    // WGSL need not keep an infinity.
    if (onWgsl && !Number.isFinite(low[cell] + high[cell])) [low[cell], high[cell]] = [-Infinity, Infinity];
  }
}

export const overflowed = (format: Format, value: number): number =>
  Math.abs(value) > format.greatest ? value * Infinity : value;
