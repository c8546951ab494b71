// The harness in Node: the checks of `tilecheck test` as library calls.

export * from '../index.js';
export type { FunctionKernel } from '../subjects/direct/function-subject.js';
export type { Packers } from '../subjects/direct/operands.js';
export type { HostFunctionKernel } from './host-function.js';
export type { KernelSource, Kernels, LibraryOptions } from './library.js';
export { assertKernel, checkKernels, testKernels } from './library.js';
