// What every block format offers. Kernels have their own decoders, which are never generated from these.

import { SMALL_FLOATS } from '../small-float.js';

export interface BlockFormat {
  /** Values in a block. */
  length: number;
  /** Bytes in a block, with its scales. */
  bytes: number;
  /** Rounds one block of values into its bytes, which start as zeros. */
  encode(values: Float32Array, block: Uint8Array): void;
  decode(block: Uint8Array, values: Float64Array): void;
}

export const readHalf = (block: Uint8Array, at: number): number =>
  SMALL_FLOATS.f16.values()[block[at] | (block[at + 1] << 8)];

/** Returns the value as it was stored. */
export function writeHalf(block: Uint8Array, at: number, value: number): number {
  const bits = SMALL_FLOATS.f16.toBits(value);
  block.set([bits, bits >>> 8], at);
  return readHalf(block, at);
}

/** The first value of the greatest magnitude. */
export const extremeOf = (values: ArrayLike<number> & Iterable<number>): number =>
  [...values].reduce((extreme, value) => (Math.abs(value) > Math.abs(extreme) ? value : extreme), 0);

/** The whole number of steps that comes nearest to `value`. */
export const stepsTo = (value: number, step: number, least: number, greatest: number): number =>
  step === 0 ? 0 : Math.min(Math.max(Math.round(value / step), least), greatest);
