// Opens entries. Later comparisons reuse the backends, their ceilings, and the peers' libraries.

import type { Backend, BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import { missingFeatures } from '../../src/fused/run-ops.js';
import { familyOf } from '../../src/fused/shipped.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { Host } from '../model/subject.js';
import { arithmeticOf, Ceilings, type Notebook } from './ceilings.js';
import { type Arithmetic, type Entry, flopsOf } from './comparison.js';
import { jobsFor, type KnownJobs } from './jobs.js';
import { PEERS, type PeerName } from './peers/list.js';
import type { PeerLibrary, PeerSettings } from './peers/peer.js';
import { prepareFused } from './prepare-fused.js';
import { owning, type Prepared, prepareSubject } from './prepared.js';
import { benchCase, type Workload } from './workload.js';

export interface BenchHost extends Host {
  /** Gets the platform ready for peers on a backend, and says how to import them. */
  peerLoader?(backend: BackendKind): Promise<PeerSettings['load']>;
  notebook?: Notebook;
}

export interface OpenEntry extends Prepared {
  backend: Backend;
  arithmetic: Arithmetic;
  chosen?: string;
}

/** A software adapter would take minutes over more. */
const MOST_SOFTWARE_FLOPS = 2.2e9;

function remembered<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as V;
}

export class Resources {
  readonly #backends = new Map<string, Promise<Backend>>();
  readonly #ceilings = new Map<Backend, Ceilings>();
  readonly #libraries = new Map<string, Promise<PeerLibrary>>();

  constructor(private readonly host: BenchHost) {}

  backend(kind: BackendKind, needs: { threads?: number; relaxedSimd?: boolean; features?: readonly string[] } = {}) {
    const { threads = 1, relaxedSimd = true, features = [] } = needs;
    const settled = { threads, relaxedSimd, features };
    return remembered(this.#backends, JSON.stringify([kind, settled]), () => this.host.openBackend(kind, settled));
  }

  /** wasm backends with the same number of threads share their ceilings, whose probes may use every engine feature. */
  async ceilingsOf(backend: Backend, threads: number): Promise<Ceilings> {
    const probed = backend.kind === 'wasm' ? await this.backend('wasm', { threads }) : backend;
    return remembered(this.#ceilings, probed, () => new Ceilings(probed, this.host.notebook));
  }

  async open(entry: Entry, seed: number, workload: () => Promise<Workload>, jobs: KnownJobs): Promise<OpenEntry> {
    const { candidate, shape, types } = entry;
    const backend = await this.#backendFor(entry);
    if (backend.kind === 'wgsl' && backend.adapter.software && flopsOf(shape) > MOST_SOFTWARE_FLOPS) {
      throw new UsageError('it would take minutes on a software adapter');
    }
    if (candidate.kind === 'peer') {
      const features = backend.kind === 'wasm' && backend.relaxedSimd ? ['relaxed-simd'] : [];
      const prepared = await this.#openPeer(candidate.peer, entry, await workload());
      return { ...prepared, backend, arithmetic: arithmeticOf({ ...entry, features }) };
    }
    const isAuto = candidate.kind === 'auto';
    const kernel = isAuto
      ? await familyOf(entry.backend).choose(backend, shape, types, {}, candidate.precision)
      : candidate.kernel;
    const prepared =
      kernel.abi === 'fused'
        ? await owning(async (own) => prepareFused(backend, kernel, entry, await workload(), own))
        : await prepareSubject(kernel, this.host, seed, (subject) => jobsFor(subject, benchCase(entry), seed, jobs));
    return { ...prepared, backend, arithmetic: arithmeticOf(kernel), chosen: isAuto ? kernel.name : undefined };
  }

  async #backendFor({ backend: kind, candidate, threads }: Entry): Promise<Backend> {
    const relaxedSimd = candidate.kind !== 'auto' || candidate.relaxedSimd;
    const usual = await this.backend(kind, { threads, relaxedSimd });
    const kernel: KernelInfo | undefined = candidate.kind === 'kernel' ? candidate.kernel : undefined;
    // Its ceilings must be those of the driver that it is given.
    if (kernel?.abi === 'host' && usual.kind === 'wgsl' && usual.adapter.software)
      return this.backend(kind, { features: ['shader-f16'] }).catch(() => usual);
    const lacking = kind === 'wgsl' && kernel && missingFeatures(usual, kernel).length > 0;
    return lacking ? this.backend(kind, { features: kernel.features }) : usual;
  }

  async #openPeer(name: PeerName, { backend, threads, shape, types }: Entry, workload: Workload): Promise<Prepared> {
    const library = await remembered(this.#libraries, `${name} ${backend} ${threads}`, async () => {
      if (!this.host.peerLoader) throw new UsageError('peers cannot be loaded here');
      return PEERS[name].start({ backend, threads, load: await this.host.peerLoader(backend) });
    });
    const { time, read, dispose } = await library({ ...shape, type: types.b, ...workload.wholeOperands() });
    return { time, dispose, verify: () => workload.check(read) };
  }
}
