// Turns the times of comparisons into rates, fractions of the machine's ceilings, and ratios between entries.

import { groupBy } from '../group-by.js';
import { type Entry, flopsOf, gigaRate, type Outcome, type Timing, typeOfEntry } from './comparison.js';
import { geometricMean, type Interval, tellsApart } from './interval.js';
import { pairedRatio, summarize } from './measure.js';
import type { BenchShape } from './plan.js';
import { candidateLabel, type MachineCeilings, type MicroResult, type Ratios, type Result } from './results.js';
import { bytesMoved } from './workload.js';

export interface Measurement {
  entry: Entry;
  outcome: Outcome;
  revectorized?: true;
  versusBaseline?: Interval;
}

type Timed = Measurement & { outcome: Timing };

/** Two clocks and a changing frequency can disagree by a little. */
const PEAK_TOLERANCE = 1.05;
/** The revectorizer joins pairs of vectors, which at best doubles the peak. */
const REVECTORIZED_WIDTH = 2;
const LARGE_FLOPS = 2e8;

const isTimed = (measurement: Measurement): measurement is Timed => measurement.outcome.status === 'timed';
const rounded = (value: number) => Number(value.toPrecision(4));
const machineKey = ({ entry, outcome }: Timed) => `${entry.backend} ${outcome.adapter?.description}`;

/** The best that the probes showed in any of these comparisons. */
export function machinesOf(measurements: readonly Measurement[]): MachineCeilings[] {
  const plain = measurements.filter(isTimed).filter(({ revectorized }) => !revectorized);
  return groupBy(plain, machineKey).map((group) => {
    const [backend, adapter] = [group[0].entry.backend, group[0].outcome.adapter?.description];
    const machine: MachineCeilings = { backend, adapter, peakGflops: {}, bandwidth: {} };
    for (const { entry, outcome } of group) {
      if (!outcome.ceiling) continue;
      const { arithmetic, gflops, bandwidth } = outcome.ceiling;
      machine.peakGflops[arithmetic] = Math.max(machine.peakGflops[arithmetic] ?? 0, rounded(gflops));
      const levels = bandwidth.map((level) => ({ ...level, read: rounded(level.read), copy: rounded(level.copy) }));
      machine.bandwidth[entry.threads] ??= levels;
    }
    return machine;
  });
}

function peakOf({ entry, outcome: { ceiling, adapter }, revectorized }: Timed, machines: readonly MachineCeilings[]) {
  const machine = machines.find((one) => one.backend === entry.backend && one.adapter === adapter?.description);
  if (!ceiling) return undefined;
  const plain = machine?.peakGflops[ceiling.arithmetic] ?? 0;
  return entry.threads * Math.max(ceiling.gflops, plain * (revectorized ? REVECTORIZED_WIDTH : 1));
}

function memoryFractions({ entry, outcome }: Timed, ms: number, peakFraction: number) {
  const bytes = bytesMoved(entry);
  const ladder = outcome.ceiling?.bandwidth ?? [];
  // Operands that fit in a cache are fed at that cache's speed, or at worst at any slower level's.
  const outgrown = ladder.findLastIndex((level) => level.bytes <= bytes);
  const feed = Math.max(...ladder.slice(Math.max(0, outgrown)).flatMap(({ read, copy }) => [read, copy]));
  return {
    rooflineFraction: rounded(Math.max(peakFraction, gigaRate(bytes, ms) / feed)),
    bandwidthFraction: rounded(gigaRate(bytes, ms) / ladder[ladder.length - 1].copy),
  };
}

export const roundedInterval = ({ ratio, least, greatest }: Interval): Interval => ({
  ratio: rounded(ratio),
  least: rounded(least),
  greatest: rounded(greatest),
});

function baselineFields(interval: Interval): Pick<Result, 'versusBaseline' | 'baselineVerdict'> {
  const versusBaseline = roundedInterval(interval);
  const baselineVerdict = !tellsApart(versusBaseline) ? 'indistinguishable' : interval.ratio > 1 ? 'faster' : 'slower';
  return { versusBaseline, baselineVerdict };
}

