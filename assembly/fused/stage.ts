// Moves an op's operand between its place in memory and scratch: for border tiles, other types and other strides.

import { copyNarrow, LANES, loadNarrow, storeNarrow } from "./convert";
import { Acc, ACC_BYTES, ACC_TYPE, Border, COLS, FINISHED_ROWS, Op, ROW_BYTES, OpKind, Tile, WIDTH } from "./layout";

/** Elements of the accumulator's type, or if they are `narrow`, of `size` bytes. */
@inline function copyRun(
  narrow: bool, size: usize, count: usize, to: usize, toStride: usize, from: usize, fromStride: usize,
): void {
  do {
    if (narrow) copyNarrow(size, to, from);
    else store<Acc>(to, load<Acc>(from));
    to += toStride;
    from += fromStride;
  } while (COLS > 1 && --count);
}

/** Conversions take whole rows of consecutive elements, so a short or strided row passes through `tile.dense`. */
@inline function convertRow(tile: Tile, op: Op, isStore: bool, cols: usize, operand: usize, offset: usize): void {
  const type = op.type, size = op.size;
  const scattered = op.scatteredWhen & tile.border;
  const dense = scattered ? tile.dense : operand;
  let col: usize = 0;
  if (isStore) {
    const spilled = tile.spilled + offset;
    do storeNarrow(type, dense + col * size, v128.load(spilled + col * ACC_BYTES));
    while (WIDTH > LANES && (col += LANES) != WIDTH);
    if (scattered) copyRun(true, size, cols, operand, op.colStride, dense, size);
  } else {
    const staged = tile.staged + offset;
    if (scattered) copyRun(true, size, cols, dense, size, operand, op.colStride);
    do v128.store(staged + col * ACC_BYTES, loadNarrow(type, dense + col * size));
    while (WIDTH > LANES && (col += LANES) != WIDTH);
  }
}

/** A store writes out the accumulators in `tile.spilled`. Any other op has its operand copied to `tile.staged`. */
export function stage(tile: Tile, op: Op, address: usize): void {
  const isStore = op.step == OpKind.Store, cols = tile.cols;
  let row: usize = 0;
  do {
    const operand = FINISHED_ROWS > 1 ? address + row * op.rowStride : address, offset = row * ROW_BYTES;
    if (op.type != ACC_TYPE) convertRow(tile, op, isStore, cols, operand, offset);
    else if (isStore) copyRun(false, 0, cols, operand, op.colStride, tile.spilled + offset, ACC_BYTES);
    else copyRun(false, 0, cols, tile.staged + offset, ACC_BYTES, operand, op.colStride);
  } while (FINISHED_ROWS > 1 && op.stagedWhen & Border.Rows && ++row != tile.rows);
}
