// Makes plans of programs, and packs B, for a kernel that has been chosen.

import { type Plan, planOf, runOnce, type WgslBackend } from '../../backend.js';
import { UsageError } from '../../errors.js';
import { roundUp } from '../../integers.js';
import { isPacked, type Op, type PackedMatrix, type Program } from '../../kernel/ops/program.js';
import { type OperandRole, operandsOf } from '../../kernel/ops/table.js';
import { bytesFor, isBlock } from '../../tensor/element-type.js';
import type { TensorView } from '../../tensor/tensor.js';
import type { FusedWgslKernel } from '../kernel.js';
import { Lowering } from './lowering.js';
import { type Matrix, type MatrixOp, normalized, PADDING, transposed } from './matrix.js';

const packedMatrices = new WeakMap<PackedMatrix, Matrix>();

function matrixOf(operand: TensorView | PackedMatrix, role: OperandRole): Matrix {
  if (isPacked(operand)) {
    const packed = packedMatrices.get(operand);
    if (!packed) throw new UsageError(`B was packed for ${operand.packedFor}, which is no WGSL kernel.`);
    if (packed.buffer.disposed) throw new UsageError('The packed B was used after dispose().');
    return packed;
  }
  const { buffer, byteOffset, descriptor } = operand;
  const [rows, cols = 1] = descriptor.lengths;
  const [rowStride, colStride = 0] = descriptor.strides;
  const matrix = normalized({ buffer, byteOffset, type: descriptor.type, rows, cols, rowStride, colStride });
  return role === 'right' || role === 'col' ? transposed(matrix) : matrix;
}

function matrixOp(op: Op): MatrixOp {
  const operands = operandsOf(op).map(({ field, role, value }) => [
    field,
    typeof value === 'number' ? value : matrixOf(value, role),
  ]);
  return { ...op, ...Object.fromEntries(operands) };
}

/** Frees the temporary buffers if `build` throws. */
function planFrom(backend: WgslBackend, build: (lowering: Lowering) => void): { plan: Plan; lowering: Lowering } {
  const lowering = new Lowering(backend);
  const plan = planOf(backend, lowering.launches, lowering.temporaries);
  try {
    build(lowering);
  } catch (error) {
    plan.dispose();
    throw error;
  }
  return { plan, lowering };
}

export function lowerWgsl(backend: WgslBackend, kernel: FusedWgslKernel, programs: readonly Program[]) {
  return planFrom(backend, (lowering) => {
    for (const { m, n, ops } of programs) lowering.add(kernel, { m, n, ops: ops.map(matrixOp) });
  });
}

/** An n×k side that is aligned for wide loads: along k for kernels that stream it, along n for those that stage it. */
function packedLayout(backend: WgslBackend, kernel: FusedWgslKernel, { type, rows, cols }: Matrix): Matrix {
  const { form } = kernel.design;
  // Matrix hardware cannot transpose bytes as it loads them.
  const alongSteps = isBlock(type) || kernel.tile.mr === 1 || form === 'vector' || (form === 'matrix' && type === 'i8');
  const [lines, length] = alongSteps ? [rows, roundUp(cols, PADDING)] : [cols, roundUp(rows, PADDING)];
  const buffer = backend.allocate(roundUp(bytesFor(type, lines * length), 4));
  const [rowStride, colStride] = alongSteps ? [length, 1] : [1, length];
  return { buffer, byteOffset: 0, type, rows, cols, rowStride, colStride, padded: true };
}

export async function packWgsl(backend: WgslBackend, kernel: FusedWgslKernel, b: TensorView): Promise<PackedMatrix> {
  const from = matrixOf(b, 'right');
  const to = packedLayout(backend, kernel, from);
  try {
    await runOnce(planFrom(backend, (lowering) => lowering.copy(from, to)).plan);
  } catch (error) {
    to.buffer.dispose();
    throw error;
  }
  const { type, cols: k, rows: n, buffer } = to;
  const packed = { packedFor: kernel.name, type, k, n, dispose: () => buffer.dispose() };
  packedMatrices.set(packed, to);
  return packed;
}
