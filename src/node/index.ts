// The library in Node: WGSL runs through Dawn, and kernels load from their manifests.

import { UsageError } from '../errors.js';
import { backendFactory } from '../fused/create-backend.js';
import type { LibraryKernel } from '../kernel/info.js';
import { withTuning } from './tuning.js';
import { createWasmBackend } from './wasm-backend.js';

export * from '../index.js';

export const createBackend = backendFactory(
  (options) => withTuning(createWasmBackend(options)),
  async (needs) => withTuning(await (await import('./dawn.js')).openWgslBackend(needs)),
);

/** Compiles the kernel that a manifest describes. The result survives a structured clone. */
export async function loadKernel(manifest: string): Promise<LibraryKernel> {
  const kernel = await (await import('./load-kernel.js')).loadKernel(manifest);
  if (kernel.abi !== 'host') return kernel;
  throw new UsageError(`${manifest} is a host kernel, which has nothing to compile. Give its path to assertKernel.`);
}
