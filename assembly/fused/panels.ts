// The shape of the panels on each side. `right` is a constant wherever these are called.
// A panel has lanes (rows of A, columns of B) of k steps. It is interleaved, with the lanes of each group of steps
// together, or else holds one whole lane after another.

import { BLOCK_LENGTH } from "./blocks";
import { ACC_BYTES, COLS, DOT, KR, LEFT_PANEL, PACKED, RIGHT_PANEL, ROWS, sizeOf, Type, WIDTH } from "./layout";

export const LEFT = false, RIGHT = true;

@inline export function isBlock(type: usize): bool { return type == Type.q4_0 || type == Type.q8_0; }
@inline export function isInterleaved(right: bool): bool { return right ? !DOT : PACKED; }
@inline export function panelTypeOf(right: bool): usize { return right ? RIGHT_PANEL : LEFT_PANEL; }
@inline export function widthOf(right: bool): usize { return right ? WIDTH : ROWS; }

/** The lanes that a tile uses, of the panel's width. */
@inline export function tileLanesOf(right: bool): usize { return right ? COLS : ROWS; }

/** Of the `rest` lanes that remain, those that the next tile takes. */
@inline export function nextLanes(right: bool, rest: usize): usize {
  return tileLanesOf(right) == 1 ? 1 : min(tileLanesOf(right), rest);
}

@inline export function bytesFor(type: usize, steps: usize): usize {
  return (isBlock(type) ? steps / BLOCK_LENGTH : steps) * sizeOf(type);
}

/** The bytes that `steps` take across all of a panel's lanes. */
@inline export function panelBytes(right: bool, steps: usize): usize {
  return widthOf(right) * bytesFor(panelTypeOf(right), steps);
}

@inline export function padDepth(depth: usize): usize {
  // The k steps of a block type are whole blocks already.
  if (isBlock(RIGHT_PANEL) && KR == BLOCK_LENGTH) return depth;
  return KR & (KR - 1) ? ((depth + KR - 1) / KR) * KR : (depth + KR - 1) & ~(KR - 1);
}

/** What the k loop adds to get from a lane to the next, or in an interleaved panel from a group of steps. */
@inline export function pitchOf(right: bool, padded: usize): usize {
  return isInterleaved(right) ? widthOf(right) * ACC_BYTES : bytesFor(panelTypeOf(right), padded);
}
