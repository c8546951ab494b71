// What every block format offers. A block is an f16 scale and then `length` quants: small integers that the scale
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
