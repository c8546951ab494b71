// The WGSL backend: launches on a WebGPU device, in a browser or through Dawn.

import type { AdapterInfo, DeviceBuffer, WgslBackend, WgslLaunch } from '../backend.js';
import { KernelError, messageOf, UnavailableError, UsageError } from '../errors.js';
import { BufferStore, USAGE } from './buffers.js';
import { compileErrorOf, describeAdapter, ErrorWatch, limitsOf, openDevice, type WgslRequirements } from './device.js';
import { withExplicitZeros } from './language/explicit-zeros.js';

/** Told of each wait for the device. */
export type WaitListener = (work: Promise<unknown>) => void;

interface Pipeline {
  handle: GPUComputePipeline;
  failure: Promise<KernelError | undefined>;
  warm?: boolean;
}

/** The oldest are dropped past this, so that a long search over sources does not fill memory. */
const MOST_PIPELINES = 512;

export class DeviceBackend implements WgslBackend {
  readonly kind = 'wgsl';
  readonly features: ReadonlySet<string>;
  readonly limits: Readonly<Record<string, number>>;
  readonly #buffers: BufferStore;
  readonly #errors: ErrorWatch;
  readonly #pipelines = new Map<string, Pipeline>();
  readonly #bound = new WeakMap<WgslLaunch, { pipeline: Pipeline; groups: Map<number, GPUBindGroup> }>();
  #disposed = false;

  /** `gpu` is held because Dawn crashes if it is collected before the device. */
  constructor(
    readonly gpu: GPU,
    readonly adapter: AdapterInfo,
    private readonly device: GPUDevice,
    private readonly onWait?: WaitListener,
  ) {
    this.features = new Set(device.features);
    this.limits = limitsOf(device.limits);
    this.#buffers = new BufferStore(device);
    this.#errors = new ErrorWatch(device);
  }

  get bytesInUse(): number {
    return this.#disposed ? 0 : this.#buffers.bytesInUse;
  }

