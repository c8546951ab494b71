// GGUF's q4_0: 32 quants in −8..7, stored plus 8. The first 16 are the low nibbles, and the rest the high ones.

import { withOneScale } from './one-scale.js';

const shiftOf = (index: number): number => (index < 16 ? 0 : 4);

export const q4_0 = withOneScale({
  length: 32,
  bytes: 18,
  scaleFor: (extreme) => extreme / -8,
  quantize: (scaled) => Math.min(15, Math.trunc(Math.fround(scaled + 8.5))) - 8,
  writeQuant(bytes, at, index, quant) {
    bytes[at + (index % 16)] |= (quant + 8) << shiftOf(index);
  },
  readQuant: (bytes, at, index) => ((bytes[at + (index % 16)] >>> shiftOf(index)) & 0xf) - 8,
});
