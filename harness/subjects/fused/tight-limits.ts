// A WGSL backend with tiny limits, so that small cases are folded and split as huge products are.

import type { WgslBackend, WgslLaunch } from '../../../src/backend.js';
import { KernelError } from '../../../src/errors.js';

const TIGHT_LIMITS = {
  maxStorageBufferBindingSize: 1024,
  maxComputeWorkgroupsPerDimension: 2,
  maxStorageBuffersPerShaderStage: 6,
};

function checkLaunch({ bindings, grid, source }: WgslLaunch): void {
  const used: typeof TIGHT_LIMITS = {
    maxStorageBufferBindingSize: Math.max(
      ...bindings.filter(({ binding }) => binding > 0).map(({ byteLength }) => byteLength),
    ),
    maxComputeWorkgroupsPerDimension: Math.max(...grid),
    maxStorageBuffersPerShaderStage: source.match(/^@group.* var<storage/gm)?.length ?? 0,
  };
  for (const [name, most] of Object.entries(TIGHT_LIMITS)) {
    const value = used[name as keyof typeof used];
    if (value > most)
      throw new KernelError('limit', `A launch needs a ${name} of ${value}, where the limit is ${most}.`);
  }
}

/** The device would take launches past these limits, so they are refused here. */
export function withTightLimits(backend: WgslBackend): WgslBackend {
  const checked = (launches: readonly WgslLaunch[]) => {
    launches.forEach(checkLaunch);
    return launches;
  };
  return {
    kind: 'wgsl',
    adapter: backend.adapter,
    features: backend.features,
    limits: { ...backend.limits, ...TIGHT_LIMITS },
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
