// Limits for a run of min and max ops, placed against the accumulators that they will meet.

import { clamp } from '../../../src/integers.js';
import type { Random } from '../../../src/tensor/random.js';
import type { Domain } from './domain.js';

/** Which limits bite: none, the lower in every cell, the upper in every cell, or each in some. */
export const CLAMP_MODES = ['open', 'low', 'high', 'mixed'] as const;

export type ClampMode = (typeof CLAMP_MODES)[number];

export interface Limit {
  side: 'lower' | 'upper';
  /** The limit's range, which is a single value for a constant. */
  least: number;
  greatest: number;
}

export interface ClampRequest {
  mode: ClampMode;
  limits: readonly Limit[];
  accumulators: () => ArrayLike<number>;
  /** The range of the next store's type. Kernels that saturate as they narrow are right only within it. */
  within: { least: number; greatest: number };
  /** Limits are multiples of this, to keep exact data exact. */
  unit?: number;
  random: Random;
}

/** Draws limits such that every lower one is at most every upper one. */
export function planClamps(request: ClampRequest): (side: Limit['side'], domain: Domain) => number {
  const { mode, limits, within, unit, random } = request;
  const floor = Math.max(within.least, ...limits.map((limit) => (limit.side === 'lower' ? limit.least : -Infinity)));
  const ceiling = Math.min(
    within.greatest,
    ...limits.map((limit) => (limit.side === 'upper' ? limit.greatest : Infinity)),
  );
  if (mode === 'open') return (side, domain) => domain.fit(side === 'lower' ? within.least : within.greatest);

  const sorted = Float64Array.from(request.accumulators()).filter(Number.isFinite).sort();
  const at = (share: number) => sorted[Math.round(share * (sorted.length - 1))] ?? 0;
  const typical = Math.max((at(0.75) - at(0.25)) / 2, Math.abs(at(0.5)) / 8) || 1;
  const spread = Math.max(Math.min(typical, (within.greatest - within.least) / 8), 2 * (unit ?? 0));
  const snap = (value: number) => (unit ? Math.round(value / unit) * unit : value);
  const wanted = { low: at(1) + 1.5 * spread, high: at(0) - 1.5 * spread, mixed: at(0.5) }[mode];
  const pivot = clamp(snap(wanted), floor, ceiling);
  return (side, domain) => {
    const distance = snap(spread * (0.25 + 0.75 * random.uniform()));
    if (side === 'lower') return domain.fit(Math.max(pivot - distance, within.least), Math.floor);
    return domain.fit(Math.min(pivot + distance, within.greatest), Math.ceil);
  };
}
