// Buffers and launches on a device that the user of an export owns. Unlike the library's backend, it keeps no error
// scope open between calls, and it takes the user's own buffers and compute passes.

import { bufferOf, type DeviceBuffer, type WgslLaunch } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import { roundDown, roundUp } from '../../../src/integers.js';
import { BufferStore, USAGE } from '../../../src/wgsl/buffers.js';
import { describeAdapter, limitsOf } from '../../../src/wgsl/device.js';

const WORD = 4;
const ERROR_FILTERS = ['validation', 'internal', 'out-of-memory'] as const;

export class DeviceQueue {
  readonly adapter;
  readonly limits;
  readonly buffers: BufferStore;
  readonly #adopted = new WeakMap<GPUBuffer, DeviceBuffer>();
  readonly #handles = new WeakMap<DeviceBuffer, GPUBuffer>();
  readonly #pipelines = new Map<string, GPUComputePipeline>();

  constructor(
    private readonly device: GPUDevice,
    info?: GPUAdapterInfo,
  ) {
    this.adapter = info && describeAdapter({ info } as GPUAdapter);
    this.limits = limitsOf(device.limits);
    this.buffers = new BufferStore(device);
  }

  allocate(byteLength: number): DeviceBuffer {
    return this.buffers.allocate(byteLength);
  }

  /** Every write here ends with its buffer, whose last word may be filled up with zeros. */
  write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    const whole = roundDown(bytes.length, WORD);
    this.buffers.write(buffer, byteOffset, bytes.subarray(0, whole));
    if (whole === bytes.length) return;
    const last = new Uint8Array(roundUp(bytes.length, WORD) - whole);
    last.set(bytes.subarray(whole));
    this.device.queue.writeBuffer(this.buffers.handleOf(buffer), byteOffset + whole, last);
  }

  /** One GPUBuffer is always the same buffer, so that the lowering sees when two operands share it. */
  adopt(name: string, handle: GPUBuffer): DeviceBuffer {
    if (!(handle.usage & USAGE.storage)) throw new UsageError(`The buffer ${name} needs the usage STORAGE.`);
    const buffer = this.#adopted.get(handle) ?? bufferOf({ byteLength: roundDown(handle.size, WORD) });
    this.#adopted.set(handle, buffer);
    this.#handles.set(buffer, handle);
    return buffer;
  }

  #pipelineOf({ source, entry, constants = {} }: WgslLaunch): GPUComputePipeline {
    const { device } = this;
    const pipeline =
      this.#pipelines.get(source) ??
      device.createComputePipeline({
        layout: 'auto',
        compute: { module: device.createShaderModule({ code: source }), entryPoint: entry, constants },
      });
    this.#pipelines.set(source, pipeline);
    return pipeline;
  }

  /** Builds the pipelines and the bind groups. The result adds the dispatches to a pass. */
  bind(launches: readonly WgslLaunch[]): (pass: GPUComputePassEncoder) => void {
    const steps = launches.map((launch) => {
      const pipeline = this.#pipelineOf(launch);
      const entries = launch.bindings.map(({ binding, buffer, byteOffset: offset, byteLength: size }) => ({
        binding,
        resource: { buffer: this.#handles.get(buffer) ?? this.buffers.handleOf(buffer), offset, size },
      }));
      const group = this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
      return { pipeline, group, grid: launch.grid };
    });
    return (pass) => {
      for (const { pipeline, group, grid } of steps) {
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group);
        pass.dispatchWorkgroups(...grid);
      }
    };
  }

  submit(encode: (pass: GPUComputePassEncoder) => void): void {
    const encoder = this.device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    encode(pass);
    pass.end();
    this.device.queue.submit([encoder.finish()]);
  }

  async run(launches: readonly WgslLaunch[]): Promise<void> {
    this.submit(this.bind(launches));
  }

  /** Rejects if WebGPU refuses anything that `work` does before it first waits. A result is then given to `discard`. */
  async guarded<T>(work: () => Promise<T>, discard: (result: T) => void = () => {}): Promise<T> {
    for (const filter of ERROR_FILTERS) this.device.pushErrorScope(filter);
    const outcome = Promise.allSettled([work()]);
    const refusal = (await Promise.all(ERROR_FILTERS.map(() => this.device.popErrorScope()))).find(Boolean);
    const [result] = await outcome;
    if (result.status === 'fulfilled' && !refusal) return result.value;
    if (result.status === 'fulfilled') discard(result.value);
    else if (!refusal) throw result.reason;
    throw new Error(`WebGPU refused the call: ${refusal?.message}`);
  }
}
