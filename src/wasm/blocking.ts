// Chooses the cache blocks of a product. Only those along k affect a result, and they never depend on the threads.

import { ceilDiv, leastCommonMultiple, roundUp } from '../integers.js';
import type { Shape } from '../kernel/info.js';
import { blockLengthOf } from '../tensor/element-type.js';
import { type FusedWasmKernel, panelOf, tileLayoutOf } from './kernel.js';
import { MOST_PANELS_UNPACKED, type Side } from './sides.js';

/** Rows of an unpacked right side that are read side by side: few enough for the prefetcher to follow each. */
const STREAMED_DEPTH = 16;
/** Packed panels that are read only once go fastest from end to end, so a generated loop takes this much of k whole. */
const UNCUT_DEPTH = 2 ** 15;
/** A shallow block is widened to the same size, up to this many columns. */
const WIDEST_BLOCK = 2048;
const PARTIAL_SUM_BYTES = 2 ** 20;
/** Multiply-adds that pay for waking a thread. Reading a weight counts as at least eight. */
const LEAST_SHARED_WORK = 2 ** 23;
const BLOCKS_PER_THREAD = 8;

export type Blocking = ReturnType<typeof blockingOf>;

/** Blocks of nearly one size, each a multiple of `unit` and at most `most` rounded up to that. */
const evenBlock = (length: number, most: number, unit: number): number =>
  Math.max(unit, roundUp(ceilDiv(length, Math.max(1, ceilDiv(length, roundUp(most, unit)))), unit));

const depthUnit = ({ tile, types }: FusedWasmKernel): number => leastCommonMultiple(tile.kr, blockLengthOf(types.b));

/** `rows` are the lanes of the left side. */
export function blockDepthOf(kernel: FusedWasmKernel, k: number, rows: number, right: Side): number {
  const depthOf = (most: number) => evenBlock(k, most, depthUnit(kernel));
  // A side that was packed beforehand has no lane stride.
  const [isPacked, isDirect] = [!right.laneStride, right.directLanes > 0];
  if (isDirect && !isPacked && panelOf(kernel, 'right').interleaved) return depthOf(STREAMED_DEPTH);
  const isReadOnce = isDirect && isPacked && rows <= tileLayoutOf(kernel).rows && kernel.form !== 'packed';
  return depthOf(isReadOnce ? Math.max(UNCUT_DEPTH, kernel.blocks.kc) : kernel.blocks.kc);
}

interface Product {
  rows: number;
  cols: number;
  /** The sum over all matmuls, and the deepest k block. */
  k: number;
  depth: number;
  /** Whether there are partial sums. */
  carries: boolean;
  /** Whether the whole right side is read where it lies. */
  inPlace: boolean;
}

export function blockingOf(
  kernel: FusedWasmKernel,
  { rows, cols, k, depth, carries, inPlace }: Product,
  threadsAtHand: number,
) {
  const tile = tileLayoutOf(kernel);
  const { mc, nc, kc } = kernel.blocks;
  // One row of tiles reads each right panel once, so no cache has to keep a block of them.
  const cached = inPlace && rows <= tile.rows ? WIDEST_BLOCK : Math.floor((nc * kc) / depth);
  const widest = Math.max(nc, Math.min(WIDEST_BLOCK, cached));
  let blockCols = evenBlock(cols, widest, tile.cols);
  const partialRowBytes = (blockCols / tile.cols) * tile.width * tile.accBytes;
  let blockRows = evenBlock(rows, carries ? Math.min(mc, ceilDiv(PARTIAL_SUM_BYTES, partialRowBytes)) : mc, tile.rows);

  const threads = Math.max(rows, 8) * cols * Math.max(k, 8) >= LEAST_SHARED_WORK ? threadsAtHand : 1;
  const count = () => ceilDiv(rows, blockRows) * ceilDiv(cols, blockCols);
  while (threads > 1 && count() < BLOCKS_PER_THREAD * threads) {
    // Halving the rows packs the right side once more, while halving the columns only reads the left side again.
    if (blockRows > Math.max(4 * blockCols, tile.rows)) blockRows = evenBlock(rows, blockRows / 2, tile.rows);
    else if (blockCols > tile.cols) blockCols = roundUp(blockCols / 2, tile.cols);
    else break;
  }
  return { blockRows, blockCols, blocksAcross: ceilDiv(cols, blockCols), blocks: count(), threads };
}

export function boundariesOf(kernel: FusedWasmKernel): Record<keyof Shape, number[]> {
  const { rows, cols, transposed } = tileLayoutOf(kernel);
  const { mc, nc, kc } = kernel.blocks;
  const streams = kernel.form === 'strided';
  const down = [...(streams ? [MOST_PANELS_UNPACKED * rows] : []), roundUp(mc, rows)];
  const across = [roundUp(nc, cols), roundUp(WIDEST_BLOCK, cols)];
  const k = [...(streams ? [STREAMED_DEPTH] : []), kc].map((depth) => roundUp(depth, depthUnit(kernel)));
  return transposed ? { m: across, n: down, k } : { m: down, n: across, k };
}
