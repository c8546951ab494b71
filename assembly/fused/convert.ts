// Loads and stores that convert between an operand's type and the accumulator's or a panel's.
// None touches a byte too many. Where a type is a constant, only its own code remains.

import { zero } from "./lanes";
import { Acc, ACC_BYTES, ACC_TYPE, sizeOf, Type } from "./layout";
import { narrowBf16, narrowF16, widenF16 } from "./narrow-floats";

export const LANES: usize = 16 / sizeof<Acc>();

/** LANES consecutive elements of a narrower type than the accumulator's, widened to it. */
@inline export function loadNarrow(type: usize, from: usize): v128 {
  if (sizeof<Acc>() == 8) return f64x2.promote_low_f32x4(v128.load64_zero(from));
  if (isFloat<Acc>()) {
    const bits = v128.shuffle<i16>(zero(), v128.load64_zero(from), 0, 8, 1, 9, 2, 10, 3, 11);
    return type == Type.f16 ? widenF16(bits) : bits;
  }
  if (type == Type.i16) return v128.load16x4_s(from);
  const bytes = v128.load32_zero(from);
  if (type == Type.i8) return i32x4.extend_low_i16x8_s(i16x8.extend_low_i8x16_s(bytes));
  return i8x16.swizzle(bytes, i8x16(0, -1, -1, -1, 1, -1, -1, -1, 2, -1, -1, -1, 3, -1, -1, -1));
}

/** The reverse. Integers keep their low bits. */
@inline export function storeNarrow(type: usize, to: usize, values: v128): void {
  if (sizeof<Acc>() == 8) {
    v128.store64_lane(to, f32x4.demote_f64x2_zero(values), 0);
  } else if (isFloat<Acc>()) {
    const bits = type == Type.f16 ? narrowF16(values) : narrowBf16(values);
    v128.store64_lane(to, i8x16.swizzle(bits, i8x16(2, 3, 6, 7, 10, 11, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1)), 0);
  } else if (type == Type.i16) {
    v128.store64_lane(to, i8x16.swizzle(values, i8x16(0, 1, 4, 5, 8, 9, 12, 13, -1, -1, -1, -1, -1, -1, -1, -1)), 0);
  } else {
    v128.store32_lane(to, i8x16.swizzle(values, i8x16(0, 4, 8, 12, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1)), 0);
  }
}

/** As many consecutive elements as a vector of a panel holds. */
@inline export function loadVector(panelType: usize, type: usize, from: usize): v128 {
  if (type == panelType) return v128.load(from);
  if (panelType == Type.i16) return type == Type.i8 ? v128.load8x8_s(from) : v128.load8x8_u(from);
  return loadNarrow(type, from);
}

@inline export function copyNarrow(size: usize, to: usize, from: usize): void {
  if (ACC_BYTES == 8) store<u32>(to, load<u32>(from));
  else if (isFloat<Acc>() || size == 2) store<u16>(to, load<u16>(from));
  else store<u8>(to, load<u8>(from));
}

@inline export function convertElement(panelType: usize, type: usize, to: usize, from: usize): void {
  if (type == ACC_TYPE) {
    store<Acc>(to, load<Acc>(from));
  } else if (type == panelType) {
    copyNarrow(sizeOf(type), to, from);
  } else if (sizeof<Acc>() == 8) {
    store<f64>(to, <f64>load<f32>(from));
  } else if (isFloat<Acc>()) {
    const bits = v128.load16_lane(from, zero(), 1);
    v128.store32_lane(to, type == Type.f16 ? widenF16(bits) : bits, 0);
  } else {
    const value = type == Type.i16 ? <i32>load<i16>(from) : type == Type.i8 ? <i32>load<i8>(from) : <i32>load<u8>(from);
    if (panelType == Type.i16) store<i16>(to, <i16>value);
    else store<i32>(to, value);
  }
}
