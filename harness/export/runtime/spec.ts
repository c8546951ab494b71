// All that an exported module knows of its kernel. It is written into the module as JSON.

import type { KernelInfo } from '../../../src/kernel/info.js';
import type { OperandRole, OpOf } from '../../../src/kernel/ops/table.js';
import type { ElementType } from '../../../src/tensor/element-type.js';

export interface ExportedOperand {
  role: OperandRole;
  type: ElementType;
  /** The class of typed array that holds it. */
  array: string;
  /** A scalar that must be a whole number: the least and the greatest. */
  whole?: readonly [number, number];
}

export interface ExportSpec<Kernel extends KernelInfo = KernelInfo> {
  name: string;
  /** Without its module, and with no path of the machine that exported it. */
  kernel: Kernel;
  /** `a`, `b`, `c`, and those that the epilogue names. */
  operands: Readonly<Record<string, ExportedOperand>>;
  /** A string in place of an operand is a name in `operands`. */
  epilogue: readonly OpOf<string | number, string | number>[];
  /** wasm: it uses the relaxed dot product. */
  relaxedDot?: boolean;
}
