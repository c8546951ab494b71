// Lays out B for a kernel that rounds A to 8 bits. src/wasm/quantizing.ts describes the panel.

import { codesOf, factorsOf, scaleOf, scalesOf } from "./formats";
import { BLOCK_BYTES, blockLengthOf, CODE_BITS, FACTOR_BYTES, Side, sizeOf, WIDTH } from "./layout";

/** From one vector of codes to the next of the same four columns. */
const SLOT: usize = 4 * WIDTH;

/** Four vectors of 6-bit codes lie in three, with two bits of the fourth atop each byte of the others. */
@inline function withTopBits(codes: v128, fourth: v128, shift: i32): v128 {
  return v128.bitselect(codes, i16x8.shl(fourth, shift), i8x16.splat(63));
}

@inline export function fromTopBits(first: v128, second: v128, third: v128, codeMask: v128): v128 {
  const low = v128.or(i16x8.shr_u(v128.andnot(first, codeMask), 6), i16x8.shr_u(v128.andnot(second, codeMask), 4));
  return v128.or(low, i16x8.shr_u(v128.andnot(third, codeMask), 2));
}

/** Sixteen bytes of a column's run: half of its codes, or all of them as nibbles. */
@inline function bytesOf(type: usize, block: usize, run: usize, half: usize): v128 {
  if (CODE_BITS != 4) return codesOf(type, block, 2 * run + half);
  return v128.or(codesOf(type, block, 2 * run), i16x8.shl(codesOf(type, block, 2 * run + 1), 4));
}

/** Vector t gets word (t + j) mod 4 of column j, to meet a ring of A. */
@inline function storeTransposed(to: usize, w: v128, x: v128, y: v128, z: v128): void {
  const lowWx = v128.shuffle<i32>(w, x, 0, 5, 1, 6), highWx = v128.shuffle<i32>(w, x, 2, 7, 3, 4);
  const lowYz = v128.shuffle<i32>(y, z, 2, 7, 3, 4), highYz = v128.shuffle<i32>(y, z, 0, 5, 1, 6);
  const first = v128.shuffle<i64>(lowWx, lowYz, 0, 2), second = v128.shuffle<i64>(lowWx, lowYz, 1, 3);
  const third = v128.shuffle<i64>(highWx, highYz, 0, 2), fourth = v128.shuffle<i64>(highWx, highYz, 1, 3);
  v128.store(to, CODE_BITS == 6 ? withTopBits(first, fourth, 6) : first);
  v128.store(to + SLOT, CODE_BITS == 6 ? withTopBits(second, fourth, 4) : second);
  v128.store(to + 2 * SLOT, CODE_BITS == 6 ? withTopBits(third, fourth, 2) : third);
  if (CODE_BITS != 6) v128.store(to + 3 * SLOT, fourth);
}

/** Lanes past the last repeat it, and their sums are never stored. */
@inline export function packCodes(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const stride = side.laneStride, last = from + (lanes - 1) * stride, runs = blockLengthOf(type) / 32;
  const blocks = depth / blockLengthOf(type);
  for (let lane: usize = 0; lane != WIDTH; lane += 4) {
    let w = min(from + lane * stride, last), x = min(w + stride, last), y = min(x + stride, last), z = min(y + stride, last);
    for (let header = to; header != to + blocks * WIDTH * BLOCK_BYTES; header += WIDTH * BLOCK_BYTES) {
      let at = header;
      for (let index: usize = 0; index != scalesOf(type); index++, at += SLOT) {
        const low = v128.shuffle<i32>(scaleOf(type, w, index), scaleOf(type, x, index), 0, 4, 1, 5);
        const high = v128.shuffle<i32>(scaleOf(type, y, index), scaleOf(type, z, index), 0, 4, 1, 5);
        v128.store(at + 4 * lane, v128.shuffle<i64>(low, high, 0, 2));
      }
      for (let run: usize = 0; run != runs; run++) {
        if (FACTOR_BYTES) {
          store<u32>(at + 2 * lane, factorsOf(type, w, run) | (factorsOf(type, x, run) << 16));
          store<u32>(at + 2 * lane, factorsOf(type, y, run) | (factorsOf(type, z, run) << 16), 4);
          at += WIDTH * FACTOR_BYTES;
        }
        for (let half: usize = 0; half != (CODE_BITS == 4 ? 1 : 2); half++, at += (CODE_BITS == 6 ? 3 : 4) * SLOT) {
          const first = bytesOf(type, w, run, half), second = bytesOf(type, x, run, half);
          storeTransposed(at + 4 * lane, first, second, bytesOf(type, y, run, half), bytesOf(type, z, run, half));
        }
      }
      w += sizeOf(type), x += sizeOf(type), y += sizeOf(type), z += sizeOf(type);
    }
  }
}
