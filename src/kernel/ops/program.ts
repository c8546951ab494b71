// An op list over device tensors: what a fused kernel runs.

import type { ElementType } from '../../tensor/element-type.js';
import type { TensorView } from '../../tensor/tensor.js';
import type { OpOf } from './table.js';

/** A k×n right side, laid out once for one kernel and reusable in any number of products. */
export interface PackedMatrix {
  readonly packedFor: string;
  readonly type: ElementType;
  readonly k: number;
  readonly n: number;
  dispose(): void;
}

export type Op = OpOf<TensorView, number, TensorView | PackedMatrix>;

/** Matrices have rank 2, and row and column operands rank 1, all with any strides. Each matmul has its own k. */
export interface Program {
  m: number;
  n: number;
  ops: readonly Op[];
}

export const isPacked = (b: TensorView | PackedMatrix): b is PackedMatrix => 'packedFor' in b;

/** The types that `store`, `add-unicast` and `load-tile` convert, for each type of accumulator. */
export const MATRIX_TYPES: Readonly<Partial<Record<ElementType, readonly ElementType[]>>> = {
  f64: ['f64', 'f32'],
  f32: ['f32', 'f16', 'bf16'],
  i32: ['i32', 'i16', 'i8', 'u8'],
};
