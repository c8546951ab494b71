// The values that one operand may take, and draws from them.

import { clamp } from '../../../src/integers.js';
import type { Random } from '../../../src/tensor/random.js';
import type { OperandRule } from '../../model/problem.js';
import { FORMATS, type Format, powerBelow, roundIn } from '../../reference/formats.js';

export class Domain {
  readonly format: Format;
  readonly least: number;
  readonly greatest: number;
  /** The narrowest type that a kernel may hold it in. Exact data must survive that. */
  readonly held: Format;
  readonly #smallest: number;

  constructor(
    rule: OperandRule,
    acc: Format,
    private readonly random: Random,
  ) {
    this.format = FORMATS[rule.type];
    const formats = [this.format, ...(rule.precision ? [FORMATS[rule.precision]] : []), ...(acc.integer ? [] : [acc])];
    this.held = formats.reduce((left, right) => (right.precision < left.precision ? right : left));
    const [least, greatest] = rule.range ?? [-Infinity, Infinity];
    const lowest = Math.max(least, ...formats.map((format) => format.least));
    const highest = Math.min(greatest, ...formats.map((format) => format.greatest));
    // A range such as [0.1, 0.1] holds no value of the type, and means the nearest.
    const [up, down] = [roundIn(this.format, lowest, Math.ceil), roundIn(this.format, highest, Math.floor)];
    this.least = up <= down ? up : roundIn(this.format, lowest);
    this.greatest = up <= down ? down : this.least;
    // e2m1's one subnormal, 0.5, is an everyday value.
    this.#smallest = rule.type === 'e2m1' ? 0.5 : Math.max(...formats.map((format) => format.smallestNormal));
  }

  get reach(): number {
    return Math.max(-this.least, this.greatest);
  }

  /** The least magnitude that is neither zero nor subnormal. */
  get smallest(): number {
    return this.#smallest;
  }

  has(value: number): boolean {
    return value >= this.least && value <= this.greatest;
  }

  /** The nearest allowed value. */
  fit(value: number, round?: (value: number) => number): number {
    const rounded = roundIn(this.format, value, round);
    const normal = rounded !== 0 && Math.abs(rounded) < this.#smallest ? Math.sign(rounded) * this.#smallest : rounded;
    return clamp(normal, this.least, this.greatest) + 0;
  }

  /** The value, or else its negative, or else any allowed value. */
  near(value: number): number {
    if (this.has(value)) return this.fit(value);
    return this.has(-value) ? this.fit(-value) : this.anywhere();
  }

  /** The allowed value whose magnitude is nearest to `size`, and not zero if any is not. */
  sized(size: number): number {
    const magnitude = Math.max(size, this.#smallest);
    return this.fit(this.greatest >= Math.min(magnitude, -this.least) ? magnitude : -magnitude);
  }

  anywhere(): number {
    if (this.format.integer) return this.random.integer(this.least, this.greatest);
    const share = this.#fraction();
    return this.fit(this.least * (1 - share) + this.greatest * share);
  }

  extreme(): number {
    return this.random.uniform() < 0.5 ? this.least : this.greatest;
  }

  /** Either sign, a magnitude up to `scale`, and every bit of the significand in use. */
  real(scale: number): number {
    const signed = 2 * this.#fraction() - 1;
    const value = (signed + Math.sign(signed) / 15) * (15 / 16) * Math.min(scale, this.reach);
    return this.near(this.format.integer ? Math.round(value + Math.sign(value) / 2) : value);
  }

  /** Draws non-zero multiples of a power of two: at most `amplitude` times `unit`, as far as the range allows. */
  multiples(amplitude: number, unit = 1): () => number {
    const width = powerBelow((this.greatest - this.least) / 4);
    const step = Math.max(Math.min(unit, width), this.#smallest);
    const [first, last] = [Math.ceil(this.least / step), Math.floor(this.greatest / step)];
    if (first > last || this.least === this.greatest) return () => this.anywhere();
    const most = clamp(Math.floor(amplitude), 1, 2 ** this.held.precision);
    const low = clamp(-most, first, Math.max(first, last - most + 1));
    const high = clamp(most, Math.min(last, first + most - 1), last);
    const hasZero = low <= 0 && high >= 0 && low < high;
    const offCentre = low < -most || high > most;
    return () => {
      const drawn = this.random.integer(low, hasZero ? high - 1 : high);
      const value = (hasZero && drawn >= 0 ? drawn + 1 : drawn) * step;
      return offCentre ? this.fit(value) : value;
    };
  }

  #fraction(): number {
    const { random } = this;
    return this.format.precision > 24 ? random.uniform() + random.uniform() / 2 ** 32 : random.uniform();
  }
}
