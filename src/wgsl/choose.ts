// The default kernel for a product on an adapter.

import type { WgslBackend } from '../backend.js';
import { UsageError } from '../errors.js';
import { ceilDiv, roundUp } from '../integers.js';
import type { KernelTypes, Precision, Shape } from '../kernel/info.js';
import { allowsRounding } from '../kernel/precision.js';
import { sameTypes } from '../kernel/tuning.js';
import { type BlockType, isBlock } from '../tensor/element-type.js';
import type { Layout } from '../tensor/tensor.js';
import { divideTile } from './k-loops/matrix.js';
import type { FusedWgslKernel } from './kernel.js';
import { ROOMY_BYTES } from './limits.js';
import { kernelNamed, TYPES_BY_TAG } from './names.js';

/** Tiles, and the flops a microsecond that each reaches on one of a Hopper's multiprocessors when that is kept full. */
type Rates = Readonly<Record<string, Speed>>;

/** Tiles that hold many registers run only a few `together`, and the last wave of them may be part empty. */
type Speed = number | { rate: number; together: number };

const STAGED: Rates = { '32x64_staged': 220e3, '32x128_staged': 290e3, '64x128_staged': 335e3 };

const MATRIX: Readonly<Record<string, Rates>> = {
  f16: {
    '64x64_matrix_each4x8': { rate: 1360e3, together: 5 },
    '64x128_matrix': { rate: 1440e3, together: 3 },
    '128x128_matrix_each8x8': { rate: 1460e3, together: 2 },
    '128x128_matrix_k32_roomy': { rate: 1780e3, together: 2 },
  },
  i8: {
    '64x64_matrix_each4x8': { rate: 2120e3, together: 3 },
    '64x128_matrix_each8x8': { rate: 2500e3, together: 3 },
    '128x128_matrix_each8x8': { rate: 2440e3, together: 2 },
    '128x128_matrix_k64_roomy': { rate: 2980e3, together: 2 },
  },
  blocks: {
    '32x128_matrix_each4x8': 340e3,
    '64x64_matrix_each4x8': { rate: 860e3, together: 4 },
    '128x64_matrix': { rate: 1220e3, together: 3 },
    '128x128_matrix_roomy': { rate: 1300e3, together: 2 },
    '256x128_matrix_roomy': { rate: 1520e3, together: 1 },
  },
};

const FEW_ROWS_OF_BLOCKS: Rates = {
  '2x16_vector_each1x4': 90e3,
  '4x16_vector_k2048_each1x4': { rate: 121e3, together: 1 },
  '4x16_vector_each1x4': { rate: 140e3, together: 4 },
  '8x16_vector_each1x4': { rate: 148e3, together: 1 },
  '8x32_vector': { rate: 189e3, together: 2 },
  '16x32_vector_k512': 235e3,
};

/** Memory holds these back, so narrower elements are faster. */
const FEW_ROWS_OF_HALVES: Rates = {
  '2x8_vector_k512_each2x8': 47e3,
  '4x32_vector_k256_each2x8': 100e3,
  '8x32_vector_k256_each2x8': 185e3,
};

/** Its codes take twice the registers. */
const FEW_ROWS_OF_Q4_K: Rates = {
  '2x16_vector_each1x4': 75e3,
  '4x16_vector_k2048_each1x4': { rate: 111e3, together: 1 },
  '4x16_vector_each1x4': { rate: 108e3, together: 4 },
  '8x16_vector_each1x4': { rate: 139e3, together: 1 },
  '8x32_vector': { rate: 170e3, together: 2 },
  '16x32_vector_k512': 230e3,
};

const FEW_ROWS: Readonly<Record<string, Rates>> = {
  q4_k: FEW_ROWS_OF_Q4_K,
  blocks: FEW_ROWS_OF_BLOCKS,
  f16: FEW_ROWS_OF_HALVES,
  bf16: FEW_ROWS_OF_HALVES,
  f32: { '2x8_vector_k512_each2x8': 23e3, '4x8_vector_k512_each2x8': 47e3, '8x32_vector_k256_each2x8': 83e3 },
};

/** With subgroups. A narrow layer needs narrow tiles, or too few invocations would run to hide their loads. */
const ONE_LONG_ROW: Readonly<Record<BlockType, Record<'wide' | 'narrow', string>>> = {
  q4_0: { wide: '1x16_subgroup', narrow: '1x8_subgroup' },
  q8_0: { wide: '1x16_subgroup', narrow: '1x4_subgroup' },
  q4_k: { wide: '1x16_subgroup', narrow: '1x4_subgroup' },
  q6_k: { wide: '1x8_subgroup', narrow: '1x4_subgroup' },
  nbits: { wide: '1x8_subgroup', narrow: '1x4_subgroup' },
};

const WITHOUT_SUBGROUPS = { wide: '1x8_vector', narrow: '1x8_vector_k2048_each1x4' };

/** A layer is narrow below this many columns for each multiprocessor. */
const NARROW_COLUMNS = 48;

/** Past this many rows, such a kernel reads B too often to win. */
const MOST_FEW_ROWS = 48;

const SPLITS = [1, 2, 3, 4, 6, 8, 12, 16];

/** Microseconds for a further launch. */
const LAUNCH = 4;

