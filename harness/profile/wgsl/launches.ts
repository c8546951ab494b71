// The launches of a direct or a fused kernel for a product, made with no device and no data.

import { bufferOf, type DeviceBuffer, type WgslBackend, type WgslLaunch } from '../../../src/backend.js';
import type { SourcePlace } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { shaderCache } from '../../../src/manifest/direct/wgsl-call.js';
import { placeAt } from '../../../src/text/code-frame.js';
import { placeOfOffset } from '../../../src/text/mapped-text.js';
import { type FusedWgslKernel, placeInKernel } from '../../../src/wgsl/kernel.js';
import { DEFAULT_LIMITS } from '../../../src/wgsl/limits.js';
import type { BlankBuffer, BlankLaunch } from '../../sanitize/wgsl/blank-run.js';
import { blankLaunches } from '../../subjects/direct/blank-call.js';
import { callFor } from '../../subjects/direct/traits.js';
import { withFusedPlan } from '../fused-plan.js';
import { caseOf, type Product } from '../shapes.js';

export interface Pass {
  launch: BlankLaunch;
  name?: string;
  /** Of an offset in the launch's source. */
  placeAt(offset: number): SourcePlace;
  /** How much of the source, from its start, the user wrote, if the rest is generated. */
  ownLength?: number;
}

function directPasses(kernel: DirectWgslKernel, product: Product): Pass[] {
  const call = callFor(kernel, caseOf(product));
  const passes = passesOf(kernel).map((pass) => ({ pass, ...shaderCache(pass)(scopeOf(kernel, call)) }));
  const subgroups = { subgroupSizes: kernel.contract.subgroups };
  return blankLaunches({ kernel, passes, call, subgroups }).map((launch, index) => ({
    launch,
    name: passes[index].pass.passName,
    placeAt: (offset) => placeOfOffset(passes[index].source, offset),
  }));
}

/** A device like a recent card, with WebGPU's default limits, that runs nothing. It keeps the launches of its last run. */
export function paperDevice(features: readonly string[] = ['subgroups']) {
  const headers = new Map<DeviceBuffer, Uint8Array>();
  const device = {
    kind: 'wgsl',
    adapter: {
      vendor: '',
      architecture: '',
      description: '',
      software: false,
      subgroupSizes: [32, 32],
      subgroupMatrices: ['f16:f32:16x16x16', 'i8:i32:16x16x32'],
    },
    features: new Set(features),
    limits: { ...DEFAULT_LIMITS, minStorageBufferOffsetAlignment: 256 },
    bytesInUse: 0,
    headers,
    launches: [] as readonly WgslLaunch[],
    allocate: (byteLength: number) => bufferOf({ byteLength }),
    write(buffer: DeviceBuffer, byteOffset: number, bytes: Uint8Array) {
      const old = headers.get(buffer) ?? [];
      const header = new Uint8Array(Math.max(old.length, byteOffset + bytes.length));
      header.set(old);
      header.set(bytes, byteOffset);
      headers.set(buffer, header);
    },
    read: async () => new Uint8Array(),
    async prepare() {},
    async run(launches: readonly WgslLaunch[]) {
      device.launches = launches;
    },
    time: async () => 0,
    dispose() {},
  } satisfies WgslBackend & Record<'headers' | 'launches', unknown>;
  return device;
}

async function fusedPasses(kernel: FusedWgslKernel, product: Product): Promise<Pass[]> {
  const device = paperDevice(kernel.features);
  await withFusedPlan(device, kernel, product, (plan) => plan.run());
  return device.launches.map((launch) => {
    const { source } = launch;
    const bindings = launch.bindings.map(({ buffer, byteOffset, ...binding }) => {
      const blank: BlankBuffer = { header: device.headers.get(buffer)?.subarray(byteOffset) ?? new Uint8Array() };
      return { ...binding, buffer: blank };
    });
    const written = kernel.written?.text;
    return {
      launch: { ...launch, bindings, subgroups: {} },
      ownLength: written && source.startsWith(written) ? written.length : undefined,
      placeAt(offset) {
        const { line = 1, column } = placeAt('', source, offset);
        return placeInKernel(kernel, source, line, column);
      },
    };
  });
}

export const passesFor = async (kernel: KernelInfo, product: Product): Promise<Pass[]> =>
  kernel.abi === 'fused'
    ? fusedPasses(kernel as FusedWgslKernel, product)
    : directPasses(kernel as DirectWgslKernel, product);
