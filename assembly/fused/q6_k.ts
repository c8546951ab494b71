// GGUF's q6_k. A run's factors are the signed scales of its two halves. codes.ts says what each function gives.

import { halfAt } from "./narrow-floats";

@inline export function codesOf(block: usize, part: usize): v128 {
  const low = i16x8.shr_u(v128.load(block + (part >> 3) * 64 + (part & 3) * 16), <i32>(part & 4));
  const high = i16x8.shr_u(v128.load(block + (part >> 3) * 32 + (part & 1) * 16, 128), <i32>(part & 6));
  return v128.or(v128.and(low, i8x16.splat(15)), i16x8.shl(v128.and(high, i8x16.splat(3)), 4));
}

@inline export function scaleOf(block: usize, index: usize): v128 { return halfAt(block + 208); }
@inline export function factorsOf(block: usize, run: usize): u32 { return load<u16>(block + 2 * run, 192); }

@inline export function stepOf(scale: v128, factors: v128, half: usize): v128 {
  return f32x4.mul(scale, f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(factors, half ? 16 : 24), 24)));
}
