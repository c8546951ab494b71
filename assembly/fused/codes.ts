// Expands a block of any format through the functions of its file, to which the generated formats.ts dispatches:
//
//   codesOf(block, part)           sixteen of its codes, as unsigned bytes
//   scaleOf(block, index)          one of its scales, as f32 in every lane
//   factorsOf(block, run)          the 16 bits that 32 steps have of their own, if they have any
//   stepOf(scale, factors, half)   what multiplies the codes of a half of those steps, from the first scale
//   minimumOf(scale, factors)      what is then taken away, from the last scale, in a format without an offset

import { codesOf, factorsOf, minimumOf, offsetOf, scaleOf, scalesOf, stepOf } from "./formats";
import { blockLengthOf } from "./layout";

@inline function expandFour(to: usize, codes: v128, step: v128, minimum: v128): void {
  v128.store(to, f32x4.sub(f32x4.mul(f32x4.convert_i32x4_s(codes), step), minimum));
}

/** Writes the block's values as f32. */
@inline export function expandCodes(to: usize, type: usize, block: usize): void {
  const first = scaleOf(type, block, 0), last = scaleOf(type, block, scalesOf(type) - 1);
  for (let part: usize = 0; part != blockLengthOf(type) / 16; part++, to += 64) {
    const factors = i32x4.splat(factorsOf(type, block, part >> 1));
    const step = stepOf(type, first, factors, part & 1), minimum = minimumOf(type, last, factors);
    const codes = i8x16.sub(codesOf(type, block, part), i8x16.splat(<i8>offsetOf(type)));
    const low = i16x8.extend_low_i8x16_s(codes), high = i16x8.extend_high_i8x16_s(codes);
    expandFour(to, i32x4.extend_low_i16x8_s(low), step, minimum);
    expandFour(to + 16, i32x4.extend_high_i16x8_s(low), step, minimum);
    expandFour(to + 32, i32x4.extend_low_i16x8_s(high), step, minimum);
    expandFour(to + 48, i32x4.extend_high_i16x8_s(high), step, minimum);
  }
}
