// Numbers to and from the bytes of any block format.

import { type BlockType, bytesFor, ELEMENT_TYPES } from './element-type.js';

/** A short last block is filled with zeros. */
export function encodeBlocks(type: BlockType, values: ArrayLike<number>): Uint8Array {
  const { format } = ELEMENT_TYPES[type];
  const bytes = new Uint8Array(bytesFor(type, values.length));
  const block = new Float32Array(format.length);
  for (let start = 0, at = 0; start < values.length; start += format.length, at += format.bytes) {
    for (let index = 0; index < format.length; index++) block[index] = values[start + index] ?? 0;
    format.encode(block, bytes.subarray(at, at + format.bytes));
  }
  return bytes;
}

export function decodeBlocks(type: BlockType, bytes: Uint8Array, count: number): Float64Array {
  const { format } = ELEMENT_TYPES[type];
  const values = new Float64Array(count);
  const block = new Float64Array(format.length);
  for (let start = 0, at = 0; start < count; start += format.length, at += format.bytes) {
    format.decode(bytes.subarray(at, at + format.bytes), block);
    values.set(count - start < format.length ? block.subarray(0, count - start) : block, start);
  }
  return values;
}
