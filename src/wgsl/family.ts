// The fused WGSL kernels, as the rest of the library sees them.

import { bufferOf, type Plan, planOf, runOnce, type WgslBackend } from '../backend.js';
import { KernelError, UsageError } from '../errors.js';
import { roundUp } from '../integers.js';
import type { FusedFamily } from '../kernel/family.js';
import { isPacked, type Op, type PackedMatrix } from '../kernel/ops/program.js';
import { type OperandRole, operandsOf } from '../kernel/ops/table.js';
import { allowsRounding } from '../kernel/precision.js';
import { tunedKernel } from '../kernel/tuning.js';
import { blockLengthOf, bytesFor, type ElementType, isBlock } from '../tensor/element-type.js';
import type { TensorView } from '../tensor/tensor.js';
import { defaultKernel, runsOn } from './choose.js';
import { type FusedWgslKernel, locateError } from './kernel.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Lowering } from './lower/lowering.js';
import { type Matrix, type MatrixOp, normalized, PADDING, transposed } from './lower/matrix.js';
import { kernelNamed } from './names.js';
import { SHIPPED } from './shipped.js';

const packedMatrices = new WeakMap<PackedMatrix, Matrix>();
const loaded = new Map(SHIPPED.map((kernel) => [kernel.name, kernel]));

function load(name: string): FusedWgslKernel {
  const kernel = loaded.get(name) ?? kernelNamed(name);
  loaded.set(name, kernel);
  return kernel;
}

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

/** The backend's compile errors are in terms of a generated source. This finds which, and points into the kernel. */
function withLocatedErrors(backend: WgslBackend, kernel: FusedWgslKernel, plan: Plan, { launches }: Lowering): Plan {
  const locate = async (error: unknown): Promise<never> => {
    if (!(error instanceof KernelError) || error.kind !== 'compile') throw error;
    for (const launch of launches) {
      await backend.prepare([launch]).catch((cause) => {
        throw cause instanceof KernelError ? locateError(kernel, launch.source, cause) : cause;
      });
    }
    throw error;
  };
  return {
    prepare: () => plan.prepare().catch(locate),
    run: () => plan.run().catch(locate),
    time: (repeats) => plan.time(repeats).catch(locate),
    dispose: plan.dispose,
  };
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

const PRINTING_LIMITS = { ...DEFAULT_LIMITS, minStorageBufferOffsetAlignment: 256 };

/** The sources for a plain product of aligned, row-major operands. */
function print(kernel: FusedWgslKernel): string {
  const allocate = (byteLength: number) => bufferOf({ byteLength });
  const size = Math.max(32, blockLengthOf(kernel.types.b));
  const square = (type: ElementType): Matrix => {
    const buffer = allocate(bytesFor(type, size * size));
    return { buffer, byteOffset: 0, type, rows: size, cols: size, rowStride: size, colStride: 1 };
  };
  const { a, b, c } = kernel.types;
  const ops: MatrixOp[] = [
    { op: 'matmul', a: square(a), b: isBlock(b) ? square(b) : transposed(square(b)) },
    { op: 'store', c: square(c) },
  ];
  const lowering = new Lowering({ allocate, write() {}, limits: PRINTING_LIMITS });
  lowering.add(kernel, { m: size, n: size, ops });
  return lowering.launches.map(({ source }) => source).join('\n');
}

export const wgslFamily: FusedFamily<WgslBackend, FusedWgslKernel> = {
  shipped: SHIPPED,
  load: async (name) => load(name),

  async choose(backend, shape, types, layouts, precision = {}) {
    const tuned = await tunedKernel(wgslFamily, backend, shape, types);
    return tuned && runsOn(backend, tuned) && allowsRounding(precision, tuned.precision)
      ? tuned
      : load(defaultKernel(backend, shape, types, layouts, precision));
  },

  async lower(backend, kernel, programs) {
    const { plan, lowering } = planFrom(backend, (lowering) => {
      for (const { m, n, ops } of programs) lowering.add(kernel, { m, n, ops: ops.map(matrixOp) });
    });
    return withLocatedErrors(backend, kernel, plan, lowering);
  },

  async pack(backend, kernel, b) {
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
  },

  boundaries: ({ tile, design }) => ({ m: [], n: [], k: design.split > 1 ? [tile.kr * design.split] : [] }),
  print,
};
