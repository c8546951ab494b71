// The harness in Node: the checks of `tilecheck test` as library calls.

export type { FunctionKernel } from '../direct/function-subject.js';
export type { Packers } from '../direct/operands.js';
export * from '../index.js';
export {
  assertKernel,
  checkKernels,
  type KernelSource,
  type Kernels,
  type LibraryOptions,
  testKernels,
} from './library.js';
