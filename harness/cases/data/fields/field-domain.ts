// The values that one field may take, and draws from them.

import { clamp, range } from '../../../../src/integers.js';
import type { Scope } from '../../../../src/manifest/expression.js';
import { bitsOf, codecOf, isFloatField } from '../../../../src/manifest/fields/field-type.js';
import { rangeOf, type StoredField } from '../../../../src/manifest/fields/storage.js';
import type { Random } from '../../../../src/tensor/random.js';
import { type Format, fieldFormat, powerBelow, roundIn } from '../../../reference/formats.js';
import { type Estimate, estimateOf } from './estimate.js';

/** Gives the values of one lane, which is a row of A or a column of B. */
export interface FieldDraw extends Estimate {
  lane(): () => number;
}

const drawOf = (estimate: Estimate, draw: () => number): FieldDraw => ({ ...estimate, lane: () => draw });

export class FieldDomain {
  readonly format: Format;
  readonly least: number;
  readonly greatest: number;
  /** Every allowed value of a float of 8 bits or fewer. */
  readonly #codes?: number[];

  constructor(
    { type, ...field }: StoredField,
    scope: Scope,
    private readonly random: Random,
    /** It is divided by. */
    private readonly nonZero = false,
  ) {
    const format = fieldFormat(type);
    const [least, greatest] = rangeOf({ type, ...field }, scope);
    const up = roundIn(format, Math.max(least, format.least), Math.ceil);
    const down = roundIn(format, Math.min(greatest, format.greatest), Math.floor);
    this.format = format;
    // A range such as [0.1, 0.1] holds no value of the type, and means the nearest.
    [this.least, this.greatest] = up <= down ? [up, down] : [roundIn(format, least), roundIn(format, least)];
    if (!isFloatField(type) || type === 'f64' || bitsOf(type) > 8) return;
    const values = range(2 ** bitsOf(type)).map(codecOf(type).fromBits);
    this.#codes = values.filter((value) => value >= this.least && value <= this.greatest && !(nonZero && value === 0));
  }

  get reach(): number {
    return Math.max(-this.least, this.greatest);
  }

  /** The exponents of its least and greatest magnitudes, subnormals included. */
  get exponents(): [least: number, greatest: number] {
    const { smallestNormal, precision } = this.format;
    const smallest = Math.max(this.least, -this.greatest, smallestNormal * 2 ** (1 - precision));
    return [Math.floor(Math.log2(smallest)), Math.floor(Math.log2(this.reach || smallest))];
  }

  /** The nearest allowed value, or else that of its negative. */
  fit(value: number): number {
    const signed = (value < 0 && this.least >= 0) || (value > 0 && this.greatest <= 0) ? -value : value;
    const held = clamp(roundIn(this.format, signed), this.least, this.greatest);
    return held === 0 && this.nonZero
      ? this.fit(this.greatest > 0 ? Math.min(1, this.greatest) : this.least)
      : held + 0;
  }

  /** Small multiples of `unit`, at most `cap` of them where the range allows. An integer's unit is 1. */
  exact(cap: number, unit = 1): FieldDraw {
    const { random, format } = this;
    if (format.integer) {
      const most = Math.min(cap, this.greatest - this.least + this.reach);
      const low = clamp(-most, this.least, Math.max(this.least, this.greatest - most));
      const high = clamp(most, Math.min(this.greatest, this.least + most), this.greatest);
      const estimate = { ...estimateOf([low, high]), quantum: 1 };
      return drawOf(
        estimate,
        this.nonZero ? () => this.fit(random.integer(low, high)) : () => random.integer(low, high),
      );
    }
    // A range that is far from `unit` moves the unit, so that the values still differ.
    const nearest = Math.max(0, this.least, -this.greatest);
    const step = Math.min(Math.max(unit, powerBelow(nearest)), powerBelow(this.reach / 2) || 1);
    const counts = range(Math.max(1, cap)).map((count) =>
      this.nonZero ? 2 ** Math.floor(Math.log2(count + 1)) : count + 1,
    );
    const values = [...new Set(counts.flatMap((count) => [this.fit(count * step), this.fit(-count * step)]))];
    return drawOf(estimateOf(values), () => random.pick(values));
  }

  /** Every integer and every narrow code, and for a wider float magnitudes up to `scale` with all their bits in use. */
  whole(scale = 4): FieldDraw {
    const { random } = this;
    const codes = this.#codes;
    if (this.format.integer) return this.exact(Infinity);
    return codes
      ? drawOf(estimateOf(codes), () => random.pick(codes))
      : this.scaled(() => Math.log2(scale), Math.log2(scale));
  }

  /** A float whose lanes each have magnitudes a little below 2 to their own exponent, which is at most `greatest`. */
  scaled(exponentOf: () => number, greatest: number): FieldDraw {
    const { random } = this;
    const largest = Math.abs(this.fit(2 ** greatest));
    const significand = () => random.uniform() + random.uniform() / 2 ** 32;
    const lane = () => {
      const scale = Math.min(2 ** exponentOf(), this.reach);
      return () => this.fit((random.uniform() < 0.5 ? -scale : scale) * 2 ** (-3 * significand() ** 2));
    };
    return { largest, quantum: powerBelow(largest) * 2 ** -this.format.precision, ceiling: Math.max(1, largest), lane };
  }

  /** Each lane holds one end of the range alone, or both ends. Sums of such codes overflow a narrow integer first. */
  extremes(): FieldDraw {
    const { random } = this;
    const ends = [this.fit(this.least), this.fit(this.greatest)];
    const lane = () => {
      const held = random.pick([[ends[0]], [ends[1]], [ends[1]], ends]);
      return () => random.pick(held);
    };
    return { ...estimateOf(ends), ...(this.format.integer && { quantum: 1 }), lane };
  }
}
