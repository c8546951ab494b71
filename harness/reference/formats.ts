// The range and rounding of each element type, worked out here so that the reference shares none with a kernel.

import { type FieldType, integerRangeOf, isFloatField } from '../../src/manifest/fields/field-type.js';
import type { ElementType } from '../../src/tensor/element-type.js';

export interface Format {
  integer: boolean;
  /** Every whole number up to 2^precision is exact. */
  precision: number;
  least: number;
  greatest: number;
  smallestNormal: number;
}

function float(precision: number, leastExponent: number, greatest: number): Format {
  return { integer: false, precision, least: -greatest, greatest, smallestNormal: 2 ** leastExponent };
}

function integer(least: number, greatest: number): Format {
  return { integer: true, precision: Math.ceil(Math.log2(greatest)), least, greatest, smallestNormal: 1 };
}

/** A block type is described by its codes. GGUF never writes −128. */
export const FORMATS: Readonly<Record<ElementType, Format>> = {
  f64: float(53, -1022, Number.MAX_VALUE),
  f32: float(24, -126, (2 - 2 ** -23) * 2 ** 127),
  f16: float(11, -14, 65504),
  bf16: float(8, -126, (2 - 2 ** -7) * 2 ** 127),
  e4m3: float(4, -6, 448),
  e5m2: float(3, -14, 57344),
  e2m1: float(2, 0, 6),
  i32: integer(-(2 ** 31), 2 ** 31 - 1),
  i16: integer(-32768, 32767),
  i8: integer(-128, 127),
  u8: integer(0, 255),
  i4: integer(-8, 7),
  q4_0: integer(-8, 7),
  q8_0: integer(-127, 127),
  q4_k: integer(0, 15),
  q6_k: integer(-32, 31),
  nbits: integer(0, 15),
};

/** Powers of two alone. The least of them is a subnormal f32. */
const E8M0: Format = { integer: false, precision: 1, least: 2 ** -127, greatest: 2 ** 127, smallestNormal: 2 ** -127 };

export function fieldFormat(type: FieldType): Format {
  if (!isFloatField(type)) return integer(...integerRangeOf(type));
  return type === 'e8m0' ? E8M0 : FORMATS[type];
}

const double = new Float64Array(1);
const words = new Int32Array(double.buffer);

/** The greatest power of two that is not above |value|. */
export function powerBelow(value: number): number {
  double[0] = value;
  words[0] = 0;
  words[1] &= 0x7ff00000;
  return double[0];
}

/** The greatest power of two that divides the value; Infinity for 0. */
export function lowestBit(value: number): number {
  if (value === 0) return Infinity;
  if ((value | 0) === value) return (value & -value) >>> 0;
  double[0] = value;
  const high = words[1] | 0x100000;
  const inSignificand = words[0] ? (words[0] & -words[0]) >>> 0 : (high & -high) * 2 ** 32;
  return powerBelow(value) * (inSignificand / 2 ** 52);
}

/** The greatest power of two that divides all the values from `first` up to `end`. */
export function finestBit(values: ArrayLike<number>, first = 0, end = values.length): number {
  let finest = Infinity;
  let wholeBits = 0;
  for (let at = first; at < end; at++) {
    const value = values[at];
    if ((value | 0) === value) wholeBits |= value;
    else finest = Math.min(finest, lowestBit(value));
  }
  return Math.min(finest, lowestBit(wholeBits));
}

export function roundHalfEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** Rounds to the format's grid of values, without regard to its range. */
export function roundIn(format: Format, value: number, round = roundHalfEven): number {
  if (format.integer) return round(value);
  if (format.precision === 53 || !Number.isFinite(value)) return value;
  if (format === FORMATS.f32 && round === roundHalfEven && Math.abs(value) <= format.greatest)
    return Math.fround(value);
  const spacing = (2 * Math.max(powerBelow(value), format.smallestNormal)) / (1 << format.precision);
  return round(value / spacing) * spacing;
}

/** Keeps the low bits of a whole number. */
export function wrapIn(format: Format, value: number): number {
  const span = format.greatest - format.least + 1;
  return value - Math.floor((value - format.least) / span) * span;
}
