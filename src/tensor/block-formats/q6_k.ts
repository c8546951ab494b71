// GGUF's q6_k: the low four bits of 256 codes, their high two, a signed byte for each group of 16, and an f16 scale.
// A value is d · scale · (code − 32).

import { range } from '../../integers.js';
import { type BlockFormat, extremeOf, readHalf, stepsTo, writeHalf } from './format.js';

const [GROUP, GROUPS, OFFSET] = [16, 16, 32];
const [HIGH_BITS, SCALES, D] = [128, 192, 208];

const lowByte = (index: number) => (index >>> 7) * 64 + (index % 64);
const lowShift = (index: number) => (index & 64 ? 4 : 0);
const highByte = (index: number) => HIGH_BITS + (index >>> 7) * 32 + (index % 32);
const highShift = (index: number) => ((index >>> 5) % 4) * 2;

export const q6_k: BlockFormat = {
  length: GROUP * GROUPS,
  bytes: 210,
  encode(values, block) {
    const steps = range(GROUPS).map(
      (group) => extremeOf(values.subarray(group * GROUP, (group + 1) * GROUP)) / -OFFSET,
    );
    const d = writeHalf(block, D, extremeOf(steps) / -128);
    for (const group of range(GROUPS)) {
      const scale = stepsTo(steps[group], d, -128, 127);
      block[SCALES + group] = scale;
      for (let index = group * GROUP; index < (group + 1) * GROUP; index++) {
        const code = stepsTo(values[index], d * scale, -OFFSET, OFFSET - 1) + OFFSET;
        block[lowByte(index)] |= (code & 15) << lowShift(index);
        block[highByte(index)] |= (code >>> 4) << highShift(index);
      }
    }
  },
  decode(block, values) {
    const d = readHalf(block, D);
    for (let index = 0; index < GROUP * GROUPS; index++) {
      const low = (block[lowByte(index)] >>> lowShift(index)) & 15;
      const high = (block[highByte(index)] >>> highShift(index)) & 3;
      values[index] = d * ((block[SCALES + (index >>> 4)] << 24) >> 24) * (low + 16 * high - OFFSET);
    }
  },
};
