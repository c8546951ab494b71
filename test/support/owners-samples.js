// Weights as their formats' owners wrote them, with the values that the owners' code decodes them to.

import { readdirSync, readFileSync } from 'node:fs';
import { range } from '#src/integers.js';
import { fromMatMulNBits } from '#src/tensor/index.js';

const FOLDER = new URL('../src/manifest/formats/', import.meta.url);

export const bytesOf = (text) => new Uint8Array(Buffer.from(text, 'base64'));
export const floatsOf = (text) => new Float32Array(bytesOf(text).buffer);
const textOf = ({ buffer }) => Buffer.from(buffer).toString('base64');

const STORED = readdirSync(FOLDER)
  .filter((file) => file.endsWith('.json'))
  .flatMap((file) => JSON.parse(readFileSync(new URL(file, FOLDER), 'utf8')).samples);

/** The first three bytes of each group, which even the short last one has, repeated to fill a group of `blockSize`. */
function asNbits({ by, n, k, group, buffers, values }, blockSize) {
  const groups = Math.ceil(k / group);
  const [codes, known] = [bytesOf(buffers.b), floatsOf(values)];
  const repeated = (length, at) => range(n * groups).flatMap((one) => range(length).map((index) => at(one, index)));
  const b = Uint8Array.from(repeated(blockSize / 2, (one, byte) => codes[(one * group) / 2 + (byte % 3)]));
  const startOf = (one) => Math.floor(one / groups) * k + (one % groups) * group;
  const expected = Float32Array.from(repeated(blockSize, (one, step) => known[startOf(one) + (step % 6)]));
  const [sizes, zeroPoints] = [{ n, k: groups * blockSize }, buffers.b_zeros && bytesOf(buffers.b_zeros)];
  const bytes = fromMatMulNBits({ ...sizes, blockSize, b, scales: floatsOf(buffers.b_scales), zeroPoints });
  return { format: 'nbits', by, ...sizes, buffers: { b: textOf(bytes) }, values: textOf(expected) };
}

export const SAMPLES = [
  ...STORED,
  ...STORED.filter(({ format }) => format.startsWith('nbits4')).flatMap((one) => [asNbits(one, 32), asNbits(one, 128)]),
];
