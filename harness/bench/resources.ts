// Opens entries, and keeps what outlasts a heat: backends, their ceilings, and the peers' libraries.

import type { Backend, BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import { missingFeatures } from '../../src/fused/run-ops.js';
import { familyOf } from '../../src/fused/shipped.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import type { Host } from '../model/subject.js';
import { openSubject } from '../subjects/open-subject.js';
import { arithmeticOf, Ceilings } from './ceilings.js';
import { openFused } from './prepare-fused.js';
import { type Arithmetic, type Contender, type Entry, flopsOf } from './comparison.js';
import { PEERS, type PeerName } from './peers/list.js';
import type { PeerLibrary, PeerSettings } from './peers/peer.js';
import { openThroughSubject } from './prepare-subject.js';
import type { Workload } from './workload.js';

export interface BenchHost extends Host {
  /** Gets the platform ready for peers on a backend, and says how to import them. */
  peerLoader?(backend: BackendKind): Promise<PeerSettings['load']>;
}

export interface Opened extends Contender {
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

export class Roster {
  readonly #backends = new Map<string, Promise<Backend>>();
  readonly #ceilings = new Map<Backend, Ceilings>();
  readonly #libraries = new Map<string, Promise<PeerLibrary>>();

  constructor(private readonly host: BenchHost) {}

  backend(kind: BackendKind, needs: { threads?: number; relaxedSimd?: boolean; features?: readonly string[] } = {}) {
    const { threads = 1, relaxedSimd = true, features = [] } = needs;
    const settled = { threads, relaxedSimd, features };
    return remembered(this.#backends, JSON.stringify([kind, settled]), () => this.host.openBackend(kind, settled));
  }

  /** wasm backends with the same number of threads share theirs, which may use every feature that the engine has. */
  async ceilingsOf(backend: Backend, threads: number): Promise<Ceilings> {
    const probed = backend.kind === 'wasm' ? await this.backend('wasm', { threads }) : backend;
    return remembered(this.#ceilings, probed, () => new Ceilings(probed));
  }

  async open(entry: Entry, seed: number, workload: () => Promise<Workload>): Promise<Opened> {
    const { contestant, shape, types } = entry;
    const backend = await this.#backendFor(entry);
    if (backend.kind === 'wgsl' && backend.adapter.software && flopsOf(shape) > MOST_SOFTWARE_FLOPS) {
      throw new UsageError('it would take minutes on a software adapter');
    }
    if (contestant.kind === 'peer') {
      const features = backend.kind === 'wasm' && backend.relaxedSimd ? ['relaxed-simd'] : [];
      const contender = await this.#openPeer(contestant.peer, entry, await workload());
      return { ...contender, backend, arithmetic: arithmeticOf({ ...entry, features }) };
    }
    const isAuto = contestant.kind === 'auto';
    const kernel = isAuto ? await familyOf(entry.backend).choose(backend, shape, types, {}) : contestant.kernel;
    const contender =
      kernel.abi === 'fused'
        ? await openFused(backend, kernel, entry, await workload())
        : await openThroughSubject(await openSubject(kernel as DirectKernel, this.host), entry, seed);
    return { ...contender, backend, arithmetic: arithmeticOf(kernel), chosen: isAuto ? kernel.name : undefined };
  }

  async #backendFor({ backend: kind, contestant, threads }: Entry): Promise<Backend> {
    const relaxedSimd = contestant.kind !== 'auto' || contestant.relaxedSimd;
    const usual = await this.backend(kind, { threads, relaxedSimd });
    const kernel: KernelInfo | undefined = contestant.kind === 'kernel' ? contestant.kernel : undefined;
    const lacking = kind === 'wgsl' && kernel && missingFeatures(usual, kernel).length > 0;
    return lacking ? this.backend(kind, { features: kernel.features }) : usual;
  }

  async #openPeer(name: PeerName, { backend, threads, shape, types }: Entry, workload: Workload): Promise<Contender> {
    const library = await remembered(this.#libraries, `${name} ${backend} ${threads}`, async () => {
      if (!this.host.peerLoader) throw new UsageError('peers cannot be loaded here');
      return PEERS[name].start({ backend, threads, load: await this.host.peerLoader(backend) });
    });
    // Generated operands are doubles, whatever their size.
    const inputs = workload.problems.map(({ values }) => values as Record<string, Float64Array>);
    const a = inputs.map((values) => values.a);
    const { time, read, dispose } = await library({ ...shape, type: types.b, a, b: inputs[0].b });
    return { time, dispose, verify: () => workload.check(read) };
  }
}
