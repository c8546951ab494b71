// Converts four f16 or bf16 values at a time. The narrow bits lie in the high half of each 32-bit lane, which is where
// an f32 has its bf16. Widening needs zeros in the low half, and narrowing leaves anything there.

/** The fields move into an f32's, and a product mends the bias, for subnormal values too. */
@inline export function widenF16(bits: v128): v128 {
  const exponent = i32x4.splat(0x7c000000);
  const special = v128.and(i32x4.eq(v128.and(bits, exponent), exponent), exponent);
  const moved = v128.and(i32x4.shr_s(bits, 3), i32x4.splat(0x8fffe000));
  return f32x4.mul(v128.or(moved, special), i32x4.splat((127 + 112) << 23));
}

/** Rounds to a multiple of `unit`, with ties to even, but for clearing the bits below it. */
@inline function roundAt(bits: v128, unit: i32): v128 {
  const minusOneIfEven = i32x4.eq(v128.and(bits, i32x4.splat(unit)), i32x4.splat(0));
  return i32x4.add(i32x4.add(bits, i32x4.splat(unit / 2)), minusOneIfEven);
}

@inline export function narrowF16(value: v128): v128 {
  const magnitude = f32x4.abs(value);
  // 2¹⁶ has the exponent of an f16's infinity, and a NaN becomes it too.
  const rebiased = i32x4.sub(f32x4.pmin(f32x4.splat(65536), magnitude), i32x4.splat((127 - 15) << 23));
  const normal = i32x4.shl(roundAt(rebiased, 1 << 13), 3);
  // Beside 0.5, an f32's last place is that of a subnormal f16, so the addition does the rounding.
  const subnormal = i32x4.shl(f32x4.add(magnitude, f32x4.splat(0.5)), 16);
  const bits = v128.bitselect(subnormal, normal, f32x4.lt(magnitude, f32x4.splat(1.0 / 16384)));
  const quiet = v128.and(f32x4.ne(value, value), i32x4.splat(0x200 << 16));
  return v128.or(v128.or(bits, quiet), v128.xor(value, magnitude));
}

@inline export function narrowBf16(value: v128): v128 {
  return v128.bitselect(i32x4.splat(0x7fc0 << 16), roundAt(value, 1 << 16), f32x4.ne(value, value));
}

/** One f16 in every lane. It is widened on the idle scalar units. */
@inline export function halfAt(address: usize): v128 {
  const half = <i32>load<i16>(address);
  const special = select(0x70000000, 0, (half & 0x7c00) == 0x7c00);
  return f32x4.mul(i32x4.splat(((half << 13) & 0x8fffe000) | special), i32x4.splat((127 + 112) << 23));
}