/** WebGPU does not tell how many there are. Too low a guess only splits k less than it could. */
const multiprocessorsOf = ({ adapter }: WgslBackend) => (/\bg?h[128]00\b/i.test(adapter.description) ? 132 : 24);

export function runsOn(backend: WgslBackend, kernel: FusedWgslKernel): boolean {
  const hasFeatures = kernel.features.every((feature) => backend.features.has(feature));
  const hasRoom = !kernel.design.roomy || backend.limits.maxComputeWorkgroupStorageSize >= ROOMY_BYTES;
  return (
    hasFeatures && hasRoom && (kernel.design.form !== 'matrix' || divideTile(kernel, backend.adapter) !== undefined)
  );
}

/** A multiprocessor's time, per flop of a step. A job costs further steps to start and end, and an idle place half a job. */
function busyTime(jobs: number, steps: number, speed: Speed): number {
  if (typeof speed === 'number') return ((jobs + 0.5) * (steps + 32)) / speed;
  return (((jobs + roundUp(jobs, speed.together)) / 2) * (steps + 128)) / speed.rate;
}

/** Microseconds, by a model fitted to the model shapes on an H200: the busiest multiprocessor, then the slices' sum. */
function estimate({ m, n, k }: Shape, { tile }: FusedWgslKernel, split: number, speed: Speed, processors: number) {
  const steps = roundUp(Math.max(ceilDiv(k, split), 1), tile.kr);
  const slices = ceilDiv(k, steps);
  const jobsEach = ceilDiv(ceilDiv(m, tile.mr) * ceilDiv(n, tile.nr) * slices, processors);
  const product = busyTime(jobsEach, steps, speed) * 2 * tile.mr * tile.nr;
  return product + (split > 1 ? LAUNCH + (slices * m * n) / (5700 * processors) : 0);
}

function forManyRows(backend: WgslBackend, shape: Shape, tag: string, bAlongK: boolean, precision: Precision): string {
  if (backend.adapter.software) return tag === 'f32' ? 'wgsl_f32_32x32_register' : `wgsl_${tag}_32x64_staged`;
  const kind = isBlock(TYPES_BY_TAG[tag].b) ? 'blocks' : tag;
  const rates = {
    ...STAGED,
    ...MATRIX[kind],
    ...(bAlongK && shape.m <= MOST_FEW_ROWS && (FEW_ROWS[tag] ?? FEW_ROWS[kind])),
  };
  const candidates = Object.entries(rates).flatMap(([tile, speed]) => {
    const kernel = kernelNamed(`wgsl_${tag}_${tile}`);
    if (!runsOn(backend, kernel) || !allowsRounding(precision, kernel.precision)) return [];
    // A few-row kernel already shares k within a workgroup, so a split pays only while multiprocessors idle.
    // Blocks take so few turns of its loop that half of them must.
    const enoughTiles = multiprocessorsOf(backend) / (kind === 'blocks' ? 2 : 1);
    const isFull = kernel.design.form === 'vector' && ceilDiv(shape.n, kernel.tile.nr) >= enoughTiles;
    return (isFull ? [1] : SPLITS).map((split) => ({
      name: split > 1 ? `${kernel.name}_split${split}` : kernel.name,
      time: estimate(shape, kernel, split, speed, multiprocessorsOf(backend)) + (kernel.precision ? LAUNCH : 0),
    }));
  });
  return candidates.reduce((best, candidate) => (candidate.time < best.time ? candidate : best)).name;
}

function forOneRow(backend: WgslBackend, { n, k }: Shape, { b }: KernelTypes, bAlongK: boolean): string {
  const bySubgroup = bAlongK && backend.features.has('subgroups') && !backend.adapter.software;
  if (isBlock(b)) {
    if (k < 2048 || backend.adapter.software) return `wgsl_${b}_1x8_vector`;
    const tiles = bySubgroup ? ONE_LONG_ROW[b] : WITHOUT_SUBGROUPS;
    return `wgsl_${b}_${n < NARROW_COLUMNS * multiprocessorsOf(backend) ? tiles.narrow : tiles.wide}`;
  }
  if (bySubgroup) return `wgsl_${b}_1x4_subgroup`;
  // A wider tile reads longer runs of each row, once there are enough tiles to fill the GPU.
  return `wgsl_${b}_1x${n > 16384 ? 32 : 16}_vector`;
}

/** `layouts` without a `b` means that B will be packed. */
export function defaultKernel(
  backend: WgslBackend,
  shape: Shape,
  types: KernelTypes,
  layouts?: { b?: Layout },
  precision: Precision = {},
) {
  const known = TYPES_BY_TAG[types.b];
  if (!known || !sameTypes(known, types)) {
    const pairs = Object.values(TYPES_BY_TAG).map(({ a, b }) => `${a}·${b}`);
    const offer = `There are kernels for ${pairs.join(', ')}.`;
    throw new UsageError(`No WGSL kernel multiplies ${types.a} by ${types.b}. ${offer}`);
  }
  const bAlongK = isBlock(types.b) || (layouts !== undefined && (layouts.b?.strides[0] ?? 1) === 1);
  return shape.m === 1
    ? forOneRow(backend, shape, types, bAlongK)
    : forManyRows(backend, shape, types.b, bAlongK, precision);
}
