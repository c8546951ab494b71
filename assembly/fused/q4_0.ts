// GGUF's q4_0, whose quants are nibbles that are 8 too large. blocks.ts and codes.ts say what each function gives.

import { zero } from "./lanes";
import { halfAt } from "./narrow-floats";

/** As bf16. */
@inline export function eightOf(nibbles: v128, part: i32): v128 {
  const index = v128.and(part < 2 ? nibbles : i16x8.shr_u(nibbles, 4), i8x16.splat(15));
  // The two bytes of −8, −7, …, 7 in bf16.
  const low = i8x16.swizzle(i64x2(0x80004080a0c0e000, 0xe0c0a08040008000), index);
  const high = i8x16.swizzle(i64x2(0xbfc0c0c0c0c0c0c1, 0x4040404040403f00), index);
  if (part & 1) return i8x16.shuffle(low, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  return i8x16.shuffle(low, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}

@inline export function firstFour(eight: v128): v128 { return v128.shuffle<i16>(zero(), eight, 0, 8, 1, 9, 2, 10, 3, 11); }
@inline export function lastFour(eight: v128): v128 { return v128.shuffle<i16>(zero(), eight, 4, 12, 5, 13, 6, 14, 7, 15); }

@inline export function codesOf(block: usize, part: usize): v128 {
  return v128.and(i16x8.shr_u(v128.load(block, 2), <i32>(4 * part)), i8x16.splat(15));
}

@inline export function scaleOf(block: usize, index: usize): v128 { return halfAt(block); }
@inline export function stepOf(scale: v128, factors: v128, half: usize): v128 { return scale; }
