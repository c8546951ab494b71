// The benchmark as it runs inside a worker: a comparison comes in, outcomes go out, and tensors stay here.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import { KernelError, messageOf, UnavailableError, UsageError } from '../../src/errors.js';
import type { CallContext } from '../isolation/channel.js';
import { isGpu, type Peak, paceOf } from './ceilings.js';
import { type Bandwidth, type Comparison, type Entry, flopsOf, gigaRate, type Outcome } from './comparison.js';
import type { KnownJobs } from './jobs.js';
import { hostTime, measureInterleaved, summarize, type Timer } from './measure.js';
import { type BenchHost, type OpenEntry, Resources } from './resources.js';
import { type RatioRequest, timeRatio } from './time-ratio.js';
import { Workload } from './workload.js';

/** The index of the entry whose code is running, which is to blame if the worker hangs or dies. */
export type Running = number | null;

const DEFAULT_TIMEOUT_SECONDS = 20;
const OPENING_SECONDS = 120;
/** A turn is allowed this many calls at the slowest believable rate, in operations a second. */
const CALLS_ALLOWED = 4;
const SLOWEST_RATE = { processor: 5e7, gpu: 5e10 };

function outcomeOf(error: unknown, { candidate }: Entry): Outcome {
  const why = messageOf(error).split('\n')[0];
  if (error instanceof UnavailableError) return { status: 'unavailable', why };
  const isTooLarge = error instanceof KernelError && error.kind === 'limit' && candidate.kind !== 'peer';
  return { status: error instanceof UsageError || isTooLarge ? 'skipped' : 'failed', why };
}

const isDirect = ({ candidate }: Entry) => candidate.kind === 'kernel' && candidate.kernel.abi === 'direct';

