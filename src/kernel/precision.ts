// The roundings of its operands that a product allows, for the sake of speed.

import { UsageError } from '../errors.js';
import type { Precision } from './info.js';

/** `'f16'` alone lets both sides be rounded to f16. */
export type PrecisionOption = Precision | 'f16';

const CHOICES: Readonly<Record<string, readonly unknown[]>> = { a: ['q8_0', 'f16', undefined], b: ['f16', undefined] };

export function precisionOf(given: PrecisionOption = {}): Precision {
  if (given === 'f16') return { a: given, b: given };
  const isKnown = ([side, type]: [string, unknown]) => Object.hasOwn(CHOICES, side) && CHOICES[side].includes(type);
  if (given instanceof Object && Object.entries(given).every(isKnown)) return given;
  throw new UsageError(`precision is 'f16' or { a: 'q8_0' }, and not ${JSON.stringify(given)}`);
}

/** What all of the products allow. */
export function commonPrecision(options: readonly (PrecisionOption | undefined)[]): Precision {
  const [first = {}, ...others] = options.map(precisionOf);
  const shared = <Side extends keyof Precision>(side: Side) =>
    others.every((other) => other[side] === first[side]) ? first[side] : undefined;
  return { a: shared('a'), b: shared('b') };
}

/** Whether a kernel that rounds as `taken` says may run. */
export const allowsRounding = (allowed: Precision, taken: Precision = {}): boolean =>
  (['a', 'b'] as const).every((side) => taken[side] === undefined || taken[side] === allowed[side]);
