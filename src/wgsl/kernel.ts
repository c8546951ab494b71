// A fused WGSL kernel as plain data, and one made from a user's own k loop.

import { KernelError, type SourcePlace, UsageError } from '../errors.js';
import { range } from '../integers.js';
import type { KernelInfo, Tile } from '../kernel/info.js';
import { MATRIX_TYPES } from '../kernel/ops/program.js';
import { isBlock } from '../tensor/element-type.js';
import { lineStarts, placeIn } from '../text/code-frame.js';
import { reflectModule } from './language/reflect.js';
import { ROOMY_BYTES } from './limits.js';

export type Form = 'register' | 'staged' | 'vector' | 'subgroup' | 'matrix' | 'written' | 'slices';

export interface Design {
  form: Form;
  /** The cells that one invocation holds. With one row in the tile, `rows` is the loads that it keeps in flight. */
  rows: number;
  cols: number;
  /** Workgroups that share each tile's k. Their sums meet in a second launch. */
  split: number;
  /** Two blocks in workgroup memory, and so one barrier a turn. */
  double?: boolean;
  /** A and B are held in WGSL's own f16. */
  native?: boolean;
  /** It may take more workgroup memory than WebGPU's default. */
  roomy?: boolean;
}

export interface FusedWgslKernel extends KernelInfo {
  abi: 'fused';
  backend: 'wgsl';
  design: Design;
  /** A hand-written k loop. */
  written?: { file: string; text: string };
  /** The relative error of one operation, where it is above 2⁻²³. */
  roundoff?: number;
}

/** WebGPU's default limits on a workgroup. */
export const MOST_INVOCATIONS = 256;
export const WORKGROUP_BYTES = 16384;

export const workgroupBytesOf = ({ design }: FusedWgslKernel): number => (design.roomy ? ROOMY_BYTES : WORKGROUP_BYTES);

export const MOST_CELLS_EACH = 256;

/** The invocations along each axis: blocks of about 4×4 cells, in at most 16 by 16. */
export function defaultWorkgroup({ mr, nr }: Pick<Tile, 'mr' | 'nr'>): [number, number] {
  const along = (length: number) =>
    range(17).findLast((count) => count === 1 || (length % count === 0 && length / count >= 4)) as number;
  return [along(mr), along(nr)];
}

function checkTypes({ name, types }: KernelInfo): void {
  const plain = types.acc === 'f64' ? undefined : MATRIX_TYPES[types.acc];
  if (!plain) throw new UsageError(`${name}: a fused WGSL kernel accumulates in f32 or i32, not ${types.acc}.`);
  for (const operand of ['a', 'b', 'c'] as const) {
    const type = types[operand];
    if (plain.includes(type) || (operand === 'b' && types.acc === 'f32' && isBlock(type))) continue;
    throw new UsageError(`${name}: with ${types.acc} sums, "${operand}" may be ${plain.join(', ')}, but not ${type}.`);
  }
}

/** A source that does not parse has none: the compiler will say what is wrong with it. */
function featuresIn(text: string): string[] {
  try {
    return reflectModule(text).features;
  } catch (error) {
    if (error instanceof KernelError) return [];
    throw error;
  }
}

/** A kernel around the `k_loop` in `text`. `workgroup` is the invocations down and across the tile. */
export function fusedWgslKernel(input: {
  info: KernelInfo;
  file: string;
  text: string;
  workgroup?: readonly [number, number];
}): FusedWgslKernel {
  const { info, file, text } = input;
  const { mr, nr } = info.tile;
  const [height, width] = input.workgroup ?? defaultWorkgroup(info.tile);
  const where = info.origin?.manifest ?? info.name;
  checkTypes({ ...info, name: where });
  if (mr % height !== 0 || nr % width !== 0) {
    throw new UsageError(`${where}: a "workgroup" of [${height}, ${width}] does not divide the ${mr}×${nr} tile.`);
  }
  const design: Design = { form: 'written', rows: mr / height, cols: nr / width, split: 1 };
  if (design.rows * design.cols > MOST_CELLS_EACH) {
    throw new UsageError(
      `${where}: each invocation would hold ${design.rows}×${design.cols} cells, and the limit is ${MOST_CELLS_EACH}. Make the tile smaller or the "workgroup" larger.`,
    );
  }
  return { ...info, abi: 'fused', backend: 'wgsl', features: featuresIn(text), design, written: { file, text } };
}

/** The place in the kernel's own file of a line in one of its launches' sources, or else in the generated text. */
export function placeInKernel(kernel: FusedWgslKernel, source: string, line: number, column?: number): SourcePlace {
  const { written } = kernel;
  const own = written && source.startsWith(written.text) && line <= lineStarts(written.text).length;
  const { file, text } = own ? written : { file: `${kernel.name} (generated)`, text: source };
  return placeIn(file, text, line, column);
}

const K_LOOP_SIGNATURE = 'fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block';

/** A compile error of `source`, told in terms of the kernel's own file. */
export function locateError(kernel: FusedWgslKernel, source: string, error: KernelError): KernelError {
  const places = error.places.map(({ line, column }) => placeInKernel(kernel, source, line ?? 1, column));
  const file = kernel.written?.file;
  if (!file) return new KernelError(error.kind, error.message, places);
  const own = places.filter((place) => place.file === file);
  if (error.kind !== 'compile' || places[0]?.file === file) return new KernelError(error.kind, error.message, own);
  const hint = /redeclaration/.test(error.message)
    ? 'The generated code uses that name, so choose another.'
    : `The file must be whole declarations, among them ${K_LOOP_SIGNATURE}.`;
  return new KernelError('compile', `${error.message}\n${hint}`, own.length > 0 ? own : [{ file }]);
}
