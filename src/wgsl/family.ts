// The fused WGSL kernels, as the rest of the library sees them.

import { bufferOf, type Plan, type WgslBackend } from '../backend.js';
import { KernelError } from '../errors.js';
import type { FusedFamily } from '../kernel/family.js';
import { allowsRounding } from '../kernel/precision.js';
import { tunedKernel } from '../kernel/tuning.js';
import { blockLengthOf, bytesFor, type ElementType, isBlock } from '../tensor/element-type.js';
import { defaultKernel, runsOn } from './choose.js';
import { type FusedWgslKernel, locateError } from './kernel.js';
import { DEFAULT_LIMITS } from './limits.js';
import { Lowering } from './lower/lowering.js';
import { type Matrix, type MatrixOp, transposed } from './lower/matrix.js';
import { lowerWgsl, packWgsl } from './lower/plan.js';
import { kernelNamed } from './names.js';
import { SHIPPED } from './shipped.js';

const loaded = new Map(SHIPPED.map((kernel) => [kernel.name, kernel]));

function load(name: string): FusedWgslKernel {
  const kernel = loaded.get(name) ?? kernelNamed(name);
  loaded.set(name, kernel);
  return kernel;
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
    const { plan, lowering } = lowerWgsl(backend, kernel, programs);
    return withLocatedErrors(backend, kernel, plan, lowering);
  },

  pack: packWgsl,
  boundaries: ({ tile, design }) => ({ m: [], n: [], k: design.split > 1 ? [tile.kr * design.split] : [] }),
  print,
};
