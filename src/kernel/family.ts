// What each backend's fused kernels offer to the rest of the library.

import type { Backend, Plan } from '../backend.js';
import type { Layout, TensorView } from '../tensor/tensor.js';
import type { KernelInfo, KernelTypes, Precision, Shape } from './info.js';
import type { PackedMatrix, Program } from './ops/program.js';

/** src/fused/run-ops.ts checks first that a packed B belongs to the backend and the kernel. */
export interface FusedFamily<B extends Backend, K extends KernelInfo> {
  /** Reading this loads no compiler and no driver. */
  readonly shipped: readonly (KernelInfo & { abi: 'fused' })[];
  load(name: string): Promise<K>;
  /** A good kernel for the product on this engine or adapter, and for the layouts of operands that are not packed. */
  choose(
    backend: B,
    shape: Shape,
    types: KernelTypes,
    layouts?: { a?: Layout; b?: Layout },
    precision?: Precision,
  ): Promise<K>;
  /** Validated programs, to run in order. Their scalars and addresses are fixed in the plan; tensor contents are not. */
  lower(backend: B, kernel: K, programs: readonly Program[]): Promise<Plan>;
  pack(backend: B, kernel: K, b: TensorView): Promise<PackedMatrix>;
  /** The sizes along each axis at which the lowering starts another block or changes its method. */
  boundaries(kernel: K): Record<keyof Shape, number[]>;
  /** The generated source, for a person to read. */
  print(kernel: K): string;
}
