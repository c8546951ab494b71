// The built-in functions that treat each component alike. The caller narrows their results to the type.

import { clamp } from '../../integers.js';
import { NARROW, type ScalarFunction } from './arithmetic.js';

function roundTiesToEven(value: number): number {
  const up = Math.round(value);
  return up - value === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

const hermite = (t: number) => t * t * (3 - 2 * t);

const MATH_NAMES =
  'acos acosh asin asinh atan atan2 atanh ceil cos cosh exp floor log log2 pow sin sinh sqrt tan tanh trunc';

export const FLOAT_FUNCTIONS = new Map<string, ScalarFunction>([
  ...MATH_NAMES.split(' ').map((name) => [name, Math[name as 'pow']] as const),
  ['degrees', (x) => (x * 180) / Math.PI],
  ['exp2', (x) => 2 ** x],
  ['fma', (a, b, c) => a * b + c],
  ['fract', (x) => x - Math.floor(x)],
  ['inverseSqrt', (x) => 1 / Math.sqrt(x)],
  ['mix', (a, b, t) => a * (1 - t) + b * t],
  ['quantizeToF16', NARROW.f16],
  ['radians', (x) => (x * Math.PI) / 180],
  ['round', roundTiesToEven],
  ['saturate', (x) => clamp(x, 0, 1)],
  ['smoothstep', (low, high, x) => hermite(clamp((x - low) / (high - low), 0, 1))],
  ['step', (edge, x) => Number(edge <= x)],
]);

/** A NaN spreads through these, which WGSL allows, so that a clamp cannot hide a poisoned load. */
export const NUMERIC_FUNCTIONS = new Map<string, ScalarFunction>([
  ['abs', Math.abs],
  ['clamp', clamp],
  ['max', (a, b) => Math.max(a, b)],
  ['min', (a, b) => Math.min(a, b)],
  ['sign', Math.sign],
]);

const trailingZeros = (x: number) => (x === 0 ? 32 : 31 - Math.clz32(x & -x));
const binaryDigits = (x: number) => [...(x >>> 0).toString(2).padStart(32, '0')];
const fieldWidth = (offset: number, count: number) => Math.min(count, 32 - Math.min(offset, 32));

export function extractBits(signed: boolean, x: number, offset: number, count: number): number {
  const width = fieldWidth(offset, count);
  if (width === 0) return 0;
  const top = x << (32 - offset - width);
  return signed ? top >> (32 - width) : top >>> (32 - width);
}

export function insertBits(x: number, bits: number, offset: number, count: number): number {
  const mask = (2 ** fieldWidth(offset, count) - 1) << offset;
  return (x & ~mask) | ((bits << offset) & mask);
}

export const BIT_FUNCTIONS = new Map<string, ScalarFunction>([
  ['countLeadingZeros', Math.clz32],
  ['countOneBits', (x) => binaryDigits(x).filter((digit) => digit === '1').length],
  ['countTrailingZeros', trailingZeros],
  ['firstLeadingBit', (x) => 31 - Math.clz32(x < 0 ? ~x : x)],
  ['firstTrailingBit', (x) => (x === 0 ? -1 : trailingZeros(x))],
  ['reverseBits', (x) => Number.parseInt(binaryDigits(x).reverse().join(''), 2)],
]);
