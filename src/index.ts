// The library, for a browser or a bundler. It imports nothing from Node.

import { backendFactory } from './fused/create-backend.js';
import { createWasmBackend } from './wasm/backend.js';
import { createWgslBackend } from './wgsl/backend.js';

export type { AdapterInfo, Backend, BackendKind, Plan, WasmBackend, WgslBackend } from './backend.js';
export { KernelError, UnavailableError, UsageError } from './errors.js';
export type { BackendOptions } from './fused/create-backend.js';
export { type KernelChoice, lowerProgram, type PackOptions, packB, runOps } from './fused/run-ops.js';
export { shippedKernels } from './fused/shipped.js';
export { arange, eye, fill } from './graph/device-kernels.js';
export * from './graph/index.js';
export type { KernelTypes, LibraryKernel as KernelInfo, Shape, Tile } from './kernel/info.js';
export type { Op, PackedMatrix, Program } from './kernel/ops/program.js';
export type { OpName, RoundingPolicy } from './kernel/ops/table.js';
export type { PrecisionOption } from './kernel/precision.js';
export * from './tensor/index.js';

export const createBackend = backendFactory(createWasmBackend, (needs) => createWgslBackend(navigator.gpu, needs));
