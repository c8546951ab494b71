// Decides from repeated measurements whether one kernel is slower than another by more than a threshold.

import { FEWEST_RUNS, type Interval, intervalOf, MOST_RUNS } from '../bench/interval.js';

/**
 * An interval of new time over old for each case. `measure` gives one ratio for each, and is called until some case is
 * surely past `limit`, or all are surely within it, or the runs are spent.
 */
export async function measureSlowdown(measure: (run: number) => Promise<number[]>, limit: number): Promise<Interval[]> {
  const runs: number[][] = [];
  for (;;) {
    // In twos, so that each kernel has gone first equally often.
    for (const run of [runs.length, runs.length + 1]) runs.push(await measure(run));
    if (runs.length < FEWEST_RUNS) continue;
    const intervals = runs[0].map((_, index) => intervalOf(runs.map((ratios) => ratios[index])));
    const decided =
      intervals.some(({ least }) => least > limit) || intervals.every(({ greatest }) => greatest <= limit);
    if (decided || runs.length >= MOST_RUNS) return intervals;
  }
}
