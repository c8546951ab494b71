// Formats whose block is an f16 scale and then its quants: small integers that the scale multiplies.

import { type BlockFormat, readHalf, writeHalf } from './format.js';

const SCALE_BYTES = 2;
const { fround } = Math;

interface Quants extends Pick<BlockFormat, 'length' | 'bytes'> {
  /** The scale of a block whose value of greatest magnitude is `extreme`. */
  scaleFor(extreme: number): number;
  /** The quant for a value that has been divided by its scale. */
  quantize(scaled: number): number;
  /** Adds quant `index` to the quants that start at byte `at`. */
  writeQuant(block: Uint8Array, at: number, index: number, quant: number): void;
  readQuant(block: Uint8Array, at: number, index: number): number;
}

export const withOneScale = ({ length, bytes, scaleFor, quantize, writeQuant, readQuant }: Quants): BlockFormat => ({
  length,
  bytes,
  // It rounds in f32 steps, as ggml's reference quantizer does, so that the bytes are the same.
  encode(values, block) {
    let extreme = 0;
    for (const value of values) if (Math.abs(value) > Math.abs(extreme)) extreme = value;
    const scale = fround(scaleFor(extreme));
    const inverse = scale === 0 ? 0 : fround(1 / scale);
    writeHalf(block, 0, scale);
    for (let index = 0; index < length; index++)
      writeQuant(block, SCALE_BYTES, index, (quantize(fround(values[index] * inverse)) << 24) >> 24);
  },
  decode(block, values) {
    const scale = readHalf(block, 0);
    for (let index = 0; index < length; index++) values[index] = scale * readQuant(block, SCALE_BYTES, index);
  },
});
