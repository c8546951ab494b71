// GGUF's q8_0: 32 quants, each a signed byte.

import { withOneScale } from './one-scale.js';

export const q8_0 = withOneScale({
  length: 32,
  bytes: 34,
  scaleFor: (extreme) => Math.abs(extreme) / 127,
  quantize: (scaled) => Math.sign(scaled) * Math.round(Math.abs(scaled)),
  writeQuant(bytes, at, index, quant) {
    bytes[at + index] = quant;
  },
  readQuant: (bytes, at, index) => (bytes[at + index] << 24) >> 24,
});
