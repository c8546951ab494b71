// A host kernel as the benchmark runs it. It gets WebGPU unwatched, so a whole call costs what it does in its own program.

import { KernelError, messageOf, UnavailableError } from '../../../../src/errors.js';
import type { HostKernel } from '../../../../src/manifest/host.js';
import type { HostFunction, HostRuntime, Job, Observation, RealGpu } from '../../../model/subject.js';
import { argumentsOf, type Request, readResult, requestFor } from '../arguments.js';
import { overriding } from '../gpu/stand-in.js';
import { captured } from './capture.js';
import { replayTime } from './replay.js';

/** Its devices have timestamps wherever the adapter does. */
function withTimestamps(gpu: GPU): GPU {
  const requestAdapter = async (request?: GPURequestAdapterOptions) => {
    const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance', ...request });
    if (!adapter?.features.has('timestamp-query')) return adapter;
    const requestDevice = (descriptor: GPUDeviceDescriptor = {}) => {
      const requiredFeatures = new Set(descriptor.requiredFeatures).add('timestamp-query');
      return adapter.requestDevice({ ...descriptor, requiredFeatures: [...requiredFeatures] });
    };
    return overriding(adapter, { requestDevice });
  };
  return overriding(gpu, { requestAdapter });
}

export class TimedEngine {
  readonly #requests = new Map<Job, Request>();

  private constructor(
    private readonly kernel: HostKernel,
    private readonly source: RealGpu,
    private readonly gpu: GPU,
    private readonly run: HostFunction,
  ) {}

  static async open(kernel: HostKernel, runtime: HostRuntime | undefined): Promise<TimedEngine> {
    if (!runtime) throw new UnavailableError(`${kernel.name} is a host kernel, and its module cannot be loaded here.`);
    const source = await runtime.openGpu();
    const gpu = withTimestamps(source.gpu);
    return new TimedEngine(kernel, source, gpu, await runtime.load(kernel, gpu));
  }

  async observe(job: Job): Promise<Observation> {
    return readResult(this.kernel, this.#requestOf(job), (await this.#call(job)).result);
  }

  /** Milliseconds for `repeats` whole calls, each from the operands in arrays to C in one. */
  async timeCalls(job: Job, repeats: number): Promise<number> {
    let total = 0;
    for (let repeat = 0; repeat < repeats; repeat++) total += (await this.#call(job)).ms;
    return total;
  }

  /** Milliseconds for `repeats` runs of a call's work on the device, or nothing if it has none there. */
  async timeDevice(job: Job, repeats: number): Promise<number | undefined> {
    // Any later call may put the engine's buffers to another use, so each sample takes the work down anew.
    const { device, work, release } = await captured(() => this.#call(job));
    try {
      return device && (await replayTime(device, work, repeats, this.source));
    } finally {
      release();
    }
  }

  #requestOf(job: Job): Request {
    const request = this.#requests.get(job) ?? requestFor(this.kernel, job);
    this.#requests.set(job, request);
    return request;
  }

  async #call(job: Job): Promise<{ result: unknown; ms: number }> {
    const given = argumentsOf(this.kernel, this.#requestOf(job), this.gpu);
    const { run } = this;
    const start = performance.now();
    try {
      return { result: await run(given), ms: performance.now() - start };
    } catch (error) {
      throw new KernelError('trap', `the call was rejected: ${messageOf(error)}`);
    }
  }
}
