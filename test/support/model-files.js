// Writes small GGUF and safetensors files, and kernels that take their weights.

import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { roundUp } from '#src/integers.js';
import { encode } from '#src/tensor/codec.js';
import { createRandom } from '#src/tensor/random.js';
import { writeFiles } from './direct-kernels.js';
import { scratchFolder } from './folders.js';

export const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
export const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
export const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

/** The number, and the values and bytes of a block. */
const GGUF_TYPES = { f32: [0, 1, 4], f16: [1, 1, 2], q4_0: [2, 32, 18], q8_0: [8, 32, 34], q4_k: [12, 256, 144] };
const DTYPE_BYTES = { F32: 4, F16: 2, BF16: 2, I32: 4, U32: 4, I8: 1, U8: 1, F8_E4M3: 1 };

const product = (lengths) => lengths.reduce((left, right) => left * right, 1);

/** What has no bytes given stays a hole in the file. */
function writeSparse(path, size, pieces) {
  const descriptor = openSync(path, 'w');
  ftruncateSync(descriptor, size);
  for (const [at, bytes] of pieces) if (bytes) writeSync(descriptor, bytes, 0, bytes.length, at);
  closeSync(descriptor);
  return path;
}

/** Each tensor is `[name, type, lengths, bytes?, offset?]`, with its lengths outermost first. */
export function writeGguf(
  tensors,
  { path = join(scratchFolder(), 'model.gguf'), version = 3, keys = [], alignment = 32 } = {},
) {
  let end = 0;
  const placed = tensors.map(([name, type, lengths, bytes, offset = end]) => {
    const [code, length, size] = GGUF_TYPES[type];
    end = roundUp(end + (product(lengths) / length) * size, alignment);
    const entry = [text(name), u32(lengths.length), ...lengths.toReversed().map(u64), u32(code), u64(offset)];
    return { entry, offset, bytes };
  });
  const counts = [u64(tensors.length), u64(keys.length)];
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    u32(version),
    ...counts,
    ...keys.flat(),
    ...placed.flatMap(({ entry }) => entry),
  ]);
  const start = roundUp(header.length, alignment);
  return writeSparse(path, start + end, [[0, header], ...placed.map(({ offset, bytes }) => [start + offset, bytes])]);
}

export function writeSafetensors(tensors, path = join(scratchFolder(), 'model.safetensors')) {
  let end = 0;
  const entries = tensors.map(([name, dtype, shape]) => {
    const first = end;
    end += product(shape) * DTYPE_BYTES[dtype];
    return [name, { dtype, shape, data_offsets: [first, end] }];
  });
  const header = text(JSON.stringify({ __metadata__: { format: 'pt' }, ...Object.fromEntries(entries) }));
  const pieces = entries.map(([, { data_offsets }], at) => [header.length + data_offsets[0], tensors[at][3]]);
  return writeSparse(path, header.length + end, [[0, header], ...pieces]);
}

const random = createRandom(1, 'weights');

export const randomBytes = (count) => new Uint8Array(count).map(() => random.integer(0, 255));
export const randomValues = (count) => new Float64Array(count).map(() => random.uniform() - 0.5);
export const randomOf = (type, count) => encode(type, randomValues(count));

export function randomQ4k(count) {
  const bytes = randomBytes((count / 256) * 144);
  for (let at = 0; at < bytes.length; at += 144)
    bytes.set(
      encode(
        'f16',
        randomValues(2).map((value) => value / 64),
      ),
      at,
    );
  return bytes;
}

const HALF = `
function half(at: usize): f32 {
  const bits = load<u16>(at) as u32;
  return reinterpret<f32>(((bits & 0x8000) << 16) | ((bits & 0x7fff) << 13)) * reinterpret<f32>(0x77800000);
}`;

/** The manifest of a kernel with a plain A, in which `weight` gives B at step p of column j. */
function kernelOf(name, parameters, weight, keys, finish = 'sum') {
  const source = `${HALF}
export function matmul(m: i32, n: i32, k: i32, a: usize, c: usize, ${parameters}): void {
  for (let i = 0; i < m; i++) for (let j = 0; j < n; j++) {
    let sum: f32 = 0;
    for (let p = 0; p < k; p++) {
      ${weight}
      sum += load<f32>(a + 4 * (i * k + p)) * value;
    }
    store<f32>(c + 4 * (i * n + j), ${finish});
  }
}`;
  const args = ['m', 'n', 'k', 'a', 'c', ...parameters.split(', ').map((one) => one.split(':')[0])];
  const manifest = { source: `${name}.ts`, tile: { mr: 1, nr: 1 }, args, ...keys };
  return writeFiles({ [`${name}.ts`]: source, [`${name}.kernel.json`]: manifest });
}

/** With `wrongFrom`, it leaves the minima out of that column and the later ones. */
export const q4kKernel = (wrongFrom = 2 ** 30) =>
  kernelOf(
    'k_quant',
    'b: usize, bias: usize, low: f32',
    `const block = b + ((j * k + p) >> 8) * 144, g = (p & 255) >> 5, s = block + 4 + g;
      const scale = g < 4 ? load<u8>(s) & 63 : (load<u8>(s + 4) & 15) | ((load<u8>(s - 4) >> 6) << 4);
      const least = g < 4 ? load<u8>(s + 4) & 63 : (load<u8>(s + 4) >> 4) | ((load<u8>(s) >> 6) << 4);
      const q = ((load<u8>(block + 16 + (g >> 1) * 32 + (p & 31)) as i32) >> ((g & 1) * 4)) & 15;
      const value = half(block) * f32(scale) * f32(q) - (j < ${wrongFrom} ? half(block + 2) * f32(least) : 0);`,
    {
      types: { b: 'q4_k' },
      epilogue: [
        { op: 'col-add', operand: 'bias' },
        { op: 'scalar-max', operand: 'low' },
      ],
    },
    'max(sum + load<f32>(bias + 4 * j), low)',
  );

/** Four-bit codes with a scale and a bias for each G, as MLX has them. A `mask` of 7 loses a bit. */
export const groupKernel = (mask = 15, keys = {}) =>
  kernelOf(
    'groups',
    'G: i32, q: usize, biases: usize, scales: usize',
    `const at = j * k + p, g = 2 * (at / G);
      const value = f32(((load<u8>(q + (at >> 1)) as i32) >> ((at & 1) * 4)) & ${mask}) * half(scales + g) + half(biases + g);`,
    {
      vary: { G: [96, 32, 64] },
      shape: { k: { multipleOf: 'G' } },
      fields: {
        q: { type: 'u4', over: { j: 'n', p: 'k' } },
        biases: { type: 'f16', over: { j: 'n', g: 'k / G' } },
        scales: { type: 'f16', over: { j: 'n', g: 'k / G' } },
      },
      decode: { b: 'biases[j, floor(p / G)] + q[j, p] * scales[j, floor(p / G)]' },
      ...keys,
    },
  );