async function runComparison(resources: Resources, comparison: Comparison, context: CallContext<Running>) {
  const { entries, seed, timeout = DEFAULT_TIMEOUT_SECONDS } = comparison;
  const outcomes: Outcome[] = [];
  let running: Running = null;
  const announce = (index: Running, seconds?: number) => {
    running = index;
    context.note(index);
    return context.allow(seconds);
  };

  const jobs: KnownJobs = new Map();
  const workloads = new Map<string, Workload>();
  const workloadOf = async (entry: Entry, index: number) => {
    await announce(null);
    const workload = workloads.get(Workload.keyOf(entry)) ?? new Workload(entry, seed);
    workloads.set(Workload.keyOf(entry), workload);
    await announce(index, OPENING_SECONDS);
    return workload;
  };
  const opened: (OpenEntry & { index: number; peak?: Peak; bandwidth?: Bandwidth[] })[] = [];
  for (const [index, entry] of entries.entries()) {
    try {
      await announce(index);
      opened.push({ ...(await resources.open(entry, seed, () => workloadOf(entry, index), jobs)), index });
    } catch (error) {
      outcomes[index] = outcomeOf(error, entry);
    }
  }

  await announce(null);
  for (const one of comparison.ceilings ? opened : []) {
    // A host kernel that works on the processor is not under the device's ceilings.
    if (one.time === one.timeCall) continue;
    one.peak = await (await resources.ceilingsOf(one.backend, 1)).peak(one.arithmetic);
    one.bandwidth = await (await resources.ceilingsOf(one.backend, entries[one.index].threads)).bandwidth(
      comparison.mayRecall,
    );
  }
  const peaks = [...new Set(opened.flatMap(({ peak }) => peak ?? []))];
  // Only a tile is held to arithmetic in the same rounds, which takes as long again.
  const paired = entries.some(({ part }) => part === 'tile') ? peaks : [];
  const probes = paired.map(({ fastest }) => fastest);

  // Peers have only the host's clock, so every entry in their comparison is timed by it.
  const onHostClock = entries.some(({ candidate }) => candidate.kind === 'peer');
  // A direct kernel's sets cannot share their weights. So that all meet the same caches, none beside it alternates.
  const hasOneSet = opened.some(({ index }) => isDirect(entries[index]));
  const watched = (timer: Timer, index: Running, seconds?: number): Timer => {
    return async (repeats, inputs) => {
      if (running !== index) await announce(index, seconds);
      return timer(repeats, inputs);
    };
  };
  const allowanceOf = ({ index, backend }: (typeof opened)[number]) => {
    const work = (CALLS_ALLOWED * flopsOf(entries[index].shape)) / SLOWEST_RATE[isGpu(backend) ? 'gpu' : 'processor'];
    // Alone in a comparison, an entry has one turn that lasts to the end.
    return timeout + 2 * comparison.seconds + (comparison.minRounds ?? 2) * work;
  };
  const watchedFor = (one: (typeof opened)[number], timer: Timer) =>
    watched(hasOneSet ? (repeats) => timer(repeats, 0) : timer, one.index, allowanceOf(one));
  const byHost =
    (time: Timer): Timer =>
    (repeats, inputs) =>
      hostTime(() => time(repeats, inputs));
  const timers = opened.map((one) => watchedFor(one, onHostClock && !one.timeCall ? byHost(one.time) : one.time));
  const twiceTimed = opened.filter(({ time, timeCall }) => timeCall && timeCall !== time);
  const callTimers = twiceTimed.map((one) => watchedFor(one, one.timeCall ?? one.time));
  const series = await measureInterleaved(
    [...timers, ...paired.map((peak, at) => watched(peak.timerOf(probes[at]), null)), ...callTimers],
    { ...comparison, ...(opened[0] && paceOf(opened[0].backend)) },
  );
  await announce(null);
  for (const peak of peaks) await peak.glance();

  for (const [at, one] of opened.entries()) {
    const { index, backend, arithmetic, chosen, peak, bandwidth, verify } = one;
    const calls = twiceTimed.includes(one) ? series.at(twiceTimed.indexOf(one) - twiceTimed.length) : undefined;
    const [entry, timed] = [entries[index], series[at]];
    try {
      if ('error' in timed) throw timed.error;
      if (calls && 'error' in calls) throw calls.error;
      // The second set is verified too, so it has to have run.
      if (hasOneSet && !isDirect(entry)) await watched(one.time, index, allowanceOf(one))(1, 1);
      await announce(index);
      const fault = await verify();
      if (fault) throw new Error(`wrong result: ${fault}`);
      await announce(null);
      const adapter = backend.kind === 'wgsl' ? backend.adapter : undefined;
      const onDevice =
        backend.kind === 'wgsl' && backend.features.has('timestamp-query') && !onHostClock && one.time !== one.timeCall;
      const ofHost = one.timeCall && { deviceMs: calls && timed.ms, callMs: (calls ?? timed).ms };
      const ms = ofHost && onHostClock ? ofHost.callMs : timed.ms;
      const timing = { status: 'timed', ms, clock: onDevice ? 'device' : 'host', adapter, chosen, ...ofHost } as const;
      outcomes[index] = timing;
      if (!peak || !bandwidth) continue;
      const computed = entry.part.startsWith('pack') ? 0 : flopsOf(entry.shape) / entry.threads;
      const gflops = await peak.rise(gigaRate(computed, summarize(timed.ms).median));
      const place = paired.indexOf(peak);
      const probe = place < 0 ? undefined : series[opened.length + place];
      const rates = probe && 'ms' in probe ? probe.ms.map((ms) => gigaRate(probes[place].work, ms)) : [];
      outcomes[index] = { ...timing, ceiling: { arithmetic, gflops, paired: rates, bandwidth } };
    } catch (error) {
      outcomes[index] = { status: 'failed', why: messageOf(error).split('\n')[0] };
    }
  }
  for (const { index, dispose } of opened) {
    await announce(index);
    // A peer that has failed may fail again here, which adds nothing to its outcome.
    await Promise.resolve()
      .then(dispose)
      .catch(() => {});
  }
  return outcomes;
}

export function benchSession(host: BenchHost) {
  const resources = new Resources(host);
  return {
    comparison: (comparison: Comparison, context: CallContext<Running>) =>
      runComparison(resources, comparison, context),
    ratio: (request: RatioRequest, context: CallContext) => timeRatio(host, request, context),
    /** Opens the usual backend, and gives its WebGPU adapter. Rejects with an UnavailableError if there is none. */
    async open(kind: BackendKind): Promise<AdapterInfo | undefined> {
      const backend = await resources.backend(kind);
      return backend.kind === 'wgsl' ? backend.adapter : undefined;
    },
  };
}

export type BenchSession = ReturnType<typeof benchSession>;
