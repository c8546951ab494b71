// Exact arithmetic for a manifest's values.

import { UsageError } from '../errors.js';

const MAX_MAGNITUDE = 1n << 4096n;

/** Numerator and denominator, which is never negative. A denominator of 0 is an infinity, as in an open clamp. */
export type Fraction = readonly [bigint, bigint];

export function fractionOf(value: number): Fraction {
  if (!Number.isFinite(value)) return [BigInt(Math.sign(value) || 0), 0n];
  let [scaled, denominator] = [value, 1n];
  for (; !Number.isInteger(scaled); denominator *= 2n) scaled *= 2;
  return [BigInt(scaled), denominator];
}

/** `0.1` means one tenth, not the double nearest to it. */
export function decimal(text: string): Fraction {
  const [, whole, part = '', power = '0'] = /^(\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(text) ?? [];
  const exponent = Number(power) - part.length;
  if (!(Math.abs(exponent) <= 300)) throw new UsageError(`the number ${text} is out of range.`);
  const [digits, scale] = [BigInt(whole + part), 10n ** BigInt(Math.abs(exponent))];
  return exponent < 0 ? [digits, scale] : [digits * scale, 1n];
}

export function reduced([top, bottom]: Fraction): Fraction {
  let [divisor, rest] = [top < 0n ? -top : top, bottom];
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest];
  if (divisor === 0n) return [top, bottom];
  const result = [top / divisor, bottom / divisor] as const;
  if (result.some((part) => part > MAX_MAGNITUDE || -part > MAX_MAGNITUDE)) throw new UsageError('it grows too large.');
  return result;
}

const negate = ([top, bottom]: Fraction): Fraction => [-top, bottom];
const add = ([a, b]: Fraction, [c, d]: Fraction): Fraction => [a * d + c * b, b * d];
const less = ([a, b]: Fraction, [c, d]: Fraction): boolean => (b === 0n && d === 0n ? a < c : a * d < c * b);

function floor([top, bottom]: Fraction): Fraction {
  return bottom === 0n ? [top, bottom] : [top / bottom - (top % bottom < 0n ? 1n : 0n), 1n];
}

function divide([a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (c === 0n) throw new UsageError('it divides by zero.');
  return c < 0n ? [-a * d, -b * c] : [a * d, b * c];
}

/** The result has the sign of the dividend, as in C and WGSL. */
function remainder([a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (c * b === 0n) throw new UsageError('it takes a remainder by zero.');
  return [(a * d) % (c * b), b * d];
}

export const OPERATIONS = {
  '+': add,
  '-': (left, right) => add(left, negate(right)),
  '*': ([a, b], [c, d]) => [a * c, b * d],
  '/': divide,
  '%': remainder,
  negate,
  ceil: (value) => negate(floor(negate(value))),
  floor,
  min: (...values) => values.reduce((least, value) => (less(value, least) ? value : least)),
  max: (...values) => values.reduce((most, value) => (less(most, value) ? value : most)),
} satisfies Record<string, (...operands: Fraction[]) => Fraction>;

export type Operation = keyof typeof OPERATIONS;
