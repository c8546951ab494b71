// GGUF's q4_k. A run's factors are its 6-bit scale, and above that its 6-bit minimum. codes.ts says what each function
// gives.

import { halfAt } from "./narrow-floats";

@inline export function codesOf(block: usize, part: usize): v128 {
  const bytes = v128.load(block + (part >> 2) * 32 + (part & 1) * 16, 16);
  return v128.and(i16x8.shr_u(bytes, <i32>(part & 2) * 2), i8x16.splat(15));
}

@inline export function scaleOf(block: usize, index: usize): v128 { return halfAt(block + 2 * index); }

@inline export function factorsOf(block: usize, run: usize): u32 {
  const at = block + (run & 3);
  const own = <u32>load<u8>(at, 4) | (<u32>load<u8>(at, 8) << 8);
  if (run < 4) return own & 0x3f3f;
  const shared = <u32>load<u8>(at, 12);
  return ((own >> 2) & 0x3030) | ((shared | (shared << 4)) & 0x0f0f);
}

@inline export function stepOf(scale: v128, factors: v128, half: usize): v128 {
  return f32x4.mul(scale, f32x4.convert_i32x4_s(i16x8.shr_u(i16x8.shl(factors, 8), 8)));
}

@inline export function minimumOf(scale: v128, factors: v128): v128 {
  return f32x4.mul(scale, f32x4.convert_i32x4_s(i32x4.shr_u(factors, 8)));
}
