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
// - A second run, with zero for the poison or with another subgroup size, leaves the buffers as the first left them.
// - A valid shader that the interpreter cannot run is `notChecked`, never a fault.

import type { DeviceBuffer, WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { KernelError, type SourcePlace, UsageError } from '../../../src/errors.js';
import { clamp, roundUp } from '../../../src/integers.js';
import type { Region } from '../../model/regions.js';
import type { Fault, NotChecked } from '../../model/verdict.js';
import type { Driver } from './driver.js';
import { EXCUSE_HINTS, type Excuses, Finding, faultOf, type Locate, notCheckedOf } from './findings.js';
import { Shader } from './shader.js';

export interface SanitizerOptions {
  /** If given, the launches also run at another size, to tell whether their results depend on it. */
  subgroupSize?: number;
  /** Absent if the kernel has no contract: its faults then suggest no excuse. */
  excuses?: Excuses;
  /** Has its say on float results, and collects warnings. */
  driver?: Driver;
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

interface Conditions {
  subgroupSize: number;
  /** Whether a load that the contract could excuse yields a poison, or zero. */
  poison: boolean;
}

interface Stop {
  launch: WgslLaunch;
  cause: unknown;
}

const USUAL_SUBGROUP_SIZE = 32;
const MOST_SHADERS = 8;
const shaders = new Map<string, Shader>();

function shaderFor({ source, entry, constants }: WgslLaunch): Shader {
  const key = `${entry}\n${JSON.stringify(constants)}\n${source}`;
  const shader = shaders.get(key) ?? new Shader(source, entry, constants);
  shaders.delete(key);
  if (shaders.size >= MOST_SHADERS) shaders.delete(shaders.keys().next().value as string);
  shaders.set(key, shader);
  return shader;
}

class HostBuffer implements DeviceBuffer {
  disposed = false;
  regions?: readonly Region[];
  /** Whole words, as on a device. */
  readonly bytes: Uint8Array;

  constructor(
    readonly byteLength: number,
    private readonly live: Set<HostBuffer>,
  ) {
    this.bytes = new Uint8Array(roundUp(byteLength, 4));
    live.add(this);
  }

  dispose(): void {
    this.disposed = true;
    this.live.delete(this);
  }
}

/** Reports the adapter, features and limits of `device`, so that a kernel is lowered as it is for the device. */
export class Sanitizer implements WgslBackend {
  readonly kind = 'wgsl';
  readonly adapter: Device['adapter'];
  readonly features: Device['features'];
  readonly limits: Device['limits'];
  readonly #buffers = new Set<HostBuffer>();
  #findings: Findings = { faults: [], notChecked: [], completed: true };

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
    this.#own(buffer).regions = regions;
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
    const conditions = { subgroupSize: subgroupSize ?? this.#onDevice(USUAL_SUBGROUP_SIZE), poison: true };
    const before = this.#contents();
    const differsWith = (change: Partial<Conditions>) => this.#differs(launches, before, { ...conditions, ...change });
    const stop = findings.completed ? this.#runAll(launches, conditions) : undefined;
    if (!stop) findings.blame ??= this.#blame(differsWith);
    else if (stop.cause instanceof Finding) {
      const { excuse } = stop.cause;
      findings.completed = excuse !== undefined;
      const isExcusable = excuse === 'sameValueRaces' || (excuse === 'overread' && !differsWith({ poison: false }));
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

  dispose(): void {
    for (const buffer of this.#buffers) buffer.dispose();
  }

  #own(buffer: DeviceBuffer): HostBuffer {
    if (this.#buffers.has(buffer as HostBuffer)) return buffer as HostBuffer;
    throw new UsageError('This buffer has been disposed, or belongs to another backend.');
  }

  #onDevice(subgroupSize: number): number {
    const [least, greatest] = this.adapter.subgroupSizes ?? [subgroupSize, subgroupSize];
    return clamp(subgroupSize, least, greatest);
  }

  #contents(): Map<HostBuffer, Uint8Array> {
    return new Map([...this.#buffers].map((buffer) => [buffer, buffer.bytes.slice()]));
  }

  /** Whether the launches, run again from `before`, give other results than the buffers hold. The buffers are restored. */
  #differs(launches: readonly WgslLaunch[], before: Map<HostBuffer, Uint8Array>, conditions: Conditions): boolean {
    const after = [...this.#contents()];
    for (const [buffer, bytes] of before) buffer.bytes.set(bytes);
    this.#runAll(launches, conditions);
    const differs = after.some(([buffer, bytes]) => bytes.some((byte, at) => byte !== buffer.bytes[at]));
    for (const [buffer, bytes] of after) buffer.bytes.set(bytes);
    return differs;
  }

  #blame(differsWith: (change: Partial<Conditions>) => boolean): Fault | undefined {
    const { subgroupSize } = this.options;
    const other = subgroupSize === USUAL_SUBGROUP_SIZE ? 4 : USUAL_SUBGROUP_SIZE;
    if (subgroupSize === undefined || !differsWith({ subgroupSize: other })) return undefined;
    const message = `the result is wrong with subgroups of ${subgroupSize}, and different with ${other}. A device may use any size from 4 to 128.`;
    return { kind: 'portability', message };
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

  #dispatch(launch: WgslLaunch, { subgroupSize, poison }: Conditions): Finding | undefined {
    const shader = shaderFor(launch);
    for (const { group, binding, variable } of shader.resources) {
      const bound = launch.bindings.find((candidate) => candidate.group === group && candidate.binding === binding);
      if (!bound) throw new KernelError('trap', `Nothing is bound to ${variable.name}.`);
      const { byteOffset, byteLength } = bound;
      const { bytes, regions } = this.#own(bound.buffer);
      if (byteLength < variable.type.size)
        throw new KernelError('trap', `The binding of ${variable.name} is smaller than its type.`);
      const shifted = regions?.map((region) => ({ ...region, address: region.address - byteOffset }));
      variable.bind(bytes.subarray(byteOffset, byteOffset + byteLength), shifted);
    }
    const { state } = shader;
    // The shapes of subgroup matrices belong to one adapter, so a shader with them may count on its subgroup sizes too.
    state.subgroupSize = shader.fixedSubgroupSize ?? (shader.hasMatrices ? this.#onDevice(subgroupSize) : subgroupSize);
    state.excuses = this.options.excuses;
    state.driver = this.options.driver?.enter(launch.source, this.#locator(launch));
    state.poison = poison;
    state.excusable = undefined;
    shader.dispatch(launch.grid);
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