  allocate(byteLength: number): DeviceBuffer {
    this.#checkOpen();
    return this.#buffers.allocate(byteLength);
  }

  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    this.#checkOpen();
    this.#buffers.write(buffer, byteOffset, bytes);
  }

  async read(buffer: DeviceBuffer, byteOffset = 0, byteLength = buffer.byteLength - byteOffset): Promise<Uint8Array> {
    this.#checkOpen();
    return this.#finish(this.#buffers.read(buffer, byteOffset, byteLength));
  }

  async prepare(launches: readonly WgslLaunch[]): Promise<void> {
    this.#checkOpen();
    await throwFirst(launches.map((launch) => this.#pipelineFor(launch).failure));
    // lavapipe compiles a pipeline at its first dispatch, even an indirect one of no workgroups.
    if (!/llvmpipe/.test(this.adapter.description)) return;
    const cold = launches.filter((launch) => !this.#pipelineFor(launch).warm);
    if (cold.length === 0) return;
    const noWorkgroups = this.device.createBuffer({ size: 12, usage: USAGE.indirect });
    await this.#submit(this.#encode(cold, 1, {}, noWorkgroups)).finally(() => noWorkgroups.destroy());
    for (const launch of cold) this.#pipelineFor(launch).warm = true;
  }

  async run(launches: readonly WgslLaunch[]): Promise<void> {
    await this.#submit(this.#encode(launches, 1));
  }

  async time(launches: readonly WgslLaunch[], repeats: number): Promise<number> {
    if (!this.features.has('timestamp-query')) {
      const work = this.#encode(launches, repeats);
      const start = performance.now();
      await this.#submit(work);
      return performance.now() - start;
    }
    const querySet = this.device.createQuerySet({ type: 'timestamp', count: 2 });
    const stamps = this.device.createBuffer({ size: 16, usage: USAGE.queryResolve | USAGE.copySource });
    try {
      const timestampWrites = { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 };
      const { encoder, failures } = this.#encode(launches, repeats, { timestampWrites });
      encoder.resolveQuerySet(querySet, 0, 2, stamps, 0);
      this.device.queue.submit([encoder.finish()]);
      const bytes = await this.#finish(this.#buffers.readHandle(stamps, 0, 16), failures);
      const [start, end] = new BigInt64Array(bytes.buffer);
      return Math.max(Number(end - start), 0) / 1e6;
    } finally {
      querySet.destroy();
      stamps.destroy();
    }
  }

  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.#pipelines.clear();
    this.device.destroy();
  }

  #submit({ encoder, failures }: { encoder: GPUCommandEncoder; failures: Pipeline['failure'][] }): Promise<unknown> {
    this.device.queue.submit([encoder.finish()]);
    return this.#finish(this.device.queue.onSubmittedWorkDone(), failures);
  }

  #checkOpen(): void {
    if (this.#disposed) throw new UsageError('The backend was used after dispose().');
  }

  /** Compiles without waiting, so that a run keeps its place in the queue. */
  #pipelineFor({ source, entry, constants }: WgslLaunch): Pipeline {
    const key = `${entry}\n${JSON.stringify(constants ?? {})}\n${source}`;
    const known = this.#pipelines.get(key);
    if (known) return known;
    const module = this.device.createShaderModule({ code: withExplicitZeros(source) });
    const compute = { module, entryPoint: entry, constants: constants ?? {} };
    const handle = this.device.createComputePipeline({ layout: 'auto', compute });
    const taken = this.#errors.take('compile');
    const failure = taken.then(async (error) => error && ((await compileErrorOf(module)) ?? error));
    if (this.#pipelines.size >= MOST_PIPELINES) this.#pipelines.delete(this.#pipelines.keys().next().value as string);
    const pipeline = { handle, failure };
    this.#pipelines.set(key, pipeline);
    return pipeline;
  }

  #bind(launch: WgslLaunch, pipeline: Pipeline): Map<number, GPUBindGroup> {
    const groups = new Map<number, GPUBindGroup>();
    for (const index of new Set(launch.bindings.map(({ group }) => group))) {
      const entries = launch.bindings
        .filter(({ group }) => group === index)
        .map(({ binding, buffer, byteOffset, byteLength }) => ({
          binding,
          resource: { buffer: this.#buffers.handleOf(buffer), offset: byteOffset, size: byteLength },
        }));
      groups.set(index, this.device.createBindGroup({ layout: pipeline.handle.getBindGroupLayout(index), entries }));
    }
    return groups;
  }

  #encode(
    launches: readonly WgslLaunch[],
    repeats: number,
    descriptor: GPUComputePassDescriptor = {},
    gridFrom?: GPUBuffer,
  ) {
    this.#checkOpen();
    for (const { bindings } of launches) for (const { buffer } of bindings) this.#buffers.handleOf(buffer);
    // Every pipeline comes before any bind group, so that an error in a binding is not cached as a shader's.
    const pipelines = launches.map((launch) => this.#bound.get(launch)?.pipeline ?? this.#pipelineFor(launch));
    const steps = launches.map((launch, index) => {
      const pipeline = pipelines[index];
      const bound = this.#bound.get(launch) ?? { pipeline, groups: this.#bind(launch, pipeline) };
      this.#bound.set(launch, bound);
      return { ...bound, grid: launch.grid };
    });
    const encoder = this.device.createCommandEncoder();
    const pass = encoder.beginComputePass(descriptor);
    for (let repeat = 0; repeat < repeats; repeat++) {
      for (const { pipeline, groups, grid } of steps) {
        if (grid.includes(0)) continue;
        pass.setPipeline(pipeline.handle);
        for (const [index, group] of groups) pass.setBindGroup(index, group);
        if (gridFrom) pass.dispatchWorkgroupsIndirect(gridFrom, 0);
        else pass.dispatchWorkgroups(...grid);
      }
    }
    pass.end();
    return { encoder, failures: pipelines.map(({ failure }) => failure) };
  }

  /** The work's result, unless something went wrong on the device first. */
  async #finish<T>(work: Promise<T>, failures: Pipeline['failure'][] = []): Promise<T> {
    const outcome = Promise.allSettled([work]);
    this.onWait?.(outcome);
    await throwFirst([...failures, this.#errors.take('trap')]);
    const [result] = await outcome;
    const lost = this.#disposed ? undefined : this.#errors.lost();
    if (lost) throw lost;
    if (result.status === 'rejected') throw new KernelError('trap', messageOf(result.reason));
    return result.value;
  }
}

async function throwFirst(failures: Pipeline['failure'][]): Promise<void> {
  const failure = (await Promise.all(failures)).find(Boolean);
  if (failure) throw failure;
}

/** A backend on the best adapter of `gpu`, which in a browser is `navigator.gpu`. */
export async function createWgslBackend(
  gpu: GPU | undefined,
  requirements: WgslRequirements = {},
): Promise<WgslBackend> {
  const adapter = await gpu?.requestAdapter({ powerPreference: 'high-performance' });
  if (!gpu || !adapter) throw new UnavailableError('There is no WebGPU adapter here.');
  return new DeviceBackend(gpu, describeAdapter(adapter), await openDevice(gpu, adapter, requirements));
}
