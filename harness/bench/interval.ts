// The ratio of two kernels' times, with its confidence interval, as `bench`, `tune` and the gate all work it out.
//
// Where code and data happen to land in memory shifts a whole process's timings, which more samples in that process
// would never show. So one process gives one ratio, and the noise is the scatter between processes.

import { summarize } from './measure.js';

export interface Interval {
  ratio: number;
  least: number;
  greatest: number;
}

export const FEWEST_RUNS = 4;
/** Student's t for a one-sided 99.5% bound, from `FEWEST_RUNS` runs up. */
const STUDENT_T = [
  5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.25, 3.169, 3.106, 3.055, 3.012, 2.977, 2.947, 2.921, 2.898, 2.878, 2.861,
];
export const MOST_RUNS = FEWEST_RUNS + STUDENT_T.length - 1;

const mean = (values: readonly number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const geometricMean = (values: readonly number[]): number => Math.exp(mean(values.map(Math.log)));

/**
 * One process's ratio of the second time to the first. Interference only ever adds time, so it comes from the half of
 * the pairs that took the least together.
 */
export function calmRatio(pairs: readonly (readonly [number, number])[]): number {
  const byTime = pairs.toSorted((left, right) => left[0] * left[1] - right[0] * right[1]);
  return summarize(byTime.slice(0, Math.ceil(pairs.length / 2)).map(([first, second]) => second / first)).median;
}

/** The geometric mean of the ratios of `FEWEST_RUNS` to `MOST_RUNS` processes. */
export function intervalOf(ratios: readonly number[]): Interval {
  const logs = ratios.map(Math.log);
  const centre = mean(logs);
  const error = Math.sqrt(mean(logs.map((log) => (log - centre) ** 2)) / (logs.length - 1));
  const margin = STUDENT_T[logs.length - FEWEST_RUNS] * error;
  return { ratio: Math.exp(centre), least: Math.exp(centre - margin), greatest: Math.exp(centre + margin) };
}

export const tellsApart = ({ least, greatest }: Interval): boolean => least > 1 || greatest < 1;
