// Cuts an op list into passes that one launch can run, and a pass into pieces whose operands fit their bindings.

import { KernelError } from '../../errors.js';
import { ceilDiv, leastCommonMultiple, range, roundUp } from '../../integers.js';
import { type OperandRole, throughLastStore } from '../../kernel/ops/table.js';
import { blockLengthOf } from '../../tensor/element-type.js';
import type { Matrix, MatrixOp, Pass } from './matrix.js';
import { bindingRange, isSameMatrix, mapMatrices, matricesOf, sliced } from './matrix.js';

export type Limits = Readonly<Record<string, number>>;

/** Keeps a shader small enough to compile quickly. */
const MOST_OPS = 32;

/** A, B, the shared binding of row and column operands, and the accumulators carried between passes. */
const RESERVED_BINDINGS = 4;

/** Elements. It keeps wide loads aligned in every piece of a cut. */
const PIECE_ALIGNMENT = 32;

export const isVector = (role: OperandRole): boolean => role === 'row' || role === 'col';

export const outputsOf = (ops: readonly MatrixOp[]): Matrix[] => ops.flatMap((op) => (op.op === 'store' ? [op.c] : []));

/** An m×n operand that is exactly one of the outputs is read through that output's binding. */
export const isInPlace = (matrix: Matrix, role: OperandRole, outputs: readonly Matrix[]): boolean =>
  (role === 'matrix' || role === 'output') && outputs.some((output) => isSameMatrix(output, matrix));

function joins(ops: readonly MatrixOp[], op: MatrixOp, limits: Limits): boolean {
  if (ops.length >= MOST_OPS || (op.op === 'matmul' && ops.some((other) => other.op === 'matmul'))) return false;
  const outputs = outputsOf(ops);
  const clashes = matricesOf(op).some(
    ({ matrix, role }) => !isInPlace(matrix, role, outputs) && outputs.some(({ buffer }) => buffer === matrix.buffer),
  );
  const tiles = [...ops, op].flatMap(matricesOf).filter(({ role }) => role === 'matrix' || role === 'output');
  return !clashes && tiles.length <= Math.max(limits.maxStorageBuffersPerShaderStage - RESERVED_BINDINGS, 1);
}

/** Each pass has one matmul at most. The accumulators go from one to the next through `carry`. */
export function cutIntoPasses({ m, n, ops }: Pass, limits: Limits, carry: () => Matrix): Pass[] {
  const lists: MatrixOp[][] = [];
  for (const op of throughLastStore(ops)) {
    const last = lists.at(-1);
    if (last && joins(last, op, limits)) last.push(op);
    else lists.push([op]);
  }
  // A list that starts by replacing the accumulators takes nothing from the one before.
  const continues = lists.map(([{ op }], index) => index > 0 && op !== 'clear' && op !== 'load-tile');
  if (continues.includes(true)) {
    const carried = carry();
    for (const [index, list] of lists.entries()) {
      if (continues[index]) list.unshift({ op: 'load-tile', tile: carried });
      if (continues[index + 1]) list.push({ op: 'store', c: carried });
    }
  }
  return lists.filter((list) => outputsOf(list).length > 0).map((list) => ({ m, n, ops: list }));
}

type ProductAxis = 'm' | 'n' | 'k';

const AXES: Partial<Record<OperandRole, [ProductAxis?, ProductAxis?]>> = {
  left: ['m', 'k'],
  right: ['n', 'k'],
  row: ['m', undefined],
  col: [undefined, 'n'],
  matrix: ['m', 'n'],
  output: ['m', 'n'],
};

function sliceOps(ops: readonly MatrixOp[], axis: ProductAxis, start: number, length: number): MatrixOp[] {
  return mapMatrices(ops, (matrix, role) => {
    const index = AXES[role]?.indexOf(axis) ?? -1;
    return index < 0 ? matrix : sliced(matrix, index === 0 ? 'rows' : 'cols', start, length);
  });
}

export interface Cut {
  axis: ProductAxis;
  length: number;
  parts: number;
}

/** Room in the shared binding for a row or column operand. */
export const pooledBytes = ({ rows, cols }: Matrix): number => roundUp(rows * cols * 4, 16);

/** How to divide a pass with an operand that is too large for a binding. `pooled` operands share one. */
export function cutNeeded(pass: Pass, pooled: readonly Matrix[], limits: Limits): Cut | undefined {
  const { m, n, ops } = pass;
  const most = limits.maxStorageBufferBindingSize;
  for (const { matrix, role } of ops.flatMap(matricesOf)) {
    const { byteLength } = bindingRange(matrix, limits.minStorageBufferOffsetAlignment);
    if (byteLength <= most) continue;
    const { rows, cols, rowStride, colStride } = matrix;
    const colsDivide = cols > leastPiece(pass, AXES[role]?.[1] ?? 'm');
    const byRows = !colsDivide || (rows - 1) * rowStride >= (cols - 1) * colStride;
    const axis = AXES[role]?.[byRows ? 0 : 1];
    return checked(pass, { axis: axis ?? 'm', length: byRows ? rows : cols, parts: ceilDiv(byteLength, most) }, most);
  }
  const poolBytes = pooled.reduce((sum, matrix) => sum + pooledBytes(matrix), 0);
  return poolBytes > most
    ? checked(pass, { axis: m > n ? 'm' : 'n', length: Math.max(m, n), parts: 2 }, most)
    : undefined;
}

/** A block of B is never cut apart, even for the sake of A. */
function leastPiece({ ops }: Pass, axis: Cut['axis']): number {
  const blocks = axis === 'k' ? ops.flatMap(matricesOf).map(({ matrix }) => blockLengthOf(matrix.type)) : [];
  return blocks.reduce(leastCommonMultiple, 1);
}

function checked(pass: Pass, cut: Cut, most: number): Cut {
  if (cut.length <= leastPiece(pass, cut.axis))
    throw new KernelError('limit', `A binding of ${most} bytes is too small for any part of the product.`);
  return cut;
}

/** A cut along m or n gives several op lists, and one along k gives one with several matmuls. */
export function applyCut(pass: Pass, cut: Cut): Pass[] {
  const { axis, length, parts } = cut;
  const least = leastPiece(pass, axis);
  // Pieces start at multiples of this where they can.
  const unit = leastCommonMultiple(least, PIECE_ALIGNMENT);
  const step = roundUp(ceilDiv(length, parts), length > unit ? unit : least);
  const pieces = range(ceilDiv(length, step)).map((i) => ({
    start: i * step,
    size: Math.min(step, length - i * step),
  }));
  if (axis !== 'k') {
    return pieces.map(({ start, size }) => ({ ...pass, [axis]: size, ops: sliceOps(pass.ops, axis, start, size) }));
  }
  const divide = (op: MatrixOp) => pieces.flatMap(({ start, size }) => sliceOps([op], 'k', start, size));
  return [{ ...pass, ops: pass.ops.flatMap((op) => (op.op === 'matmul' ? divide(op) : [op])) }];
}
