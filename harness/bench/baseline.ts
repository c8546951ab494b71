// Holds entries against a baseline. Each contest is timed again in several processes, which gives it an interval.

import { groupBy } from '../group-by.js';
import { type Comparison, type Entry, flopsOf, type Outcome, shapeLabel, typeOfEntry } from './comparison.js';
import { calmRatio, FEWEST_RUNS, type Interval, intervalOf, tellsApart } from './interval.js';
import type { IsolatedBench } from './isolated-bench.js';

export interface Contest {
  base: Entry;
  rivals: readonly Entry[];
}

export interface ContestOptions extends Pick<Comparison, 'seed' | 'seconds' | 'timeout'> {
  /** Whether to make do with the fewest runs. */
  isOver?(): boolean;
  onProgress?(doing: string): void;
}

export interface Standings {
  /** Each rival's speed as a multiple of its base's. */
  speeds: Map<Entry, Interval>;
  /** The entries that a run did not time. */
  dropped: Map<Entry, Exclude<Outcome, { status: 'timed' }>>;
}

const MOST_CONTEST_RUNS = 8;
/** An interval this narrow shows that any difference is too small to matter. */
const NARROW_ENOUGH = 1.04;
const LEAST_ROUNDS = 6;

function isSettled(ratios: readonly number[]): boolean {
  if (ratios.length < FEWEST_RUNS) return false;
  const interval = intervalOf(ratios);
  return tellsApart(interval) || interval.greatest / interval.least < NARROW_ENOUGH;
}

/** The first run is in the worker that `bench` already has. Only rivals that are not yet settled run on. */
export async function runContests(
  bench: Pick<IsolatedBench, 'run' | 'close'>,
  contests: readonly Contest[],
  options: ContestOptions,
): Promise<Standings> {
  const { seed, seconds, timeout } = options;
  const ratios = new Map<Entry, number[]>();
  const dropped: Standings['dropped'] = new Map();
  const runOnce = async (base: Entry, rivals: Entry[], isSwapped: boolean) => {
    const entries = isSwapped ? [base, ...rivals].reverse() : [base, ...rivals];
    const outcomes = await bench.run({ entries, seed, seconds, timeout, minRounds: LEAST_ROUNDS });
    const ofBase = outcomes[entries.indexOf(base)];
    for (const [index, entry] of entries.entries()) {
      const outcome = outcomes[index];
      if (outcome.status !== 'timed') dropped.set(entry, outcome);
      else if (entry !== base && ofBase.status === 'timed') {
        const ratio = calmRatio(outcome.ms.map((ms, round) => [ms, ofBase.ms[round]]));
        ratios.set(entry, [...(ratios.get(entry) ?? []), (ratio * flopsOf(entry.shape)) / flopsOf(base.shape)]);
      }
    }
  };
  // In twos, so that each kernel has gone first equally often.
  for (let run = 0; run < MOST_CONTEST_RUNS && !(run >= FEWEST_RUNS && options.isOver?.()); run += 2) {
    const open = contests.map(({ base, rivals }) => ({
      base,
      rivals: rivals.filter((rival) => !isSettled(ratios.get(rival) ?? [])),
    }));
    for (const turn of [run, run + 1]) {
      for (const { base, rivals } of open) {
        const left = dropped.has(base) ? [] : rivals.filter((rival) => !dropped.has(rival));
        if (left.length === 0) continue;
        options.onProgress?.(`comparing with ${base.name}, run ${turn + 1}: ${shapeLabel(base.shape)}`);
        await runOnce(base, left, turn !== run);
      }
      bench.close();
    }
  }
  const finished = contests.flatMap(({ base, rivals }) => (dropped.has(base) ? [] : rivals));
  const speeds = finished
    .filter((rival) => !dropped.has(rival))
    .map((rival) => [rival, intervalOf(ratios.get(rival) ?? [])] as const);
  return { speeds: new Map(speeds), dropped };
}

/**
 * Of one backend's entries: each product against the baseline's of that shape, and each full tile against its tile.
 * Where the baseline has several, the one with the same type and threads is taken.
 */
export function contestsOf(entries: readonly Entry[], baseline: string): Contest[] {
  const places = groupBy(entries, ({ part, shape }) => (part === 'product' ? shapeLabel(shape) : part));
  return places.flatMap((place) => {
    const bases = place.filter(({ name }) => name === baseline);
    const baseOf = (rival: Entry) => {
      const distance = (base: Entry) =>
        2 * Number(typeOfEntry(base) !== typeOfEntry(rival)) + Number(base.threads !== rival.threads);
      return bases.toSorted((left, right) => distance(left) - distance(right))[0];
    };
    const rivals = place.filter(({ name }) => name !== baseline);
    return bases.map((base) => ({ base, rivals: rivals.filter((rival) => baseOf(rival) === base) }));
  });
}
