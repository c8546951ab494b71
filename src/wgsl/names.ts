// A generated kernel's name spells its whole design: wgsl_TYPE_MRxNR_FORM, then whatever differs from the defaults.

import { UsageError } from '../errors.js';
import { ceilDiv } from '../integers.js';
import type { KernelTypes, Tile } from '../kernel/info.js';
import { isBlock } from '../tensor/element-type.js';
import { STRETCH } from './blocks.js';
import { SUBGROUP_MATRIX } from './device.js';
import { stagedBytes } from './k-loops/staged.js';
import { stepsPerShare, vectorGrid } from './k-loops/vector.js';
import type { Design, Form, FusedWgslKernel } from './kernel.js';
import { MOST_CELLS_EACH, MOST_INVOCATIONS, WORKGROUP_BYTES, workgroupBytesOf } from './kernel.js';

export const TYPES_BY_TAG: Readonly<Record<string, KernelTypes>> = {
  f32: { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' },
  f16: { a: 'f16', b: 'f16', acc: 'f32', c: 'f16' },
  bf16: { a: 'bf16', b: 'bf16', acc: 'f32', c: 'bf16' },
  i32: { a: 'i32', b: 'i32', acc: 'i32', c: 'i32' },
  i8: { a: 'i8', b: 'i8', acc: 'i32', c: 'i32' },
  q4_0: { a: 'f32', b: 'q4_0', acc: 'f32', c: 'f32' },
  q8_0: { a: 'f32', b: 'q8_0', acc: 'f32', c: 'f32' },
  q4_k: { a: 'f32', b: 'q4_k', acc: 'f32', c: 'f32' },
  q6_k: { a: 'f32', b: 'q6_k', acc: 'f32', c: 'f32' },
  nbits: { a: 'f32', b: 'nbits', acc: 'f32', c: 'f32' },
};

const FLAGS = ['double', 'native', 'roomy'] as const;
const COUNT = '([1-9]\\d{0,4})';
const NAME = new RegExp(
  `^wgsl_(${Object.keys(TYPES_BY_TAG).join('|')})_${COUNT}x${COUNT}_(register|staged|vector|subgroup|matrix)` +
    `(?:_k${COUNT})?(?:_each${COUNT}x${COUNT})?${FLAGS.map((flag) => `(_${flag})?`).join('')}(?:_split${COUNT})?$`,
);

const MOST_SPLITS = 64;

const MOST_FEW_ROWS = 16;

const sharesK = (form: Form) => form === 'vector' || form === 'subgroup';

function defaultsOf(types: KernelTypes, form: Form, { mr, nr }: Pick<Tile, 'mr' | 'nr'>) {
  if (form === 'subgroup') return { kr: 64 * stepsPerShare({ types }), rows: 1, cols: nr };
  if (form === 'vector') {
    // Eight columns of blocks share each load of A, which is 32 steps long.
    const [cols, most] = mr > 1 ? [mr > 8 ? 4 : 8, 32] : isBlock(types.b) ? [8, 32] : [4, 64];
    const shares = Math.min(most, Math.floor(MOST_INVOCATIONS / ceilDiv(nr, cols)));
    return { kr: shares * stepsPerShare({ types }), rows: 1, cols };
  }
  const lanes = mr + nr;
  const matrixSteps = isBlock(types.b) ? STRETCH : (lanes > 192 ? 16 : 32) * (types.a === 'i8' ? 2 : 1);
  if (form === 'matrix') return { kr: matrixSteps, rows: 16, cols: 8 };
  const staged = types.a === 'i8' || lanes <= 96 ? 32 : lanes <= 240 ? 16 : 8;
  return { kr: form === 'register' ? 4 : staged, rows: mr * nr > 4096 ? 8 : 4, cols: nr > 64 ? 8 : 4 };
}

export function nameOf({ types, tile, design }: Pick<FusedWgslKernel, 'types' | 'tile' | 'design'>): string {
  const defaults = defaultsOf(types, design.form, tile);
  const parts = [
    `wgsl_${types.b}_${tile.mr}x${tile.nr}_${design.form}`,
    tile.kr !== defaults.kr && `k${tile.kr}`,
    (design.rows !== defaults.rows || design.cols !== defaults.cols) && `each${design.rows}x${design.cols}`,
    ...FLAGS.filter((flag) => design[flag]),
    design.split > 1 && `split${design.split}`,
  ];
  return parts.filter(Boolean).join('_');
}

const isPowerOfTwo = (value: number) => (value & (value - 1)) === 0;

function fewRowRules(kernel: FusedWgslKernel): [boolean, string][] {
  const { tile, design } = kernel;
  const { shares, width } = vectorGrid(kernel);
  return [
    design.form === 'vector'
      ? [tile.mr <= MOST_FEW_ROWS, `its tile has at most ${MOST_FEW_ROWS} rows`]
      : [tile.mr === 1, 'its tile must have one row'],
    [tile.mr * design.cols <= MOST_CELLS_EACH, `each invocation holds at most ${MOST_CELLS_EACH} cells`],
    [Number.isInteger(shares), `its k block must be a multiple of ${stepsPerShare(kernel) * design.rows}`],
    [shares * 4 >= design.cols, 'its k block is too short for so many columns'],
    [shares * width <= MOST_INVOCATIONS, `it needs over ${MOST_INVOCATIONS} invocations`],
    [shares * width * design.cols * 4 <= WORKGROUP_BYTES, `it needs over ${WORKGROUP_BYTES} bytes of workgroup memory`],
    [design.form === 'vector' || width === 1, 'each invocation must hold the whole tile'],
  ];
}

function tileRules(kernel: FusedWgslKernel): [boolean, string][] {
  const { tile, design, types } = kernel;
  const invocations = ceilDiv(tile.mr, design.rows) * ceilDiv(tile.nr, design.cols);
  const bytes = stagedBytes(design.form === 'matrix' ? { ...kernel, design: { ...design, native: true } } : kernel);
  const fitsFragments = [tile.mr, tile.nr, tile.kr, design.rows, design.cols].every(isPowerOfTwo) && tile.kr >= 16;
  return [
    [design.rows % 4 === 0 && tile.kr % 4 === 0, "its k block and each invocation's rows must be multiples of 4"],
    [invocations <= MOST_INVOCATIONS, `it needs over ${MOST_INVOCATIONS} invocations`],
    [design.form === 'register' ? tile.kr === 4 : bytes <= workgroupBytesOf(kernel), 'its k block is too long'],
    [
      design.form !== 'matrix' || ['f16', 'i8'].includes(types.b) || isBlock(types.b),
      'subgroup matrices take f16, i8 or blocks',
    ],
    [!kernel.precision || tile.kr === STRETCH, `its k block must be ${STRETCH}`],
    [design.form !== 'matrix' || fitsFragments, 'its sizes must be powers of two, and its k block 16 or more'],
  ];
}

/** Why the design cannot be built within its limits, if it cannot. */
function flawOf(kernel: FusedWgslKernel): string | undefined {
  const { design, types } = kernel;
  const rules: [boolean, string][] = [
    [design.cols % 4 === 0, "each invocation's columns must be a multiple of 4"],
    [design.rows * design.cols <= MOST_CELLS_EACH, `each invocation holds at most ${MOST_CELLS_EACH} cells`],
    [design.split <= MOST_SPLITS, `k is split at most ${MOST_SPLITS} ways`],
    [!design.native || (types.a === 'f16' && design.form === 'staged'), 'only a staged f16 kernel is native'],
    [!design.double || design.form === 'staged', 'only a staged kernel is double'],
    [!design.roomy || design.form === 'matrix', 'only a matrix kernel is roomy'],
    ...(sharesK(design.form) ? fewRowRules(kernel) : tileRules(kernel)),
  ];
  return rules.find(([holds]) => !holds)?.[1];
}

function featuresOf({ form, native }: Design, types: KernelTypes): string[] {
  if (form === 'matrix') return [...(types.a === 'i8' ? [] : ['shader-f16']), 'subgroups', SUBGROUP_MATRIX];
  if (form === 'subgroup') return ['subgroups'];
  return native ? ['shader-f16'] : [];
}

export function kernelNamed(name: string): FusedWgslKernel {
  const match = NAME.exec(name);
  if (!match) throw new UsageError(`There is no WGSL kernel named "${name}". A name looks like wgsl_f32_64x64_staged.`);
  const [, tag, mr, nr, word, kr, rows, cols, ...rest] = match;
  const form = word as Form;
  const types = TYPES_BY_TAG[tag];
  const defaults = defaultsOf(types, form, { mr: Number(mr), nr: Number(nr) });
  const design: Design = {
    form,
    rows: Number(rows ?? defaults.rows),
    cols: Number(cols ?? defaults.cols),
    split: Number(rest.at(-1) ?? 1),
    ...Object.fromEntries(FLAGS.filter((_, index) => rest[index]).map((flag) => [flag, true])),
  };
  const tile = { mr: Number(mr), nr: Number(nr), kr: Number(kr ?? defaults.kr) };
  const features = featuresOf(design, types);
  const kernel: FusedWgslKernel = { name, abi: 'fused', backend: 'wgsl', tile, types, features, design };
  if (form === 'matrix' && isBlock(types.b)) kernel.precision = { a: 'f16', b: 'f16' };
  const flaw = flawOf(kernel);
  if (flaw) throw new UsageError(`${name} cannot be built: ${flaw}.`);
  return kernel;
}

/** The valid names one step away, for a search. */
export function neighbours(name: string): string[] {
  if (!NAME.test(name)) return [];
  const kernel = kernelNamed(name);
  const { tile, design } = kernel;
  const resized = [0.5, 2].flatMap((by) => [
    { tile: { ...tile, mr: tile.mr * by } },
    { tile: { ...tile, nr: tile.nr * by } },
    { tile: { ...tile, kr: tile.kr * by } },
    { design: { ...design, rows: design.rows * by } },
    { design: { ...design, cols: design.cols * by } },
    { design: { ...design, split: design.split * by } },
    { tile: { ...tile, nr: tile.nr * by }, design: { ...design, cols: design.cols * by } },
    { tile: { ...tile, mr: tile.mr * by }, design: { ...design, rows: design.rows * by } },
  ]);
  const changes = [...resized, { design: { ...design, double: !design.double } }];
  const candidates = changes.map((change) => ({ ...kernel, ...change }));
  const whole = ({ tile, design }: FusedWgslKernel) =>
    [...Object.values(tile), design.rows, design.cols, design.split].every(Number.isInteger);
  return [...new Set(candidates.filter((candidate) => whole(candidate) && !flawOf(candidate)).map(nameOf))];
}
