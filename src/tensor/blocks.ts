// Numbers to and from the bytes of any block format.

import { type BlockType, bytesFor, ELEMENT_TYPES } from './element-type.js';
import { SMALL_FLOATS } from './small-float.js';

const SCALE_BYTES = 2;
const { fround } = Math;

/** Lays out one scale for each block of `quants`. A short last block is filled with zeros. */
export function packBlocks(type: BlockType, scales: ArrayLike<number>, quants: ArrayLike<number>): Uint8Array {
  const { format } = ELEMENT_TYPES[type];
  const bytes = new Uint8Array(bytesFor(type, quants.length));
  for (let start = 0, at = 0; start < quants.length; start += format.length, at += format.bytes) {
    const scale = SMALL_FLOATS.f16.toBits(scales[start / format.length]);
    bytes[at] = scale;
    bytes[at + 1] = scale >>> 8;
    for (let index = 0; index < format.length; index++) {
      format.writeQuant(bytes, at + SCALE_BYTES, index, quants[start + index] ?? 0);
    }
  }
  return bytes;
}

/** Chooses scales and rounds in f32 steps, as ggml's reference quantizer does, so that the bytes are the same. */
export function encodeBlocks(type: BlockType, values: ArrayLike<number>): Uint8Array {
  const { length, scaleFor, quantize } = ELEMENT_TYPES[type].format;
  const scales = new Float32Array(Math.ceil(values.length / length));
  const quants = new Int8Array(values.length);
  for (let block = 0; block < scales.length; block++) {
    const start = block * length;
    const end = Math.min(start + length, values.length);
    let extreme = 0;
    for (let index = start; index < end; index++) {
      if (Math.abs(fround(values[index])) > Math.abs(extreme)) extreme = fround(values[index]);
    }
    scales[block] = scaleFor(extreme);
    const inverse = scales[block] === 0 ? 0 : fround(1 / scales[block]);
    for (let index = start; index < end; index++) quants[index] = quantize(fround(fround(values[index]) * inverse));
  }
  return packBlocks(type, scales, quants);
}

export function decodeBlocks(type: BlockType, bytes: Uint8Array, count: number): Float64Array {
  const { format } = ELEMENT_TYPES[type];
  const values = new Float64Array(count);
  const halves = SMALL_FLOATS.f16.values();
  for (let start = 0, at = 0; start < count; start += format.length, at += format.bytes) {
    const scale = halves[bytes[at] | (bytes[at + 1] << 8)];
    for (let index = 0; index < Math.min(format.length, count - start); index++) {
      values[start + index] = scale * format.readQuant(bytes, at + SCALE_BYTES, index);
    }
  }
  return values;
}
