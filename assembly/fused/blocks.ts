// Expands and multiplies blocks of an f16 scale and four parts of eight quants. Each format's file unpacks its quants.

import { expandCodes } from "./codes";
import { addProduct, zero } from "./lanes";
import { blockLengthOf, BY_CODES, Type } from "./layout";
import { halfAt } from "./narrow-floats";
import * as q4_0 from "./q4_0";
import * as q8_0 from "./q8_0";

/** Loaded once for all four parts, and not at all in a format without nibbles. */
@inline function nibblesOf(type: usize, block: usize): v128 {
  return type == Type.q4_0 ? v128.load(block, 2) : zero();
}

/** Quants 0 to 7, 8 to 15, 16 to 23 or 24 to 31, in 16 bits each. */
@inline function eightOf(type: usize, block: usize, nibbles: v128, part: i32): v128 {
  return type == Type.q4_0 ? q4_0.eightOf(nibbles, part)
    : type == Type.q8_0 ? q8_0.eightOf(block, part)
    : unreachable();
}

/** The first four of `eight`, as f32. */
@inline function firstFour(type: usize, eight: v128): v128 {
  return type == Type.q4_0 ? q4_0.firstFour(eight)
    : type == Type.q8_0 ? q8_0.firstFour(eight)
    : unreachable();
}

@inline function lastFour(type: usize, eight: v128): v128 {
  return type == Type.q4_0 ? q4_0.lastFour(eight)
    : type == Type.q8_0 ? q8_0.lastFour(eight)
    : unreachable();
}

@inline function expandEight(to: usize, type: usize, eight: v128, scale: v128): void {
  v128.store(to, f32x4.mul(firstFour(type, eight), scale));
  v128.store(to, f32x4.mul(lastFour(type, eight), scale), 16);
}

/** Writes the block's values as f32. */
@inline export function expandBlock(to: usize, type: usize, block: usize): void {
  if (BY_CODES) return expandCodes(to, type, block);
  const scale = halfAt(block), nibbles = nibblesOf(type, block);
  expandEight(to, type, eightOf(type, block, nibbles, 0), scale);
  expandEight(to + 32, type, eightOf(type, block, nibbles, 1), scale);
  expandEight(to + 64, type, eightOf(type, block, nibbles, 2), scale);
  expandEight(to + 96, type, eightOf(type, block, nibbles, 3), scale);
}

@inline function dotEight(floats: usize, type: usize, eight: v128): v128 {
  const first = f32x4.mul(v128.load(floats), firstFour(type, eight));
  return addProduct(first, v128.load(floats, 16), lastFour(type, eight));
}

/** The products of k floats and a column of blocks, summed into four lanes. */
@inline export function dotBlocks(k: usize, floats: usize, type: usize, block: usize, blockBytes: usize): v128 {
  let acc = zero();
  for (; k; k -= blockLengthOf(type), floats += 4 * blockLengthOf(type), block += blockBytes) {
    const nibbles = nibblesOf(type, block);
    let sum = dotEight(floats, type, eightOf(type, block, nibbles, 0));
    sum = f32x4.add(sum, dotEight(floats + 32, type, eightOf(type, block, nibbles, 1)));
    sum = f32x4.add(sum, dotEight(floats + 64, type, eightOf(type, block, nibbles, 2)));
    sum = f32x4.add(sum, dotEight(floats + 96, type, eightOf(type, block, nibbles, 3)));
    acc = addProduct(acc, sum, halfAt(block));
  }
  return acc;
}
