// The family `ladder`: sums of both signs that climb in small steps, so that some lie between any limit of a function
// and a guard that comes after it. Random sums find such a gap only by luck.

import type { Domain } from './domain.js';
import type { Lane, ProductPlan, ProductRequest } from './families.js';

/** Six octaves below `top`, in steps of 1.1%. They span where tanh overflows in f16 and f32, alone or within GELU. */
export const LADDER = { top: 256, octaves: 6, rungs: 384 };

/** With this many columns, they are the rungs. Otherwise the rows are. */
const LEAST_COLUMNS = 64;

/** That of an activation. Beside weights that are drawn already, the focus is divided by their size. */
const USUAL_FOCUS = 2;

export function ladder({ left, right, k, n, headroom }: ProductRequest): ProductPlan {
  // A constant side stands in for weights that are drawn already. Their signs differ, so their sums grow slowly.
  const standIn = [left, right].find((side) => side.least === side.greatest);
  const byColumn = standIn ? standIn === left : n >= LEAST_COLUMNS;
  const [climbing, level] = byColumn ? [right, left] : [left, right];
  const rungs = n >= LEAST_COLUMNS ? Math.min(n, LADDER.rungs) : LADDER.rungs;
  const top = (LADDER.top * (headroom.focus ?? USUAL_FOCUS)) / USUAL_FOCUS;
  const topTerm = Math.min(top / Math.max(1, standIn ? Math.sqrt(k) / 2 : k), headroom.finite / Math.max(1, k));
  const factor = Math.abs(level.sized(Math.max(1, topTerm / climbing.reach)));
  const lanes = (side: Domain, wantedIn: (lane: number) => number): Lane => {
    return (lane) => {
      const wanted = wantedIn(lane);
      const value = side.has(wanted) ? side.fit(wanted) : side.sized(Math.abs(wanted));
      return () => value;
    };
  };
  const steps = lanes(climbing, (lane) => (topTerm / factor) * 2 ** ((-LADDER.octaves * (lane % rungs)) / rungs));
  const signs = lanes(level, (lane) => (lane % 2 === 0 ? factor : -factor));
  // Added operands are then zero, so that they move no sum off its rung.
  return { left: byColumn ? signs : steps, right: byColumn ? steps : signs, typical: 0 };
}
