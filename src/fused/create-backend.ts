// `createBackend`, the same on every platform but for how it reaches threads and the GPU.

import type { Backend, BackendKind, WasmBackend, WgslBackend } from '../backend.js';
import { UsageError } from '../errors.js';
import type { WgslRequirements } from '../wgsl/device.js';

export interface BackendOptions {
  /** wasm: how many threads share a product. By default one. */
  threads?: number;
  /** wasm: `false` keeps to plain SIMD, whose results are the same on every processor. */
  relaxedSimd?: boolean;
  /** WGSL: features that the adapter must have. */
  features?: readonly string[];
  /** WGSL: limits above WebGPU's defaults. */
  limits?: Readonly<Record<string, number>>;
}

export interface CreateBackend {
  (kind: 'wasm', options?: BackendOptions): Promise<WasmBackend>;
  (kind: 'wgsl', options?: BackendOptions): Promise<WgslBackend>;
  (kind: BackendKind, options?: BackendOptions): Promise<Backend>;
}

export function backendFactory(
  wasm: (options: BackendOptions) => WasmBackend,
  wgsl: (requirements: WgslRequirements) => Promise<WgslBackend>,
): CreateBackend {
  return (async (kind: BackendKind, options: BackendOptions = {}) => {
    if (kind !== 'wasm' && kind !== 'wgsl') throw new UsageError(`The backends are 'wasm' and 'wgsl', not '${kind}'.`);
    return kind === 'wasm' ? wasm(options) : wgsl({ ...options, roomy: true });
  }) as CreateBackend;
}
