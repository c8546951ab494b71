// A fused wasm kernel: its design, and the layout of panels and accumulators that follows from the design.

import { UsageError } from '../errors.js';
import { roundUp } from '../integers.js';
import type { KernelInfo, KernelTypes, Tile } from '../kernel/info.js';
import { blockLengthOf, bytesFor, type ElementType, isBlock } from '../tensor/element-type.js';
import { quantizedLayoutOf, RUN } from './quantizing.js';

/**
 * How the k loop reads its panels.
 * - `packed`: both interleaved, as for a hand-written loop.
 * - `strided`: through strides, so that an operand whose layout suits is never packed.
 * - `dot`: one row, with vectors along k, for a right side whose k steps lie together.
 * - `quantizing`: A rounded to 8 bits, times B's own codes.
 */
export type LoopForm = 'packed' | 'strided' | 'dot' | 'quantizing';

/** Rows, columns and k steps in a cache block. They are read at run time, so changing them needs no compiler. */
export interface BlockSizes {
  mc: number;
  nc: number;
  kc: number;
}

export interface Design {
  tile: Tile;
  types: KernelTypes;
  form: LoopForm;
  /** Generated code uses relaxed multiply-adds. */
  relaxed: boolean;
}

export interface FusedWasmKernel extends KernelInfo, Design {
  abi: 'fused';
  backend: 'wasm';
  blocks: BlockSizes;
  /** Linked for the kernel's types. It imports `env.memory`. */
  module: Uint8Array;
  /** A user's kernel: the k loop's text, and the module's source map, with paths from that file's folder. */
  loopSource?: string;
  sourceMap?: string;
}

/**
 * The tile as the generated code sees it. Vectors run along the `right` side, which is B unless the tile is
 * `transposed`; then the kernel computes Cᵀ = Bᵀ·Aᵀ.
 */
export type TileLayout = ReturnType<typeof tileLayoutOf>;

export const HANDS = ['left', 'right'] as const;
export type Hand = (typeof HANDS)[number];

export const VECTOR_BYTES = 16;
const MOST_ACCUMULATORS = 64;
const MOST_KR = 128;
const QUANTIZING_COLS = 16;

export const OPERAND_TYPES: Partial<Record<ElementType, readonly ElementType[]>> = {
  f64: ['f64', 'f32'],
  f32: ['f32', 'f16', 'bf16', 'q4_0', 'q8_0', 'q4_k', 'q6_k', 'nbits'],
  i32: ['i32', 'i16', 'i8', 'u8'],
};

/** Their packers are large, so only a module that is built for one of them holds them. */
export const UNCOMMON_TYPES: readonly ElementType[] = ['q4_k', 'q6_k', 'nbits'];

export function tileLayoutOf({ tile, types, form }: Omit<Design, 'relaxed'>) {
  const accBytes = bytesFor(types.acc, 1);
  const lanes = VECTOR_BYTES / accBytes;
  const transposed = tile.nr % lanes !== 0 && tile.mr % lanes === 0;
  const [rows, cols] = transposed ? [tile.nr, tile.mr] : [tile.mr, tile.nr];
  const width = roundUp(cols, lanes);
  const paired = types.acc === 'i32' && types.a !== 'i32' && types.b !== 'i32';
  const leftPanel = paired ? 'i16' : types.acc;
  const rightPanel = form === 'dot' || form === 'quantizing' ? types[transposed ? 'a' : 'b'] : leftPanel;
  // A vector of f16 weights takes two of A.
  const stepBytes = form === 'dot' ? VECTOR_BYTES * (rightPanel === 'f16' ? 2 : 1) : accBytes;
  // The k steps that one multiply instruction, or one block, takes. `kr` is a multiple of it.
  const group = isBlock(rightPanel) ? blockLengthOf(rightPanel) : stepBytes / bytesFor(leftPanel, 1);
  const finishedRows = form === 'quantizing' ? 1 : rows;
  return {
    transposed,
    rows,
    finishedRows,
    cols,
    width,
    vectors: width / lanes,
    accBytes,
    leftPanel,
    rightPanel,
    group,
  };
}

export const quantizedOf = ({ form, types, relaxed }: Design) =>
  form === 'quantizing' && isBlock(types.b) ? quantizedLayoutOf(types.b, relaxed) : undefined;

