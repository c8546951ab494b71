// Numbers to and from the bytes of every element type.

import { UsageError } from '../errors.js';
import { decodeBlocks, encodeBlocks } from './blocks.js';
import { bytesFor, ELEMENT_TYPES, type ElementType, INTEGER_RANGES, isBlock, isInteger } from './element-type.js';
import { isSmallFloat, SMALL_FLOATS } from './small-float.js';

/** What holds each type's values, or for a small float its bit patterns. 4-bit types are spread to a byte each. */
const ARRAYS = {
  f64: Float64Array,
  f32: Float32Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  e4m3: Uint8Array,
  e5m2: Uint8Array,
  e2m1: Uint8Array,
  i32: Int32Array,
  i16: Int16Array,
  i8: Int8Array,
  u8: Uint8Array,
  i4: Int8Array,
} as const;

/** The typed array through which a program sees stored values. Small floats and blocks are their bits. */
export const storageArrayOf = (type: ElementType) => (isBlock(type) || type === 'i4' ? Uint8Array : ARRAYS[type]);

/** Doubles of this size lie 1 apart, so adding it rounds to an integer with ties to even. */
const INTEGER_ROUNDER = 1.5 * 2 ** 52;

function nearestInteger(value: number, least: number, greatest: number): number {
  return (Math.min(Math.max(value, least), greatest) + INTEGER_ROUNDER - INTEGER_ROUNDER) | 0;
}

function packNibbles(codes: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(codes.length / 2));
  for (let index = 0; index < codes.length; index++) bytes[index >>> 1] |= (codes[index] & 0xf) << (4 * (index & 1));
  return bytes;
}

function spreadNibbles(bytes: Uint8Array, count: number, signed: boolean): Uint8Array {
  const codes = new Uint8Array(count);
  for (let index = 0; index < count; index++) {
    const top = bytes[index >>> 1] << (index & 1 ? 24 : 28);
    codes[index] = signed ? top >> 28 : top >>> 28;
  }
  return codes;
}

/**
 * The nearest value of `type`, ties to even. Types with no infinity saturate, and those with no NaN turn it into 0.
 * In a block type it is what the value becomes alone in its block.
 */
export function roundTo(type: ElementType, value: number): number {
  if (type === 'f32') return Math.fround(value);
  if (type === 'f64') return value;
  if (isInteger(type)) return nearestInteger(value, INTEGER_RANGES[type][0], INTEGER_RANGES[type][1]);
  if (isBlock(type)) return decodeBlocks(type, encodeBlocks(type, [value]), 1)[0];
  return SMALL_FLOATS[type].values()[SMALL_FLOATS[type].toBits(value)];
}

/** Rounds as `roundTo` does. Bytes are little-endian, and of two 4-bit values the first is in the low half. */
export function encode(type: ElementType, values: ArrayLike<number>): Uint8Array {
  if (isBlock(type)) return encodeBlocks(type, values);
  const codes = new ARRAYS[type](values.length);
  // The type's own array holds nothing that needs rounding.
  if (isInteger(type) && (type === 'i4' || !(values instanceof ARRAYS[type]))) {
    const [least, greatest] = INTEGER_RANGES[type];
    for (let index = 0; index < codes.length; index++) codes[index] = nearestInteger(values[index], least, greatest);
  } else if (isSmallFloat(type)) {
    const { toBits } = SMALL_FLOATS[type];
    for (let index = 0; index < codes.length; index++) codes[index] = toBits(values[index]);
  } else codes.set(values);
  const bytes = new Uint8Array(codes.buffer);
  return ELEMENT_TYPES[type].bits === 4 ? packNibbles(bytes) : bytes;
}

/** The first `count` values in `bytes`, which may have any alignment. */
export function decode(type: ElementType, bytes: Uint8Array, count: number): Float64Array {
  const needed = bytesFor(type, count);
  if (bytes.length < needed) {
    throw new UsageError(`${count} ${type} values take ${needed} bytes, but there are only ${bytes.length}.`);
  }
  if (isBlock(type)) return decodeBlocks(type, bytes, count);
  let whole = ELEMENT_TYPES[type].bits === 4 ? spreadNibbles(bytes, count, isInteger(type)) : bytes;
  if (whole.byteOffset % ARRAYS[type].BYTES_PER_ELEMENT !== 0) whole = new Uint8Array(whole.subarray(0, needed));
  const values = new Float64Array(new ARRAYS[type](whole.buffer as ArrayBuffer, whole.byteOffset, count));
  if (isSmallFloat(type)) {
    const table = SMALL_FLOATS[type].values();
    for (let index = 0; index < count; index++) values[index] = table[values[index]];
  }
  return values;
}
