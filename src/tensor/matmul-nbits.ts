// Turns the inputs of ONNX's MatMulNBits into the bytes of an `nbits` matrix.

import { UsageError } from '../errors.js';
import { ceilDiv } from '../integers.js';
import { CODES_AT, nbits, ZERO_AT } from './block-formats/nbits.js';

/** The operator's attributes and inputs, for 4 bits. */
export interface MatMulNBits {
  k: number;
  n: number;
  blockSize: number;
  b: Uint8Array;
  /** Numbers, not bit patterns: `decode` f16 scales first. */
  scales: ArrayLike<number>;
  /** Two to a byte. Without them every zero point is 8. */
  zeroPoints?: Uint8Array;
}

const DEFAULT_ZERO = 8;

/** The bytes of a column-major k×n tensor of type `nbits`, which has the same values. */
export function fromMatMulNBits({ k, n, blockSize, b, scales, zeroPoints }: MatMulNBits): Uint8Array {
  for (const [name, size] of Object.entries({ k, blockSize })) {
    if (!(size > 0 && size % nbits.length === 0))
      throw new UsageError(`${name} must be a multiple of ${nbits.length}, and is ${size}.`);
  }
  const groups = ceilDiv(k, blockSize);
  const [columnBytes, zeroBytes] = [(groups * blockSize) / 2, ceilDiv(groups, 2)];
  const inputs = { b: [b, columnBytes], scales: [scales, groups], zeroPoints: [zeroPoints, zeroBytes] } as const;
  for (const [name, [array, each]] of Object.entries(inputs)) {
    if (array?.length === n * each || (!array && name === 'zeroPoints')) continue;
    const sizes = `4 bits, k = ${k}, n = ${n} and blocks of ${blockSize}`;
    throw new UsageError(`With ${sizes}, ${name} has ${n * each} elements, and not ${array?.length}.`);
  }
  const bytes = new Uint8Array(((n * k) / nbits.length) * nbits.bytes);
  const view = new DataView(bytes.buffer);
  for (let column = 0, at = 0; column < n; column++) {
    for (let step = 0; step < k; step += nbits.length, at += nbits.bytes) {
      const group = Math.floor(step / blockSize);
      const zero = zeroPoints ? zeroPoints[column * zeroBytes + (group >>> 1)] >>> (4 * (group & 1)) : DEFAULT_ZERO;
      const codes = column * columnBytes + step / 2;
      view.setFloat32(at, scales[column * groups + group], true);
      bytes[at + ZERO_AT] = zero & 15;
      bytes.set(b.subarray(codes, codes + nbits.length / 2), at + CODES_AT);
    }
  }
  return bytes;
}
