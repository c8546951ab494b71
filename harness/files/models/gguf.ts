// Reads the header of a GGUF file, version 2 or 3. Of its metadata only the alignment matters, and the rest is skipped.

import { UsageError } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { countOf } from '../../../src/tensor/lengths.js';
import { viewOf } from '../npy.js';
import {
  type ByteSource,
  checkLengths,
  checkPlaces,
  damaged,
  MAX_NAME_BYTES,
  MAX_NESTING,
  MAX_RANK,
  MAX_TENSORS,
  type ModelTensor,
  quote,
} from './header.js';

/** By ggml's number: the name, and the values and bytes in one block. */
const TENSOR_TYPES: Readonly<Record<number, readonly [name: string, length: number, bytes: number]>> = {
  0: ['f32', 1, 4],
  1: ['f16', 1, 2],
  2: ['q4_0', 32, 18],
  3: ['q4_1', 32, 20],
  6: ['q5_0', 32, 22],
  7: ['q5_1', 32, 24],
  8: ['q8_0', 32, 34],
  9: ['q8_1', 32, 36],
  10: ['q2_k', 256, 84],
  11: ['q3_k', 256, 110],
  12: ['q4_k', 256, 144],
  13: ['q5_k', 256, 176],
  14: ['q6_k', 256, 210],
  15: ['q8_k', 256, 292],
  16: ['iq2_xxs', 256, 66],
  17: ['iq2_xs', 256, 74],
  18: ['iq3_xxs', 256, 98],
  19: ['iq1_s', 256, 50],
  20: ['iq4_nl', 32, 18],
  21: ['iq3_s', 256, 110],
  22: ['iq2_s', 256, 82],
  23: ['iq4_xs', 256, 136],
  24: ['i8', 1, 1],
  25: ['i16', 1, 2],
  26: ['i32', 1, 4],
  27: ['i64', 1, 8],
  28: ['f64', 1, 8],
  29: ['iq1_m', 256, 56],
  30: ['bf16', 1, 2],
  34: ['tq1_0', 256, 54],
  35: ['tq2_0', 256, 66],
  39: ['mxfp4', 32, 17],
};

export const isGgufBlockType = (type: string): boolean =>
  Object.values(TENSOR_TYPES).some(([name, length]) => name === type && length > 1);

const MAGIC = 0x46554747;
const [UINT32, STRING, ARRAY] = [4, 8, 9];
/** By the number of a metadata type. A string or an array takes at least this much. */
const VALUE_BYTES = [1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8];
const DEFAULT_ALIGNMENT = 32;
const MAX_KEYS = 2 ** 16;
const MAX_KEY_BYTES = 2 ** 16;
/** The largest vocabularies take a tenth of this. */
const MAX_HEADER_BYTES = 2 ** 27;
const CHUNK_BYTES = 2 ** 18;

class Cursor {
  at = 0;
  #start = 0;
  #chunk = viewOf(new Uint8Array());

  constructor(readonly source: ByteSource) {}

  /** Throws unless that many more bytes can belong to the header. */
  need(bytes: number, what: string): void {
    if (this.at + bytes > this.source.size) throw damaged(this.source, `${what} runs past the end of the file`);
    if (this.at + bytes > MAX_HEADER_BYTES)
      throw damaged(this.source, `${what} takes the header past the limit of ${MAX_HEADER_BYTES >> 20} MiB`);
  }

  skip(bytes: number, what: string): void {
    this.need(bytes, what);
    this.at += bytes;
  }

