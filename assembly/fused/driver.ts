// The blocked driver. Vectors run along the right side, which is B, or A if the tile is transposed. src/wasm/lower.ts
// describes a product in records, which this file walks:
//
//   for each block of C                      runBlock: one task, on any thread
//     for each k block of each matmul        a Run is a series of k blocks with one depth and one op list
//       pack the block's right panels        they stay in the second-level cache
//       for each row of tiles                pack one left panel
//         for each tile in the row           sweepRow: the k loop, which ends by running the Run's ops
//
// Invariants:
// - The driver has no state of its own. A thread writes only its Tile record, its scratch and its block of C.
// - A side's first `directLanes` lanes are read in place, and only the others are packed.
// - The k loop's depth is padded to a multiple of KR, and the packers make the padding add nothing.
// - Between k blocks a tile's sums wait in `tile.partials`. The host adds the ops that save and restore them.
// - The k blocks do not depend on the number of threads, so neither does the result.
// - The host launches no empty product, and gives every product a Run, so the do-while loops need no first test.

import { multiply, sweepPlainTiles } from "./tile";
import { Border, COLS, PACKED, PAIRED, Product, ROWS, Run, Side, Tile, TILE_BYTES, TRANSPOSED, WIDTH } from "./layout";
import { FINISHED_ROWS, isInterleaved, panelTypeOf, PLAIN_SWEEP, QUANTIZING } from "./layout";
import { bytesFor, LEFT, nextLanes, padDepth, panelBytes, pitchOf, RIGHT } from "./panels";

// The host links these to the packers for the kernel's types.
@external("packers", "packLeft")
declare function packLeft(
  to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize, scratch: usize,
): void;
@external("packers", "packRight")
declare function packRight(
  to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize, scratch: usize,
): void;

/** Packs the panels of the lanes from `first` to `end`, one after another. */
@inline function packPanels(
  right: bool, to: usize, side: Side, first: usize, end: usize, step: usize, depth: usize, scratch: usize,
): void {
  const bytes = panelBytes(right, padDepth(depth));
  let done: usize = 0;
  do {
    const sweep = isInterleaved(right) ? min(side.sweepDepth, depth - done) : depth;
    for (let lane = first, panel = to + panelBytes(right, done); lane != end; panel += bytes) {
      const lanes = nextLanes(right, end - lane);
      if (right) packRight(panel, side, lane, lanes, step + done, sweep, scratch);
      else packLeft(panel, side, lane, lanes, step + done, sweep, scratch);
      lane += lanes;
    }
    done += sweep;
  } while (isInterleaved(right) && done != depth);
}

export function packLeftPanels(
  to: usize, side: Side, first: usize, end: usize, step: usize, depth: usize, scratch: usize,
): void {
  packPanels(LEFT, to, side, first, end, step, depth, scratch);
}

export function packRightPanels(
  to: usize, side: Side, first: usize, end: usize, step: usize, depth: usize, scratch: usize,
): void {
  packPanels(RIGHT, to, side, first, end, step, depth, scratch);
}

/** Where the k loop finds `step` in the first panel that it reads in place. */
@inline function directAddress(right: bool, side: Side, step: usize): usize {
  if (!isInterleaved(right)) return side.address + bytesFor(panelTypeOf(right), step);
  // Paired integers, codes and hand-written loops read a side in place only if it was packed beforehand.
  return side.address + (PAIRED || PACKED || QUANTIZING ? panelBytes(right, step) : step * side.directStride);
}

/** The tiles of `tile.row` from `col` up to `end`, whose right panels lie `rightBytes` apart. */
export function sweepRow(
  tile: Tile, col: usize, end: usize, k: usize,
  left: usize, leftStride: usize, right: usize, rightStride: usize, rightBytes: usize,
): void {
  if (PLAIN_SWEEP && tile.plain && tile.rows == ROWS && end - col >= COLS) {
    const tiles = (end - col) / COLS;
    sweepPlainTiles(k, left, leftStride, right, rightStride, rightBytes, tile, col, tiles);
    col += tiles * COLS;
    right += tiles * rightBytes;
  }
  const border: usize = FINISHED_ROWS > 1 && tile.rows != ROWS ? Border.Always | Border.Rows : Border.Always;
  for (; col != end; right += rightBytes, tile.partial += TILE_BYTES) {
    const cols = nextLanes(RIGHT, end - col);
    tile.col = col;
    tile.cols = cols;
    tile.border = cols != WIDTH ? border | Border.Cols : border;
    for (let turn = tile.repeats; turn; turn--) multiply(k, left, leftStride, right, rightStride, tile);
    col += cols;
  }
}

/** One k block, over the rows and columns of a block of C. */
@inline function sweepBlock(
  tile: Tile, run: Run, top: usize, bottom: usize, start: usize, end: usize, step: usize,
): void {
  const left = changetype<Side>(run.left), right = changetype<Side>(run.right);
  const depth = run.depth, padded = padDepth(depth);
  const packedFrom = min(max(right.directLanes, start), end);
  packRightPanels(tile.rightPanels, right, packedFrom, end, step, depth, tile.expanded);
  const direct = directAddress(RIGHT, right, step) + (start / COLS) * right.directPanelBytes;

  tile.partial = tile.partials;
  let row = top;
  do {
    const rows = nextLanes(LEFT, bottom - row);
    tile.row = row;
    if (ROWS > 1) tile.rows = rows;
    let panel = tile.leftPanel, stride: usize = ROWS > 1 ? pitchOf(LEFT, padded) : 0;
    // A hand-written loop's left side is in place only if it is a B that was packed beforehand.
    if ((!PACKED || TRANSPOSED) && row < left.directLanes) {
      panel = directAddress(LEFT, left, step) + (row / ROWS) * left.directPanelBytes;
      if (ROWS > 1) stride = left.directStride;
    } else {
      packLeft(panel, left, row, rows, step, depth, tile.expanded);
    }
    sweepRow(tile, start, packedFrom, padded, panel, stride, direct, right.directStride, right.directPanelBytes);
    const bytes = panelBytes(RIGHT, padded);
    sweepRow(tile, packedFrom, end, padded, panel, stride, tile.rightPanels, pitchOf(RIGHT, padded), bytes);
    row += rows;
  } while (row != bottom);
}

export function runBlock(product: Product, block: usize, thread: usize): void {
  const tile = changetype<Tile>(product.tiles + thread * product.tileStride);
  const top = (block / product.blocksAcross) * product.blockRows;
  const start = (block % product.blocksAcross) * product.blockCols;
  const bottom = min(top + product.blockRows, product.rows), end = min(start + product.blockCols, product.cols);

  let run = changetype<Run>(product.firstRun);
  do {
    tile.ops = run.ops;
    tile.plain = run.plain;
    let step = run.start;
    do sweepBlock(tile, run, top, bottom, start, end, step);
    while ((step += run.depth) != run.end);
    run = changetype<Run>(run.next);
  } while (changetype<usize>(run));
}

export function runAll(product: Product, blocks: usize): void {
  let block: usize = 0;
  do runBlock(product, block, 0);
  while (++block != blocks);
}
