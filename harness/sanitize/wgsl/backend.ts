// The WGSL sanitizer: an interpreter that finds races and stray indices. It is a backend that needs no GPU, so the
// same lowering and comparison run on it as on a device.
//
// An entry point is compiled once into closures (shader.ts, statements.ts). Workgroups run one after another, each in
// lock step: a closure acts on all the invocations that reach it, its *lanes*, which part at a branch and rejoin where
// it ends (lanes.ts). Every index is checked, and every access to a buffer is held against the declared regions
// (references.ts, shared-variable.ts). Each word of shared memory logs its readers and writers with the count of
// barriers passed. Two accesses race if one writes, their invocations differ, and no barrier orders them (races.ts).
//
// Invariants:
// - A race is found from the log, not from its effect, so the order in which invocations run cannot hide it.
// - An index out of range is a fault only once its reference is read or written.
// - A run stops at its first fault, unless the contract could excuse it. Then it goes on in search of a worse one,
//   and a stray load yields a poison, so that a result which depends on the load is wrong.
// - A second run, with another poison or other subgroups, leaves the buffers as the first left them.
// - A valid shader that the interpreter cannot run is `notChecked`, never a fault.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { KernelError, type SourcePlace, UsageError } from '../../../src/errors.js';
import type { Region } from '../../model/regions.js';
import type { Observation, Variant } from '../../model/subject.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import type { BranchLog } from './branches.js';
import type { Watcher } from './dispatch-state.js';
import type { Driver } from './driver.js';
import { EXCUSE_HINTS, type Excuses, Finding, faultOf, type Locate, notCheckedOf } from './findings.js';
import { differ, HostBuffer, restore, type Snapshot, snapshotOf } from './host-buffer.js';
import { shaderCache } from './shader-cache.js';
import {
  type Again,
  type Conditions,
  extentsOf,
  type IdleSource,
  type PendingVariant,
  type Rerun,
  type Stop,
  SubgroupDoubts,
} from './subgroup-doubts.js';
import { chooseSubgroupSize, SubgroupLayout } from './subgroup-layout.js';

export interface SanitizerOptions {
  /** If given, the launches also run at another size and in another order of lanes, to tell whether that matters. */
  subgroupSize?: number;
  /** The least and the greatest size that the kernel's host allows. */
  subgroupSizes?: readonly [number, number];
  /** Absent if the kernel has no contract: its faults then suggest no excuse. */
  excuses?: Excuses;
  /** Has its say on float results, and collects warnings. */
  driver?: Driver;
  /** Called after each launch that ran to its end, with the branches that it took. */
  ran?(branches: BranchLog, launch: WgslLaunch): void;
  /** Is told of every access. */
  watcher?: Watcher;
  /** Maps a place in a launch's source to the user's file. */
  locate?(line: number, column: number, source: string, launch: WgslLaunch): SourcePlace;
  /** Adds to a finding's message which launch it is about. */
  tell?(message: string, launch: WgslLaunch): string;
}

export interface Findings {
  faults: Fault[];
  notChecked: NotChecked[];
  /** The fault to report if the values turn out wrong. */
  blame?: Fault;
  /** Whether the buffers hold results to compare. */
  completed: boolean;
}

export type Device = Pick<WgslBackend, 'adapter' | 'features' | 'limits' | 'prepare'>;

const shaderFor = shaderCache();

/** Reports the adapter, features and limits of `device`, so that a kernel is lowered as it is for the device. */
export class Sanitizer implements WgslBackend {
  readonly kind = 'wgsl';
  readonly adapter: Device['adapter'];
  readonly features: Device['features'];
  readonly limits: Device['limits'];
  readonly #buffers = new Set<HostBuffer>();
  #dirtyLoad?: Fault;
  #findings: Findings = { faults: [], notChecked: [], completed: true };
  readonly #variants: PendingVariant[] = [];
  #idleSources: IdleSource[] = [];

