// The library in Node: WGSL runs through Dawn, and kernels load from their manifests.

import { backendFactory } from '../fused/create-backend.js';
import type { KernelInfo } from '../kernel/info.js';
import { withTuning } from './tuning.js';
import { createWasmBackend } from './wasm-backend.js';

export * from '../index.js';

export const createBackend = backendFactory(
  (options) => withTuning(createWasmBackend(options)),
  async (needs) => withTuning(await (await import('./dawn.js')).openWgslBackend(needs)),
);

/** Compiles the kernel that a manifest describes. The result survives a structured clone. */
export const loadKernel = async (manifest: string): Promise<KernelInfo> =>
  (await import('./load-kernel.js')).loadKernel(manifest);
