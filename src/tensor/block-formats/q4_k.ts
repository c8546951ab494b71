// GGUF's q4_k: two f16 scales, twelve bytes with a 6-bit scale and minimum for each group of 32, and 256 4-bit codes.
// A value is d · scale · code − dmin · minimum.

import { range } from '../../integers.js';
import { type BlockFormat, readHalf, stepsTo, writeHalf } from './format.js';

const [GROUP, GROUPS] = [32, 8];
const [SCALES, MINIMA, SHARED, CODES] = [4, 8, 12, 16];

/** The last four groups keep their low four bits in `SHARED`, and the other two above those of the first four. */
function readFactor(block: Uint8Array, kind: number, group: number): number {
  if (group < 4) return block[kind + group] & 63;
  return ((block[SHARED + group - 4] >>> (kind - SCALES)) & 15) | ((block[kind + group - 4] >>> 6) << 4);
}

function writeFactor(block: Uint8Array, kind: number, group: number, factor: number): void {
  block[kind + (group % 4)] |= group < 4 ? factor : (factor >>> 4) << 6;
  if (group >= 4) block[SHARED + group - 4] |= (factor & 15) << (kind - SCALES);
}

const byteOf = (index: number) => CODES + (index >>> 6) * GROUP + (index % GROUP);
const shiftOf = (index: number) => (index & GROUP ? 4 : 0);

export const q4_k: BlockFormat = {
  length: GROUP * GROUPS,
  bytes: 144,
  encode(values, block) {
    const groups = range(GROUPS).map((group) => values.subarray(group * GROUP, (group + 1) * GROUP));
    const depths = groups.map((group) => -Math.min(0, ...group));
    const steps = groups.map((group, at) => (Math.max(...group) + depths[at]) / 15);
    const [d, dmin] = [steps, depths].map((sizes, at) => writeHalf(block, 2 * at, Math.max(...sizes) / 63));
    for (const group of range(GROUPS)) {
      const [scale, minimum] = [stepsTo(steps[group], d, 0, 63), stepsTo(depths[group], dmin, 0, 63)];
      writeFactor(block, SCALES, group, scale);
      writeFactor(block, MINIMA, group, minimum);
      for (let index = group * GROUP; index < (group + 1) * GROUP; index++)
        block[byteOf(index)] |= stepsTo(values[index] + dmin * minimum, d * scale, 0, 15) << shiftOf(index);
    }
  },
  decode(block, values) {
    for (const group of range(GROUPS)) {
      const step = readHalf(block, 0) * readFactor(block, SCALES, group);
      const depth = readHalf(block, 2) * readFactor(block, MINIMA, group);
      for (let index = group * GROUP; index < (group + 1) * GROUP; index++)
        values[index] = step * ((block[byteOf(index)] >>> shiftOf(index)) & 15) - depth;
    }
  },
};
