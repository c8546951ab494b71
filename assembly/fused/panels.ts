// Sizes within the panels, whose shape is generated into layout.ts. `right` is a constant wherever these are called.
// A panel has lanes (rows of A, columns of B) of k steps. It is interleaved, with the lanes of each group of steps
// together, or else holds one whole lane after another.

import { ACC_BYTES, blockLengthOf, isBlock, isInterleaved, KR, panelTypeOf, RIGHT_PANEL, sizeOf, tileLanesOf, widthOf } from "./layout";
import { BLOCK_BYTES, QUANTIZING, RECORD_BYTES } from "./layout";

export const LEFT = false, RIGHT = true;

/** The lanes that the next tile takes, when `rest` remain. */
@inline export function nextLanes(right: bool, rest: usize): usize {
  return tileLanesOf(right) == 1 ? 1 : min(tileLanesOf(right), rest);
}

@inline export function bytesFor(type: usize, steps: usize): usize {
  return (isBlock(type) ? steps / blockLengthOf(type) : steps) * sizeOf(type);
}

/** The bytes that `steps` take across all of a panel's lanes. */
@inline export function panelBytes(right: bool, steps: usize): usize {
  if (QUANTIZING) return widthOf(right) * (right ? (steps / KR) * BLOCK_BYTES : (steps / 32) * RECORD_BYTES);
  return widthOf(right) * bytesFor(panelTypeOf(right), steps);
}

@inline export function padDepth(depth: usize): usize {
  // The k steps of a block type are whole blocks already.
  if (isBlock(RIGHT_PANEL) && KR == blockLengthOf(RIGHT_PANEL)) return depth;
  return KR & (KR - 1) ? ((depth + KR - 1) / KR) * KR : (depth + KR - 1) & ~(KR - 1);
}

/** Bytes from one lane to the next, or in an interleaved panel from one group of steps to the next. */
@inline export function pitchOf(right: bool, padded: usize): usize {
  return isInterleaved(right) ? widthOf(right) * ACC_BYTES : bytesFor(panelTypeOf(right), padded);
}