function resultOf(measurement: Measurement, machines: readonly MachineCeilings[]): Result {
  const { entry, revectorized } = measurement;
  const { m, n, k, name: shapeName } = entry.shape as BenchShape;
  const { name: kernel, backend, threads, candidate } = entry;
  const identity = { kernel, backend, peer: candidate.kind === 'peer', type: typeOfEntry(entry), m, n, k, threads };
  const untimed = { ...identity, gflops: null, peakFraction: null, verified: false, shapeName, revectorized };
  if (!isTimed(measurement))
    return { ...untimed, problem: 'why' in measurement.outcome ? measurement.outcome.why : undefined };

  const { clock, chosen, adapter, ceiling, ms: times, deviceMs, callMs } = measurement.outcome;
  const { median, spread } = summarize(times);
  const gflops = entry.part.startsWith('pack') ? 0 : gigaRate(flopsOf(entry.shape), median);
  const peak = peakOf(measurement, machines);
  if (peak && gflops > peak * PEAK_TOLERANCE) {
    const rates = `${rounded(gflops)} GFLOP/s is above this machine's peak of ${rounded(peak)}`;
    return { ...untimed, problem: `${rates}, so the work was not done or the clock is wrong` };
  }
  return {
    ...untimed,
    gflops: rounded(gflops),
    peakFraction: peak ? rounded(gflops / peak) : null,
    verified: true,
    chosen,
    ms: rounded(median),
    spread: rounded(spread),
    rounds: times.length,
    clock,
    deviceMs: deviceMs && rounded(summarize(deviceMs).median),
    callMs: callMs && rounded(summarize(callMs).median),
    arithmetic: ceiling?.arithmetic,
    ...(peak && entry.part === 'product' && memoryFractions(measurement, median, gflops / peak)),
    ...(measurement.versusBaseline && baselineFields(measurement.versusBaseline)),
    ...(adapter?.software && { software: true }),
  };
}

/** Each result of a comparison, with a way to get how many times as long the fastest of some others took. */
function scored(comparison: readonly Measurement[], machines: readonly MachineCeilings[]) {
  const all = comparison
    .filter(({ outcome }) => outcome.status === 'timed' || outcome.status === 'failed')
    .map((measurement) => ({ measurement, result: resultOf(measurement, machines) }));
  const believed = all.flatMap(({ measurement, result }) =>
    result.verified && isTimed(measurement) ? [measurement] : [],
  );
  return all.map(({ measurement, result }) => {
    const speedOver = (chosen: (other: Entry) => boolean) => {
      const others = believed.filter(({ entry }) => chosen(entry));
      if (!result.verified || !isTimed(measurement) || others.length === 0) return undefined;
      return rounded(Math.min(...others.map(({ outcome }) => pairedRatio(outcome.ms, measurement.outcome.ms))));
    };
    return { measurement, result, speedOver };
  });
}

export function productResults(comparison: readonly Measurement[], machines: readonly MachineCeilings[]): Result[] {
  return scored(comparison, machines).map(({ result, speedOver }) => {
    const { peer, threads, kernel } = result;
    return {
      ...result,
      versusPeers: speedOver((other) => !peer && other.candidate.kind === 'peer' && other.threads === threads),
      versusOneThread: speedOver((other) => threads > 1 && other.name === kernel && other.threads === 1),
    };
  });
}

export function microResults(comparison: readonly Measurement[], machines: readonly MachineCeilings[]): MicroResult[] {
  return scored(comparison, machines).map(({ measurement, result, speedOver }) => {
    const { part, shape } = measurement.entry;
    const base = part.startsWith('pack') || part === 'product' ? 'product' : 'tile';
    const speed = speedOver((other) => other.part === base);
    const micro: MicroResult = { ...result, part, relativeTime: speed && rounded(1 / speed) };
    const isPlainTile = part === 'tile' && !measurement.revectorized;
    if (isPlainTile && result.verified && isTimed(measurement) && measurement.outcome.ceiling) {
      const rates = measurement.outcome.ms.map((ms) => gigaRate(flopsOf(shape), ms));
      micro.pairedPeakFraction = rounded(pairedRatio(rates, measurement.outcome.ceiling.paired));
    }
    return micro;
  });
}

const SUMMARIES = [
  ['peers', 'versusPeers', 'all', () => true],
  ['peers', 'versusPeers', 'm > 1', ({ m }) => m > 1],
  ['peers', 'versusPeers', 'm = 1', ({ m }) => m === 1],
  ['one thread', 'versusOneThread', 'large', (shape) => shape.m > 1 && flopsOf(shape) >= LARGE_FLOPS],
] as const satisfies [Ratios['against'], keyof Result, Ratios['shapes'], (result: Result) => boolean][];

export function summaryOf(results: readonly Result[]): Ratios[] {
  const own = results.filter(({ peer, revectorized }) => !peer && !revectorized);
  return groupBy(own, (result) => `${result.backend} ${result.type} ${candidateLabel(result)}`).flatMap((group) =>
    SUMMARIES.flatMap(([against, field, shapes, includes]): Ratios[] => {
      const ratios = group.filter(includes).flatMap((result) => result[field] ?? []);
      if (ratios.length === 0) return [];
      const { kernel, backend, type, threads } = group[0];
      const mean = rounded(geometricMean(ratios));
      const minimum = Math.min(...ratios);
      return [{ kernel, backend, type, threads, against, shapes, count: ratios.length, geometricMean: mean, minimum }];
    }),
  );
}
