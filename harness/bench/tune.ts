// Searches for the fastest kernel for a product, climbing from the shipped kernels to their neighbours.

import type { BackendKind } from '../../src/backend.js';
import { KernelError, UsageError } from '../../src/errors.js';
import { familyOf, loadShipped } from '../../src/fused/shipped.js';
import type { Defines, KernelInfo, KernelTypes, Shape } from '../../src/kernel/info.js';
import { sameTypes, type TunedChoice } from '../../src/kernel/tuning.js';
import { neighbours as wasmNeighbours } from '../../src/wasm/choose.js';
import { neighbours as wgslNeighbours } from '../../src/wgsl/names.js';
import { type Entry, flopsOf, gigaRate, type RunComparison } from './comparison.js';
import type { Interval } from './interval.js';
import { pairedRatio, summarize } from './measure.js';
import { entryOf, suits } from './plan.js';

export interface TuneTarget {
  backend: BackendKind;
  types: KernelTypes;
  shape: Shape;
}

export interface Tuner {
  seed: number;
  runComparison: RunComparison;
  /** Why the judge refuses the kernel, if it does. */
  check(kernel: KernelInfo): Promise<string | undefined>;
  /** Whether the search must now end. */
  isOver(): boolean;
  onTry?(name: string): void;
}

export interface TuneResult extends TunedChoice {
  backend: BackendKind;
  gflops: number;
  /** The library's choice before, or the manifest's values. */
  before: string;
  /** How many times as fast as that the winner is. Absent if the manifest's values have no time. */
  gain?: number;
  tried: number;
  rejected: { kernel: string; why: string }[];
  /** For a user's kernel: the winning values, and the interval of their gain. */
  defines?: Defines;
  versusBaseline?: Interval;
}

const NEIGHBOURS = { wasm: wasmNeighbours, wgsl: wgslNeighbours };
/** A candidate must be this much faster in a short comparison and then in a longer one, so that noise picks no winner. */
const LEAST_GAIN = 1.02;
const COMPARISON_SECONDS = [0.1, 0.4];

/** Throws a UsageError if the library's own choice cannot run the product here. */
export async function tuneProduct(target: TuneTarget, tuner: Tuner): Promise<TuneResult> {
  const { backend, types, shape } = target;
  const compare = (entries: Entry[], seconds: number) => tuner.runComparison({ entries, seconds, seed: tuner.seed });
  const choice = { kind: 'auto', relaxedSimd: true } as const;
  const auto: Entry = { ...target, name: 'auto', candidate: choice, threads: 1, part: 'product' };
  const [first] = await compare([auto], COMPARISON_SECONDS[0]);
  if (first.status !== 'timed') {
    throw first.status === 'failed' ? new KernelError('trap', first.why) : new UsageError(first.why);
  }
  const before = await loadShipped(String(first.chosen));
  let best = { kernel: before, ms: summarize(first.ms).median, gain: 1 };
  const rejected: TuneResult['rejected'] = [];

  async function tryCandidate(name: string): Promise<typeof best | undefined> {
    const kernel = await loadShipped(name);
    let result: typeof best | undefined;
    for (const seconds of COMPARISON_SECONDS) {
      const [current, candidate] = await compare([entryOf(best.kernel, shape), entryOf(kernel, shape)], seconds);
      if (candidate.status === 'failed') rejected.push({ kernel: name, why: candidate.why });
      if (current.status !== 'timed' || candidate.status !== 'timed') return undefined;
      const gain = pairedRatio(current.ms, candidate.ms);
      if (gain < LEAST_GAIN) return undefined;
      result = { kernel, ms: summarize(candidate.ms).median, gain: gain * best.gain };
    }
    const why = await tuner.check(kernel);
    if (why) rejected.push({ kernel: name, why });
    return why ? undefined : result;
  }

  // A kernel that rounds its operands may serve only a product that asks for it.
  const shipped = familyOf(backend).shipped.filter(
    (kernel) => !kernel.precision && sameTypes(kernel.types, types) && suits(kernel, shape),
  );
  const waiting = shipped.map(({ name }) => name);
  const tried = new Set([before.name]);
  while (!tuner.isOver()) {
    const name = [...waiting, ...NEIGHBOURS[backend](best.kernel.name)].find((other) => !tried.has(other));
    if (!name) break;
    tried.add(name);
    tuner.onTry?.(name);
    try {
      best = (await tryCandidate(name)) ?? best;
    } catch (error) {
      if (!(error instanceof KernelError)) throw error;
      rejected.push({ kernel: name, why: error.message });
    }
  }
  const { kernel, ms, gain } = best;
  const gflops = gigaRate(flopsOf(shape), ms);
  return { ...target, kernel: kernel.name, gflops, before: before.name, gain, tried: tried.size, rejected };
}
