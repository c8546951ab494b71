// How far a found value is from its interval.

import type { Band } from './bands.js';

export type Intervals = Omit<Band, 'first'>;

/** The share of an error with no finite ratio to its bound. */
const BOUNDLESS = 1e9;

/** Error over bound: above 1 exactly when the cell is wrong. */
export function errorShare(found: number, { value, low, high }: Intervals, cell: number): number {
  const expected = value[cell];
  if (Number.isNaN(expected)) return Number.isNaN(found) ? 0 : BOUNDLESS;
  if (found === expected || (low[cell] === -Infinity && high[cell] === Infinity)) return 0;
  const share = (found - expected) / ((found < expected ? low[cell] : high[cell]) - expected);
  if (found >= low[cell] && found <= high[cell]) return Math.min(1, Math.abs(share));
  return Number.isFinite(share) ? Math.min(BOUNDLESS, Math.max(1.001, Math.abs(share))) : BOUNDLESS;
}
