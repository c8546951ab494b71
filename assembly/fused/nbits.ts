// The library's form of MatMulNBits. A run's factors are its zero point. codes.ts says what each function gives.

@inline export function codesOf(block: usize, part: usize): v128 {
  const bytes = v128.load8x8_u(block + 8 * part, 6);
  return v128.and(v128.or(bytes, i16x8.shl(bytes, 4)), i8x16.splat(15));
}

@inline export function scaleOf(block: usize, index: usize): v128 { return v128.load32_splat(block); }
@inline export function factorsOf(block: usize, run: usize): u32 { return load<u8>(block, 4) & 15; }
@inline export function stepOf(scale: v128, factors: v128, half: usize): v128 { return scale; }

@inline export function minimumOf(scale: v128, factors: v128): v128 {
  return f32x4.mul(scale, f32x4.convert_i32x4_s(factors));
}