  constructor(
    private readonly device: Device,
    private readonly options: SanitizerOptions,
  ) {
    ({ adapter: this.adapter, features: this.features, limits: this.limits } = device);
  }

  get bytesInUse(): number {
    return [...this.#buffers].reduce((sum, buffer) => sum + buffer.byteLength, 0);
  }

  allocate(byteLength: number): DeviceBuffer {
    return new HostBuffer(byteLength, this.#buffers);
  }

  /** Narrows a buffer, all of which may otherwise be read and written. Addresses count from its start. */
  declare(buffer: DeviceBuffer, regions: readonly Region[]): void {
    const own = this.#own(buffer);
    own.regions = regions;
    own.written = regions.some(({ dirty }) => dirty) ? new Uint8Array(own.bytes.length) : undefined;
    for (const { address, bytes, dirty } of regions) if (!dirty) own.written?.fill(1, address, address + bytes);
  }

  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    this.#own(buffer).bytes.set(bytes, byteOffset);
  }

  async read(buffer: DeviceBuffer, byteOffset = 0, byteLength = buffer.byteLength - byteOffset): Promise<Uint8Array> {
    return this.#own(buffer).bytes.slice(byteOffset, byteOffset + byteLength);
  }

  /** The device builds no pipeline for the sanitizer, unless `run` must ask whether a shader compiles at all. */
  async prepare(): Promise<void> {}

  async run(launches: readonly WgslLaunch[]): Promise<void> {
    const findings = this.#findings;
    const { subgroupSize } = this.options;
    const conditions = { subgroupSize, poison: true };
    const before = snapshotOf(this.#buffers);
    const again: Again = (change) => this.#rerun(launches, before, { ...conditions, ...change });
    if (!findings.completed) return;
    this.#idleSources = [];
    const stop = this.#runAll(launches, conditions);
    const dirtyLoad = this.#dirtyLoad;
    if (!stop) {
      const doubts = new SubgroupDoubts(again, (finding, launch) => this.#faultOf(finding, launch, []));
      findings.blame ??= doubts.ofIdleSources(this.#idleSources.splice(0));
      if (subgroupSize !== undefined) {
        findings.blame ??= doubts.ofSize(subgroupSize, this.options.subgroupSizes);
        doubts.ofOrder(launches.map((launch) => ({ launch, shader: shaderFor(launch) })));
      }
      findings.blame ??= dirtyLoad;
      this.#variants.push(...doubts.variants);
    } else if (stop.cause instanceof Finding) {
      const { excuse } = stop.cause;
      findings.completed = excuse !== undefined;
      const isExcusable = excuse === 'sameValueRaces' || (excuse === 'overread' && !again({ poison: false }).differs);
      const notes = subgroupSize ? [`Subgroups had ${subgroupSize} invocations.`] : [];
      if (isExcusable) notes.push(EXCUSE_HINTS[excuse]);
      findings.faults.push(this.#faultOf(stop.cause, stop.launch, notes));
    } else {
      findings.completed = false;
      const locate = this.#locator(stop.launch);
      const refusal = await this.device.prepare([stop.launch]).catch((error: unknown) => error);
      if (refusal instanceof KernelError)
        findings.faults.push({ kind: refusal.kind, message: refusal.message, places: refusal.places.map(locate) });
      else findings.notChecked.push(notCheckedOf(stop.cause, stop.launch.source, locate));
    }
  }

  async time(): Promise<number> {
    throw new UsageError('A sanitized case cannot be timed. Leave out its run=sanitized.');
  }

  /** The findings of the runs since the last call. Runs stop at the first fault. */
  takeFindings(): Findings {
    const findings = this.#findings;
    this.#findings = { faults: [], notChecked: [], completed: true };
    return findings;
  }

  /** Takes the findings, and adds what `read` sees in the buffers: after the run, and after each variant of it. */
  async observe(read: () => Promise<Observation>): Promise<Observation> {
    const { completed, ...findings } = this.takeFindings();
    const { outputs, faults }: Observation = completed ? await read() : { outputs: {}, faults: [] };
    const variants: Variant[] = [];
    for (const { contents, ...variant } of this.#variants.splice(0)) {
      if (contents) restore(contents);
      variants.push({ outputs: contents ? (await read()).outputs : {}, ...variant });
    }
    return { ...findings, outputs, faults: [...findings.faults, ...faults], variants };
  }

  dispose(): void {
    for (const buffer of this.#buffers) buffer.dispose();
  }

  #own(buffer: DeviceBuffer): HostBuffer {
    if (this.#buffers.has(buffer as HostBuffer)) return buffer as HostBuffer;
    throw new UsageError('This buffer has been disposed, or belongs to another backend.');
  }

  /** Runs the launches again from `before`. The buffers are restored. */
  #rerun(launches: readonly WgslLaunch[], before: Snapshot, conditions: Conditions): Rerun {
    const after = snapshotOf(this.#buffers);
    restore(before);
    const stop = this.#runAll(launches, conditions);
    const contents = snapshotOf(this.#buffers);
    restore(after);
    return { stop, contents, differs: differ(after, contents) };
  }

  /** The error that stopped the launches, or else the first fault that the contract could excuse. */
  #runAll(launches: readonly WgslLaunch[], conditions: Conditions): Stop | undefined {
    let excusable: Stop | undefined;
    for (const launch of launches) {
      try {
        const cause = this.#dispatch(launch, conditions);
        excusable ??= cause && { launch, cause };
      } catch (cause) {
        if (cause instanceof KernelError || cause instanceof UsageError) throw cause;
        return { launch, cause };
      }
    }
    return excusable;
  }

  #dispatch(launch: WgslLaunch, { subgroupSize, poison, poisons, scatters }: Conditions): Finding | undefined {
    const shader = shaderFor(launch);
    for (const { group, binding, variable } of shader.resources) {
      const bound = launch.bindings.find((candidate) => candidate.group === group && candidate.binding === binding);
      if (!bound) throw new KernelError('trap', `Nothing is bound to ${variable.name}.`);
      const { byteOffset, byteLength } = bound;
      const { bytes, regions, written } = this.#own(bound.buffer);
      if (byteLength < variable.type.size)
        throw new KernelError('trap', `The binding of ${variable.name} is smaller than its type.`);
      const shifted = regions?.map((region) => ({ ...region, address: region.address - byteOffset }));
      variable.bind(
        new DataView(bytes.buffer, byteOffset, Math.min(byteLength, bytes.length - byteOffset)),
        shifted,
        written?.subarray(byteOffset),
      );
    }
    const { state } = shader;
    const size = chooseSubgroupSize(shader, { ...this.options, subgroupSize, adapter: this.adapter.subgroupSizes });
    state.subgroups = new SubgroupLayout(state.width, size, scatters === extentsOf(shader) ? 'scattered' : 'linear');
    state.poisonsSource = (site) => poisons?.(launch, site) ?? true;
    state.idleSources.clear();
    state.excuses = this.options.excuses;
    state.driver = this.options.driver?.enter(launch.source, this.#locator(launch));
    state.poison = poison;
    state.watcher = this.options.watcher;
    state.excusable = undefined;
    shader.branches.clear();
    shader.dispatch(launch.grid);
    this.options.ran?.(shader.branches, launch);
    for (const finding of state.idleSources.values()) this.#idleSources.push({ launch, finding });
    for (const { variable } of shader.resources)
      this.#dirtyLoad ??= variable.dirtyLoad && this.#faultOf(variable.dirtyLoad, launch, []);
    return state.excusable;
  }

  #faultOf(finding: Finding, launch: WgslLaunch, notes: string[]): Fault {
    const fault = faultOf(finding, launch.source, this.#locator(launch), notes);
    return { ...fault, message: this.options.tell?.(fault.message, launch) ?? fault.message };
  }

  #locator(launch: WgslLaunch): Locate {
    return (place) =>
      (place.line && this.options.locate?.(place.line, place.column ?? 1, launch.source, launch)) || place;
  }
}
