// The 4-bit weights of ONNX's MatMulNBits, with its three arrays brought together: an f32 scale, a zero point in the
// low four bits of a u16, and 32 codes in order, the first in the low nibble. A value is scale · (code − zero).

import { type BlockFormat, stepsTo } from './format.js';

const LENGTH = 32;
export const [ZERO_AT, CODES_AT] = [4, 6];

const viewOf = (block: Uint8Array) => new DataView(block.buffer, block.byteOffset);

export const nbits: BlockFormat = {
  length: LENGTH,
  bytes: CODES_AT + LENGTH / 2,
  encode(values, block) {
    const least = Math.min(0, ...values);
    const scale = Math.fround((Math.max(0, ...values) - least) / 15);
    const zero = stepsTo(-least, scale, 0, 15);
    viewOf(block).setFloat32(0, scale, true);
    block[ZERO_AT] = zero;
    for (let index = 0; index < LENGTH; index++)
      block[CODES_AT + (index >>> 1)] |= (stepsTo(values[index], scale, -zero, 15 - zero) + zero) << (4 * (index & 1));
  },
  decode(block, values) {
    const [scale, zero] = [viewOf(block).getFloat32(0, true), block[ZERO_AT] & 15];
    for (let index = 0; index < LENGTH; index++)
      values[index] = scale * (((block[CODES_AT + (index >>> 1)] >>> (4 * (index & 1))) & 15) - zero);
  },
};
