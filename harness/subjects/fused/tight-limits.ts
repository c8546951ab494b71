// A WGSL backend with tiny limits, so that small cases are folded and split as huge products are.

import type { WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { KernelError } from '../../../src/errors.js';

const tightLimitsFor = (blockLength: number) => ({
  // A binding holds at least the steps of A that meet one block of B, wherever they start.
  maxStorageBufferBindingSize: Math.max(1024, 16 * blockLength),
  maxComputeWorkgroupsPerDimension: 2,
  maxStorageBuffersPerShaderStage: 6,
});

type TightLimits = ReturnType<typeof tightLimitsFor>;

function checkLaunch({ bindings, grid, source }: WgslLaunch, limits: TightLimits): void {
  const used: TightLimits = {
    maxStorageBufferBindingSize: Math.max(
      ...bindings.filter(({ binding }) => binding > 0).map(({ byteLength }) => byteLength),
    ),
    maxComputeWorkgroupsPerDimension: Math.max(...grid),
    maxStorageBuffersPerShaderStage: source.match(/^@group.* var<storage/gm)?.length ?? 0,
  };
  for (const [name, most] of Object.entries(limits)) {
    const value = used[name as keyof typeof used];
    if (value > most)
      throw new KernelError('limit', `A launch needs a ${name} of ${value}, where the limit is ${most}.`);
  }
}

/** The device would take launches past these limits, so they are refused here. */
export function withTightLimits(backend: WgslBackend, blockLength = 1): WgslBackend {
  const limits = tightLimitsFor(blockLength);
  const checked = (launches: readonly WgslLaunch[]) => {
    for (const launch of launches) checkLaunch(launch, limits);
    return launches;
  };
  return {
    kind: 'wgsl',
    adapter: backend.adapter,
    features: backend.features,
    limits: { ...backend.limits, ...limits },
    get bytesInUse() {
      return backend.bytesInUse;
    },
    allocate: (byteLength) => backend.allocate(byteLength),
    write: (buffer, byteOffset, bytes) => backend.write(buffer, byteOffset, bytes),
    read: (buffer, byteOffset, byteLength) => backend.read(buffer, byteOffset, byteLength),
    prepare: async (launches) => backend.prepare(checked(launches)),
    run: async (launches) => backend.run(checked(launches)),
    time: async (launches, repeats) => backend.time(checked(launches), repeats),
    dispose: () => backend.dispose(),
  };
}
