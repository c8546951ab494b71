// Moves an op's operand between its place in memory and scratch: for border tiles, other types and other strides.

import { copyElement, LANES, loadLanes, storeLanes } from "./convert";
import { ACC_BYTES, COLS, Op, ROW_BYTES, ROWS, Step, Tile, WIDTH } from "./layout";

@inline function copyRun(size: usize, count: usize, to: usize, toStride: usize, from: usize, fromStride: usize): void {
  let col: usize = 0;
  do copyElement(size, to + col * toStride, from + col * fromStride);
  while (COLS > 1 && ++col != count);
}

/**
 * A store writes out the accumulators in `tile.spilled`. Any other op has its operand copied to `tile.staged`.
 * Conversions take whole rows of consecutive elements, so a short or strided row passes through `tile.dense`.
 */
export function stage(tile: Tile, op: Op, address: usize): void {
  const type = op.type, size = op.size;
  const scattered = op.scatteredWhen & tile.border;
  let row: usize = 0;
  do {
    const operand = ROWS > 1 ? address + row * op.rowStride : address;
    const dense = scattered ? tile.dense : operand;
    let col: usize = 0;
    if (op.step == Step.Store) {
      const spilled = tile.spilled + row * ROW_BYTES;
      do storeLanes(type, dense + col * size, v128.load(spilled + col * ACC_BYTES));
      while (WIDTH > LANES && (col += LANES) != WIDTH);
      if (scattered) copyRun(size, tile.cols, operand, op.colStride, dense, size);
    } else {
      const staged = tile.staged + row * ROW_BYTES;
      if (scattered) copyRun(size, tile.cols, dense, size, operand, op.colStride);
      do v128.store(staged + col * ACC_BYTES, loadLanes(type, dense + col * size));
      while (WIDTH > LANES && (col += LANES) != WIDTH);
    }
  } while (ROWS > 1 && ++row != tile.rows);
}
