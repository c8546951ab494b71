// The block formats. A block is an f16 scale and then `length` quants: small integers that the scale
// multiplies. Kernels have their own decoders, which are never generated from these.

export interface BlockFormat {
  /** Values in a block. */
  length: number;
  /** Bytes in a block, with its scale. */
  bytes: number;
  /** The scale of a block whose value of greatest magnitude is `extreme`. */
  scaleFor(extreme: number): number;
  /** The quant for a value that has been divided by its scale. */
  quantize(scaled: number): number;
  /** Adds quant `index` of a block to the quants that start at byte `at`. The bytes start as zeros. */
  writeQuant(bytes: Uint8Array, at: number, index: number, quant: number): void;
  readQuant(bytes: Uint8Array, at: number, index: number): number;
}

const shiftOf = (index: number): number => (index < 16 ? 0 : 4);

/** GGUF's q4_0: 32 quants in −8..7, stored plus 8. The first 16 are the low nibbles, and the rest the high ones. */
export const q4_0: BlockFormat = {
  length: 32,
  bytes: 18,
  scaleFor: (extreme) => extreme / -8,
  quantize: (scaled) => Math.min(15, Math.trunc(Math.fround(scaled + 8.5))) - 8,
  writeQuant(bytes, at, index, quant) {
    bytes[at + (index % 16)] |= (quant + 8) << shiftOf(index);
  },
  readQuant: (bytes, at, index) => ((bytes[at + (index % 16)] >>> shiftOf(index)) & 0xf) - 8,
};

/** GGUF's q8_0: 32 quants, each a signed byte. */
export const q8_0: BlockFormat = {
  length: 32,
  bytes: 34,
  scaleFor: (extreme) => Math.abs(extreme) / 127,
  quantize: (scaled) => Math.sign(scaled) * Math.round(Math.abs(scaled)),
  writeQuant(bytes, at, index, quant) {
    bytes[at + index] = quant;
  },
  readQuant: (bytes, at, index) => (bytes[at + index] << 24) >> 24,
};
