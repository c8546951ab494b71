// The run-time code of a WGSL export: the library's lowering, packing and shader generator, on the user's device.
// The build bundles this file, and every byte of it is in each export.

import type { WgslBackend } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import { kLoopOf } from '../../../src/wgsl/k-loops/index.js';
import type { FusedWgslKernel } from '../../../src/wgsl/kernel.js';
import { lowerWgsl, packWgsl } from '../../../src/wgsl/lower/plan.js';
import { type Arguments, shown } from './arguments.js';
import { DeviceQueue } from './device-queue.js';
import { matmulOf, productsOn, resultOf, type Target } from './products.js';
import type { ExportSpec } from './spec.js';

type Spec = ExportSpec<FusedWgslKernel>;

/** Lowering and packing use no more of a backend than this. */
type Launcher = Pick<WgslBackend, 'allocate' | 'write' | 'run' | 'limits'>;

export function wgslProducts(spec: Spec, launcher: Launcher, bufferOf: Target<never>['bufferOf']) {
  const backend = launcher as WgslBackend;
  return productsOn(spec, {
    backend,
    bufferOf,
    pack: (b) => packWgsl(backend, spec.kernel, b),
    lower(program) {
      const { plan, lowering } = lowerWgsl(backend, spec.kernel, [program]);
      return { launches: lowering.launches, dispose: plan.dispose };
    },
  });
}

function checkFeatures({ name, kernel }: Spec, { features }: GPUAdapter | GPUDevice, what: string): void {
  const missing = kernel.features.filter((feature) => !features.has(feature));
  if (missing.length > 0) throw new UnavailableError(`${name} needs ${missing.join(' and ')}, which ${what}.`);
}

async function open(spec: Spec, device: GPUDevice, adapter?: GPUAdapter) {
  if (!device?.queue) throw new UsageError(`load takes a GPUDevice, but got ${shown(device)}.`);
  checkFeatures(spec, device, "this device lacks. Pass this module's features as requiredFeatures");
  // A device's own adapterInfo lists no subgroup matrices in Dawn, and older browsers have none.
  if (spec.kernel.design.form === 'matrix' && !adapter?.info)
    throw new UsageError(`${spec.name} is built for the adapter's subgroup matrices, so call load(device, adapter).`);
  const queue = new DeviceQueue(device, adapter?.info ?? device.adapterInfo);
  // This refuses an adapter whose subgroup matrices do not fit the tile.
  kLoopOf(spec.kernel, queue.adapter);
  const products = wgslProducts(spec, queue, (value, name) =>
    (value as GPUBuffer | undefined)?.mapAsync ? queue.adopt(name, value as GPUBuffer) : undefined,
  );

  async function run(given: Arguments) {
    const { lowered, c, dispose } = products.lower(given, false);
    try {
      queue.submit(queue.bind(lowered.launches));
      return resultOf(spec, await queue.buffers.read(c, 0, c.byteLength));
    } finally {
      dispose();
    }
  }

  async function prepare(given: Arguments) {
    const { lowered, checkLive, dispose } = products.lower(given, true);
    const dispatch = queue.bind(lowered.launches);
    const encode = (pass: GPUComputePassEncoder) => {
      checkLive();
      dispatch(pass);
    };
    return { encode, run: () => queue.submit(encode), dispose };
  }

  const discard = (made: { dispose(): void }) => made.dispose();
  return {
    get bytesInUse() {
      return queue.buffers.bytesInUse;
    },
    pack: (given: Arguments) => queue.guarded(() => products.pack(given), discard),
    run: (given: Arguments) => queue.guarded(() => run(given)),
    prepare: (given: Arguments) => queue.guarded(() => prepare(given), discard),
  };
}

export function exportsOf(spec: Spec) {
  const { features } = spec.kernel;
  /** `gpu` is held because Dawn crashes if it is collected before the device. */
  const origins = new WeakMap<GPUDevice, { adapter: GPUAdapter; gpu?: GPU }>();
  const load = (device: GPUDevice, adapter = origins.get(device)?.adapter) => open(spec, device, adapter);

  async function requestDevice(gpu: GPU | undefined = globalThis.navigator?.gpu): Promise<GPUDevice> {
    const adapter = await gpu?.requestAdapter({ powerPreference: 'high-performance' });
    if (!adapter) throw new UnavailableError(`${spec.name} needs WebGPU, and there is no adapter here.`);
    checkFeatures(spec, adapter, 'this adapter lacks');
    const requiredLimits = { maxBufferSize: adapter.limits.maxBufferSize };
    const device = await adapter.requestDevice({ requiredFeatures: features as GPUFeatureName[], requiredLimits });
    origins.set(device, { adapter, gpu });
    return device;
  }

  /** One device for each GPU, until it is lost. */
  const shared = new WeakMap<object, ReturnType<typeof load>>();
  const matmul = matmulOf(spec, (given) => {
    const gpu = (given ?? globalThis.navigator?.gpu) as GPU | undefined;
    if (!gpu?.requestAdapter) throw new UnavailableError(`${spec.name} needs WebGPU as gpu, but got ${shown(gpu)}.`);
    const known = shared.get(gpu);
    if (known) return known;
    const forget = () => shared.delete(gpu);
    const opened = requestDevice(gpu).then((device) => {
      device.lost.then(forget);
      return load(device);
    });
    opened.catch(forget);
    shared.set(gpu, opened);
    return opened;
  });
  return { features: [...features], requestDevice, load, matmul };
}
