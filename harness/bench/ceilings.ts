// The arithmetic peaks and memory bandwidth of a backend. Noise only ever slows a probe, so each is its fastest sample.

import type { Backend } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { isInteger } from '../../src/tensor/element-type.js';
import { SUBGROUP_MATRIX } from '../../src/wgsl/device.js';
import { type Arithmetic, type Bandwidth, gigaRate } from './comparison.js';
import { type MeasureOptions, measureInterleaved, type Timer } from './measure.js';
import type { Probe, Probes } from './probes/probe.js';
import { wasmProbes } from './probes/wasm.js';
import { wgslProbes } from './probes/wgsl.js';

type Pace = Pick<MeasureOptions, 'sampleMs' | 'warmUpMs'>;

/** Keeps bandwidths from one run to the next, for this machine and for a short while. */
export interface Notebook {
  read(key: string): Bandwidth[] | undefined;
  write(key: string, bandwidth: Bandwidth[]): void;
}

/** For each probe, in the first search. */
const SEARCH_SECONDS = { peak: 0.04, bandwidth: 0.015 };
const GLANCE_SECONDS = 0.01;
/** Short enough to fit between the interruptions of a busy machine. */
const SHORTEST_SAMPLE_MS = 1;
const MOST_SEARCHES = 12;

export const isGpu = (backend: Backend): boolean => backend.kind === 'wgsl' && !backend.adapter.software;

/** A GPU's sample has to outlast the wait for its queue, and its clock takes a while under load to rise. */
export const paceOf = (backend: Backend): Pace => (isGpu(backend) ? { sampleMs: 12, warmUpMs: 500 } : {});

export function arithmeticOf(kernel: Pick<KernelInfo, 'backend' | 'types' | 'features' | 'precision'>): Arithmetic {
  const { backend, types, features, precision } = kernel;
  const kind = isInteger(types.acc) || precision?.a === 'q8_0' ? 'integer' : types.acc === 'f64' ? 'f64' : 'f32';
  if (backend === 'wasm') return features.includes('relaxed-simd') ? `${kind}-relaxed` : kind;
  if (features.includes(SUBGROUP_MATRIX)) return 'subgroup-matrix';
  return features.includes('shader-f16') ? 'f16' : kind;
}

/** The fastest of some probes, and the best rate that any of them has shown. */
export class Peak {
  rate = 0;
  fastest: Probe;

  constructor(
    private readonly probes: readonly Probe[],
    private readonly pace: Pace,
  ) {
    [this.fastest] = probes;
  }

  timerOf(probe: Probe): Timer {
    return async (repeats) => {
      const ms = await probe.plan.time(repeats);
      // A shorter sample is a step of calibration, and too near the clock's own step to count.
      const rate = ms >= SHORTEST_SAMPLE_MS ? gigaRate(probe.work * repeats, ms) : 0;
      if (rate > this.rate) [this.rate, this.fastest] = [rate, probe];
      return ms;
    };
  }

  /** A busy spell may have kept the peak below a rate since `seen`, so this searches on, for ever longer, to pass it. */
  async rise(seen = 0, seconds = SEARCH_SECONDS.peak): Promise<number> {
    for (let search = 1; search <= MOST_SEARCHES && this.rate <= seen; search++) {
      const timers = this.probes.map((probe) => this.timerOf(probe));
      const options = { sampleMs: SHORTEST_SAMPLE_MS, ...this.pace, seconds: search * seconds, minRounds: 3 };
      for (const series of await measureInterleaved(timers, options)) if ('error' in series) throw series.error;
    }
    return this.rate;
  }

  /** A few more samples, on a device that is already warm. Spread over a run, they catch the machine at its best. */
  async glance(): Promise<void> {
    const { sampleMs = SHORTEST_SAMPLE_MS } = this.pace;
    const [series] = await measureInterleaved([this.timerOf(this.fastest)], {
      sampleMs,
      seconds: GLANCE_SECONDS,
      minRounds: 3,
    });
    if ('error' in series) throw series.error;
  }
}

export class Ceilings {
  readonly #probes: Probes;
  readonly #peaks = new Map<Arithmetic, Peak>();
  #bandwidth?: Bandwidth[];

  constructor(
    private readonly backend: Backend,
    private readonly notebook?: Notebook,
  ) {
    this.#probes = backend.kind === 'wasm' ? wasmProbes(backend) : wgslProbes(backend);
  }

  async peak(arithmetic: Arithmetic): Promise<Peak> {
    const peak = this.#peaks.get(arithmetic) ?? new Peak(this.#probes.arithmetic(arithmetic), paceOf(this.backend));
    this.#peaks.set(arithmetic, peak);
    await peak.rise();
    return peak;
  }

  /** It takes longer than a short run's own timing, so with `mayRecall` a recent run's figures will do. */
  async bandwidth(mayRecall = false): Promise<Bandwidth[]> {
    const { backend, notebook } = this;
    const key = JSON.stringify([backend.kind, backend.kind === 'wasm' ? backend.threads : backend.adapter]);
    this.#bandwidth ??= mayRecall ? notebook?.read(key) : undefined;
    if (this.#bandwidth) return this.#bandwidth;
    const measured: Bandwidth[] = [];
    const best = (probes: Probe[], pace: Pace) => new Peak(probes, pace).rise(0, SEARCH_SECONDS.bandwidth);
    const pace = paceOf(backend);
    for (const bytes of this.#probes.workingSets) {
      const { read, copy } = this.#probes.memory(bytes);
      measured.push({ bytes, read: await best(read, pace), copy: await best(copy, { ...pace, warmUpMs: 0 }) });
      for (const { plan } of [...read, ...copy]) plan.dispose();
    }
    notebook?.write(key, measured);
    this.#bandwidth = measured;
    return measured;
  }
}