/** A panel has `width` lanes, of which a tile uses `tileLanes`. The driver's view of this is generated from it. */
export function panelOf(design: Design, hand: Hand) {
  const layout = tileLayoutOf(design);
  const type = layout[`${hand}Panel`];
  const [width, tileLanes] = hand === 'left' ? [layout.rows, layout.rows] : [layout.width, layout.cols];
  const interleaved = design.form !== 'dot' && (design.form !== 'strided' || hand === 'right');
  const quantized = quantizedOf(design);
  const laneBytes = (steps: number) => {
    if (!quantized) return bytesFor(type, steps);
    return hand === 'left' ? (steps / RUN) * quantized.recordBytes : (steps / layout.group) * quantized.blockBytes;
  };
  const bytes = (depth: number) => width * laneBytes(roundUp(depth, design.tile.kr));
  return { type, width, tileLanes, interleaved, bytes };
}

/** Whether the module has a second k loop, for the op lists of plain-tail.ts. */
export function hasPlainSweep(design: Design): boolean {
  const { rows, cols, width, accBytes } = tileLayoutOf(design);
  return design.form === 'strided' && rows > 1 && cols === width && accBytes === 4;
}

export const operandAt = (design: Design, hand: Hand): 'a' | 'b' =>
  (hand === 'left') !== tileLayoutOf(design).transposed ? 'a' : 'b';

export function handwrittenDesign({ tile, types }: Pick<KernelInfo, 'tile' | 'types'>): Design {
  return { tile, types, form: 'packed', relaxed: false };
}

export function checkTypes({ a, b, acc }: KernelTypes): void {
  const allowed = OPERAND_TYPES[acc];
  if (!allowed) throw new UsageError(`a fused wasm kernel accumulates in f32, f64 or i32, not in ${acc}`);
  if (isBlock(a)) throw new UsageError(`A cannot have the block type ${a}; only B can`);
  const other = [a, b].find((type) => !allowed.includes(type));
  if (other) throw new UsageError(`${acc} accumulators take operands of ${allowed.join(', ')}, not of ${other}`);
}

export function checkDesign(design: Design): void {
  const { tile, types, form, relaxed } = design;
  const name = `${tile.mr}×${tile.nr}`;
  if (![tile.mr, tile.nr, tile.kr].every((side) => Number.isInteger(side) && side >= 1)) {
    throw new UsageError(`a tile's mr, nr and kr are whole numbers from 1 up, not ${name} and ${tile.kr}`);
  }
  checkTypes(types);
  const { rows, vectors, group } = tileLayoutOf(design);
  if (rows * vectors > MOST_ACCUMULATORS) {
    throw new UsageError(
      `a ${name} tile needs ${rows * vectors} vectors of accumulators, and the most is ${MOST_ACCUMULATORS}. ` +
        'Processors have 16 or 32 vector registers, so try 4×8 or 3×12.',
    );
  }
  if (tile.kr > Math.max(MOST_KR, group)) throw new UsageError(`tile.kr is at most ${MOST_KR}, not ${tile.kr}`);
  if (tile.kr % group !== 0) {
    throw new UsageError(`${types.a} panels keep ${group} k steps together, so tile.kr must be a multiple of ${group}`);
  }
  if (relaxed && types.acc === 'i32') throw new UsageError('relaxed multiply-adds are for floats only');
  if (form === 'dot' && (rows !== 1 || types.acc === 'f64')) {
    throw new UsageError('the dot form takes 32-bit accumulators and a tile of one row or one column');
  }
  if (form === 'dot' && UNCOMMON_TYPES.includes(types.b)) throw new UsageError(`the dot form does not take ${types.b}`);
  if (form === 'quantizing' && (!isBlock(types.b) || tile.mr === 1 || tile.nr !== QUANTIZING_COLS || tile.kr !== group))
    throw new UsageError(
      `the quantizing form takes blocks and a tile of several rows by ${QUANTIZING_COLS}, and is not unrolled`,
    );
}

export function defaultBlocks(design: Design): BlockSizes {
  const { rows, rightPanel } = tileLayoutOf(design);
  // Each block of columns rounds A again, so the blocks are wide.
  if (design.form === 'quantizing') return { mc: 768, nc: 768, kc: 2048 };
  // One row uses each weight once, so nothing is gained by keeping a block of them in a cache.
  if (rows === 1) return { mc: 16, nc: 64, kc: 2048 };
  return { mc: 768, nc: 96, kc: 4096 / bytesFor(rightPanel, 1) };
}
