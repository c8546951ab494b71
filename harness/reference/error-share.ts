// How far a found value is from its interval.

import type { Expectation } from '../model/problem.js';
import type { Band } from './bands.js';

export type Intervals = Omit<Band, 'first'>;

/** The share of an error with no finite ratio to its bound. */
const BOUNDLESS = 1e9;

/** Marks a cell as one that is not judged. Unlike a sum that overflows, it leaves nothing unchecked. */
export function ignoreCell({ value, low, high }: Expectation, cell: number): void {
  [value[cell], low[cell], high[cell]] = [Number.NaN, Infinity, -Infinity];
}

/** Error over bound: above 1 exactly when the cell is wrong. */
export function errorShare(found: number, { value, low, high, gap }: Intervals, cell: number): number {
  const expected = value[cell];
  if (Number.isNaN(expected)) return Number.isNaN(found) || low[cell] > high[cell] ? 0 : BOUNDLESS;
  if (found === expected || (low[cell] === -Infinity && high[cell] === Infinity)) return 0;
  if (gap && found > gap.low[cell] && found < gap.high[cell]) return BOUNDLESS;
  const share = (found - expected) / ((found < expected ? low[cell] : high[cell]) - expected);
  if (found >= low[cell] && found <= high[cell]) return Math.min(1, Math.abs(share) || 0);
  return Number.isFinite(share) ? Math.min(BOUNDLESS, Math.max(1.001, Math.abs(share))) : BOUNDLESS;
}
