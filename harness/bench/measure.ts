// Times several pieces of work against each other, in rounds, so that a change in the machine's speed touches all alike.

import { Bench, medianAbsoluteDeviation, type SortedSamples } from 'tinybench';
import { range } from '../../src/integers.js';

/** Each piece of work has two sets of inputs, and successive samples alternate between them. */
export const INPUT_SETS = [0, 1] as const;
export type InputSet = (typeof INPUT_SETS)[number];

/** Milliseconds that `repeats` calls on one set of inputs take together. */
export type Timer = (repeats: number, inputs: InputSet) => Promise<number>;

export interface MeasureOptions {
  /** About how long to spend on each timer. Slow work takes longer, since it still runs in every round. */
  seconds: number;
  /** Calls are batched until one sample lasts this long, which must be far above the clock's step. */
  sampleMs?: number;
  minRounds?: number;
  /** How long to keep the device busy before the first round. An idle GPU lowers its clock. */
  warmUpMs?: number;
}

/** Milliseconds a call, one value for each round, so that equal indices of two series are a pair. */
export type Series = { ms: number[] } | { error: unknown };

const SAMPLES_IN_A_TURN = 3;
const MOST_REPEATS = 2 ** 24;

/** `spread` is the median absolute deviation, as a fraction of the median. */
export function summarize(values: readonly number[]): { median: number; fastest: number; spread: number } {
  const sorted = [...values].sort((left, right) => left - right);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  return { median, fastest: sorted[0], spread: medianAbsoluteDeviation(sorted as SortedSamples) / median };
}

/** How many times as long `times` took as `base`: the median over their rounds. */
export const pairedRatio = (times: readonly number[], base: readonly number[]): number =>
  summarize(times.map((ms, round) => ms / base[round])).median;

export async function hostTime(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Warms both sets of inputs, and finds how many calls fill a sample. */
export async function calibrate(timer: Timer, sampleMs: number): Promise<{ repeats: number; ms: number }> {
  await timer(1, 0);
  let repeats = 1;
  for (;;) {
    let ms = await timer(repeats, 1);
    // A pause can make a short batch look long enough, but seldom twice.
    if (ms >= sampleMs && ms < 25 * sampleMs) ms = Math.min(ms, await timer(repeats, 0));
    if (ms >= sampleMs) return { repeats, ms };
    if (repeats >= MOST_REPEATS) throw new Error(`the clock showed only ${ms} ms for ${repeats} calls`);
    repeats = Math.ceil(repeats * Math.min(8, (1.2 * sampleMs) / Math.max(ms, Number.EPSILON)));
  }
}

/** One timer's turn in a round: a few samples, whose median leaves out the first one's cold cache. */
function turnOf(timer: Timer, repeats: number, turnMs: number): () => Promise<number> {
  const bench = new Bench({ time: turnMs, iterations: 1, warmup: false, throws: true });
  let taken = 0;
  const sample = async () => {
    const ms = await timer(repeats, INPUT_SETS[taken++ % INPUT_SETS.length]);
    if (!(ms > 0)) throw new Error(`the clock showed ${ms} ms for ${repeats} calls`);
    return { overriddenDuration: ms };
  };
  bench.add('turn', sample, { async: true });
  return async () => {
    bench.reset();
    const [{ result }] = await bench.run();
    if (result.state !== 'completed') throw new Error(`the measurement was ${result.state}`);
    return result.latency.p50 / repeats;
  };
}

/** One series for each timer. A timer that throws drops out, and the others go on. */
export async function measureInterleaved(timers: readonly Timer[], options: MeasureOptions): Promise<Series[]> {
  const { seconds, sampleMs = 4, minRounds = 5, warmUpMs = 0 } = options;
  const series: Series[] = timers.map(() => ({ ms: [] }));
  const attempt = async (index: number, step: (ms: number[]) => Promise<unknown>) => {
    const own = series[index];
    if ('error' in own) return;
    try {
      await step(own.ms);
    } catch (error) {
      series[index] = { error };
    }
  };

  const turnMs = Math.min(SAMPLES_IN_A_TURN * sampleMs, (1000 * seconds) / minRounds);
  const turns: (() => Promise<number>)[] = [];
  let roundMs = 0;
  const calibrateAll = async () => {
    roundMs = 0;
    for (const [index, timer] of timers.entries()) {
      await attempt(index, async () => {
        const { repeats, ms } = await calibrate(timer, sampleMs);
        turns[index] = turnOf(timer, repeats, turnMs);
        roundMs += ms * Math.ceil(turnMs / ms);
      });
    }
  };
  await calibrateAll();
  for (let warm = 0; warm < warmUpMs && roundMs > 0; ) warm += await hostTime(calibrateAll);

  const affordable = roundMs > 0 ? Math.floor((1000 * seconds * timers.length) / roundMs) : 0;
  for (const round of range(Math.max(minRounds, affordable))) {
    // Going back and forth cancels a steady drift, and changes who follows whom.
    const order = round % 2 ? range(timers.length).reverse() : range(timers.length);
    for (const index of order) await attempt(index, async (ms) => ms.push(await turns[index]()));
  }
  return series;
}