  /** Where the next bytes are in the chunk. */
  #take(bytes: number): number {
    const { at } = this;
    this.skip(bytes, 'the header');
    if (this.at > this.#start + this.#chunk.byteLength) {
      this.#start = at;
      this.#chunk = viewOf(this.source.read(at, Math.min(CHUNK_BYTES, this.source.size - at)));
    }
    return at - this.#start;
  }

  u32(): number {
    const at = this.#take(4);
    return this.#chunk.getUint32(at, true);
  }

  u64(): number {
    return this.u32() + 2 ** 32 * this.u32();
  }

  limited(count: number, limit: number, what: string): number {
    if (count > limit) throw damaged(this.source, `it claims ${count} ${what}, and the limit is ${limit}`);
    return count;
  }

  text(limit: number, what: string): string {
    const length = this.limited(this.u64(), limit, `bytes in ${what}`);
    const at = this.#take(length);
    return new TextDecoder().decode(new Uint8Array(this.#chunk.buffer, this.#chunk.byteOffset + at, length));
  }
}

function skipValues(cursor: Cursor, type: number, count: number, what: string, depth = 0): void {
  if (type >= VALUE_BYTES.length) throw damaged(cursor.source, `${what} has the unknown type ${type}`);
  if (depth > MAX_NESTING) throw damaged(cursor.source, `${what} is nested more than ${MAX_NESTING} deep`);
  cursor.need(count * VALUE_BYTES[type], what);
  if (type === STRING) for (let at = 0; at < count; at++) cursor.skip(cursor.u64(), what);
  else if (type === ARRAY)
    for (let at = 0; at < count; at++) skipValues(cursor, cursor.u32(), cursor.u64(), what, depth + 1);
  else cursor.skip(count * VALUE_BYTES[type], what);
}

function alignmentIn(cursor: Cursor, keys: number): number {
  let alignment = DEFAULT_ALIGNMENT;
  for (let at = 0; at < keys; at++) {
    const [key, type] = [cursor.text(MAX_KEY_BYTES, 'a key'), cursor.u32()];
    if (key === 'general.alignment') alignment = type === UINT32 ? cursor.u32() : 0;
    else skipValues(cursor, type, 1, `the value of ${quote(key.slice(0, 80))}`);
    if (alignment === 0) throw damaged(cursor.source, 'general.alignment is no uint32 above 0');
  }
  return alignment;
}

/** Its offset still counts from the start of the data. */
function readTensor(cursor: Cursor, alignment: number): ModelTensor {
  const { source } = cursor;
  const name = cursor.text(MAX_NAME_BYTES, "a tensor's name");
  const rank = cursor.limited(cursor.u32(), MAX_RANK, `dimensions for ${quote(name)}`);
  const lengths = Array.from({ length: rank }, () => cursor.u64()).reverse();
  checkLengths(source, name, lengths);
  const [code, offset] = [cursor.u32(), cursor.u64()];
  const [type, length, bytes] = TENSOR_TYPES[code] ?? [`GGUF type ${code}`, 1, 0];
  if ((lengths.at(-1) ?? 1) % length !== 0)
    throw damaged(source, `the rows of ${quote(name)} are no whole number of ${type} blocks`);
  if (offset % alignment !== 0) throw damaged(source, `the offset of ${quote(name)} is no multiple of ${alignment}`);
  return { name, type, lengths, file: source.file, offset, bytes: (countOf(lengths) / length) * bytes };
}

export function readGguf(source: ByteSource): ModelTensor[] {
  const cursor = new Cursor(source);
  if (cursor.u32() !== MAGIC) throw new UsageError(`${source.file} is not a GGUF file: it does not start with "GGUF".`);
  const version = cursor.u32();
  if (version !== 2 && version !== 3) {
    const kind = version > 0 && version % 2 ** 24 === 0 ? 'is big-endian' : `has GGUF version ${version}`;
    throw new UsageError(`${source.file} ${kind}. Little-endian files of versions 2 and 3 can be read.`);
  }
  const count = cursor.limited(cursor.u64(), MAX_TENSORS, 'tensors');
  const alignment = alignmentIn(cursor, cursor.limited(cursor.u64(), MAX_KEYS, 'keys'));
  const tensors = Array.from({ length: count }, () => readTensor(cursor, alignment));
  for (const tensor of tensors) tensor.offset += roundUp(cursor.at, alignment);
  checkPlaces(source, tensors);
  return tensors;
}
