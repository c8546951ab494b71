// Every operand of a pass as a matrix in a buffer, and the arithmetic of its extent.

import type { DeviceBuffer } from '../../backend.js';
import { roundDown, roundUp } from '../../integers.js';
import { type OperandRole, type OpOf, operandsOf } from '../../kernel/ops/table.js';
import { bytesFor, type ElementType, isBlock } from '../../tensor/element-type.js';

/**
 * A row operand has one column and a column operand one row. B is held transposed, n×k, so that it reads like A.
 * An axis of length 1 has stride 0.
 */
export interface Matrix {
  buffer: DeviceBuffer;
  byteOffset: number;
  type: ElementType;
  rows: number;
  cols: number;
  rowStride: number;
  colStride: number;
  /** Its axis of stride 1 goes on with zeros to a multiple of PADDING. */
  padded?: boolean;
}

export type MatrixOp = OpOf<Matrix>;

/** Ops for an m×n output. */
export interface Pass {
  m: number;
  n: number;
  ops: readonly MatrixOp[];
}

/** The most elements in one wide load. */
export const PADDING = 16;

export function normalized(matrix: Matrix): Matrix {
  if (matrix.padded) return matrix;
  const { rows, cols, rowStride, colStride } = matrix;
  return { ...matrix, rowStride: rows > 1 ? rowStride : 0, colStride: cols > 1 ? colStride : 0 };
}

export function transposed(matrix: Matrix): Matrix {
  return { ...matrix, rows: matrix.cols, cols: matrix.rows, rowStride: matrix.colStride, colStride: matrix.rowStride };
}

/** The lengths that may be loaded. */
export function loadedLengths({ rows, cols, rowStride, colStride, padded }: Matrix): [number, number] {
  const loaded = (length: number, stride: number) => (padded && stride === 1 ? roundUp(length, PADDING) : length);
  return [loaded(rows, rowStride), loaded(cols, colStride)];
}

/** The bytes from its first element to the end of its last. */
export function spanOf(matrix: Matrix): number {
  const [rows, cols] = loadedLengths(matrix);
  if (rows === 0 || cols === 0) return 0;
  return bytesFor(matrix.type, 1 + (rows - 1) * matrix.rowStride + (cols - 1) * matrix.colStride);
}

/** The least range of whole words that holds the matrix and starts at a multiple of `alignment`. */
export function bindingRange(matrix: Matrix, alignment: number): { byteOffset: number; byteLength: number } {
  const byteOffset = roundDown(matrix.byteOffset, alignment);
  return { byteOffset, byteLength: roundUp(matrix.byteOffset + spanOf(matrix), 4) - byteOffset };
}

export function sliced(matrix: Matrix, axis: 'rows' | 'cols', start: number, length: number): Matrix {
  const stride = axis === 'rows' ? matrix.rowStride : matrix.colStride;
  const endsOnRun = length % PADDING === 0 || start + length === matrix[axis];
  const padded = matrix.padded && (stride !== 1 || (start % PADDING === 0 && endsOnRun));
  const byteOffset = matrix.byteOffset + bytesFor(matrix.type, start * stride);
  return normalized({ ...matrix, [axis]: length, byteOffset, padded });
}

export const isSameMatrix = (left: Matrix, right: Matrix): boolean =>
  (['buffer', 'byteOffset', 'type', 'rows', 'cols', 'rowStride', 'colStride'] as const).every(
    (key) => left[key] === right[key],
  );

/** The same bytes as integers, which a copy moves unchanged. A block type becomes its 16-bit halves. */
export function asBits(matrix: Matrix): Matrix {
  const { type, cols, rowStride } = matrix;
  if (!isBlock(type))
    return { ...matrix, type: ({ 1: 'i8', 2: 'i16', 4: 'i32' } as const)[bytesFor(type, 1) as 1 | 2 | 4] };
  const halves = (elements: number) => bytesFor(type, elements) / 2;
  return { ...matrix, type: 'i16', cols: halves(cols), rowStride: halves(rowStride) };
}

export function matricesOf(op: MatrixOp): { field: string; role: OperandRole; matrix: Matrix }[] {
  return operandsOf(op).flatMap(({ field, role, value }) =>
    typeof value === 'number' ? [] : [{ field, role, matrix: value }],
  );
}

export function mapMatrices(ops: readonly MatrixOp[], change: (matrix: Matrix, role: OperandRole) => Matrix) {
  return ops.map((op): MatrixOp => {
    const changed = matricesOf(op).map(({ field, role, matrix }) => [field, change(matrix, role)]);
    return { ...op, ...Object.fromEntries(changed) };
  });
}
