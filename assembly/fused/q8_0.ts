// GGUF's q8_0, whose quants are signed bytes. blocks.ts and codes.ts say what each function gives.

import { halfAt } from "./narrow-floats";

/** As i16. */
@inline export function eightOf(block: usize, part: i32): v128 { return v128.load8x8_s(block + 2 + 8 * part); }
@inline export function firstFour(eight: v128): v128 { return f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(eight)); }
@inline export function lastFour(eight: v128): v128 { return f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(eight)); }

@inline export function codesOf(block: usize, part: usize): v128 {
  return v128.xor(v128.load(block + 16 * part, 2), i8x16.splat(-128));
}

@inline export function scaleOf(block: usize, index: usize): v128 { return halfAt(block); }
@inline export function stepOf(scale: v128, factors: v128, half: usize): v128 { return scale; }
