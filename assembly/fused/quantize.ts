// Rounds one run of 32 values of A to 8 bits, and writes its record. src/wasm/quantizing.ts describes the panel.

import { CODE_BYTES_OF_A, CODE_OFFSET, GROUP_STEPS, RING_BYTES, WIDE } from "./layout";

/** As integers, so that a NaN is the greatest of all, and reaches the scale. */
@inline function greatestOfEight(from: usize): v128 {
  return i32x4.max_u(f32x4.abs(v128.load(from)), f32x4.abs(v128.load(from, 16)));
}

/** Beside 1.5 · 2²³ an f32's last place is 1, so the addition rounds and leaves the integer in the low bits. */
@inline function codesOfFour(from: usize, step: v128): v128 {
  const rounder = f32x4.splat(12582912);
  return i32x4.sub(f32x4.add(f32x4.div(v128.load(from), step), rounder), rounder);
}

/** A step that is zero or subnormal gives quotients past ±127, which the i16 sums have no room for. */
@inline function codesOfSixteen(from: usize, step: v128): v128 {
  const low = i16x8.narrow_i32x4_s(codesOfFour(from, step), codesOfFour(from + 16, step));
  const high = i16x8.narrow_i32x4_s(codesOfFour(from + 32, step), codesOfFour(from + 48, step));
  return i8x16.max_s(i8x16.narrow_i16x8_s(low, high), i8x16.splat(-127));
}

/** The second store ends a word past the ring, where whatever follows is written later. */
@inline function storeRing(to: usize, words: v128): void {
  v128.store(to, words, 0, 4);
  v128.store(to, words, 16, 4);
}

@inline function storeSixteen(to: usize, codes: v128): void {
  if (!WIDE) return storeRing(to, codes);
  storeRing(to, i16x8.shr_s(i16x8.shl(codes, 8), 8));
  storeRing(to + RING_BYTES, i16x8.shr_s(codes, 8));
}

/** The word from which a group's sums start, or with no offset the factor of its minimum. */
@inline function storeWord(to: usize, pairs: v128): void {
  const halved = i16x8.add(pairs, v128.shuffle<i32>(pairs, pairs, 2, 3, 0, 1));
  // The two i16 lanes of a column each see two of every four steps, and each has its own offset to cancel.
  const lanes = i16x8.add(halved, v128.shuffle<i32>(halved, halved, 1, 0, 3, 2));
  const total = i32x4.extract_lane(i32x4.extadd_pairwise_i16x8_s(lanes), 0);
  if (!CODE_OFFSET) store<f32>(to, <f32>-total);
  else if (WIDE) store<i32>(to, -<i32>CODE_OFFSET * total);
  else v128.store32_lane(to, i16x8.mul(lanes, i16x8.splat(-<i16>CODE_OFFSET)), 0);
}

export function quantizeRun(to: usize, from: usize): void {
  let most = i32x4.max_u(greatestOfEight(from), greatestOfEight(from + 32));
  most = i32x4.max_u(most, i32x4.max_u(greatestOfEight(from + 64), greatestOfEight(from + 96)));
  most = i32x4.max_u(most, v128.shuffle<i32>(most, most, 2, 3, 0, 1));
  most = i32x4.max_u(most, v128.shuffle<i32>(most, most, 1, 0, 3, 2));
  const step = f32x4.div(most, f32x4.splat(127));
  const first = codesOfSixteen(from, step), second = codesOfSixteen(from + 64, step);
  storeSixteen(to, first);
  storeSixteen(to + CODE_BYTES_OF_A / 2, second);
  const words = to + CODE_BYTES_OF_A;
  v128.store32_lane(words, step, 0);
  const firstPairs = i16x8.extadd_pairwise_i8x16_s(first), secondPairs = i16x8.extadd_pairwise_i8x16_s(second);
  if (GROUP_STEPS == 32) return storeWord(words + 4, i16x8.add(firstPairs, secondPairs));
  storeWord(words + 4, firstPairs);
  storeWord(words + 8, secondPairs);
}
