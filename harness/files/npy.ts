// Reads and writes NumPy's .npy format.

import { UsageError } from '../../src/errors.js';
import { roundUp } from '../../src/integers.js';
import { encode } from '../../src/tensor/codec.js';
import type { ElementType } from '../../src/tensor/element-type.js';
import { countOf } from '../../src/tensor/lengths.js';
import { MOST_AT_ONCE, type Values, valuesIn } from '../model/values.js';

export interface NpyArray {
  type: ElementType;
  lengths: number[];
  /** In row-major order, whichever order the file has. */
  values: Values;
  /** For integers that are held as `f64`: the size of each in the file. */
  itemBytes?: number;
}

export const showLengths = (lengths: readonly number[]): string => lengths.join('×') || 'a scalar';

/** The most elements in all the arrays of one file or folder. */
export const MAX_ELEMENTS = 2 ** 26;

const MAGIC = [0x93, ...new TextEncoder().encode('NUMPY')];
const MAX_HEADER_BYTES = 10_000;
const MAX_RANK = 32;
const ALIGNMENT = 64;

const TYPES = new Map<string, ElementType>([
  ['f8', 'f64'],
  ['f4', 'f32'],
  ['f2', 'f16'],
  ['i4', 'i32'],
  ['i2', 'i16'],
  ['i1', 'i8'],
  ['u1', 'u8'],
  ['b1', 'u8'],
]);

/** Integers that no kernel takes, but which NumPy makes by default. They are read as `f64`. */
const WIDE_INTEGERS = new Map<string, (view: DataView, at: number) => number>([
  ['u2', (view, at) => view.getUint16(at, true)],
  ['u4', (view, at) => view.getUint32(at, true)],
  ['i8', (view, at) => Number(view.getBigInt64(at, true))],
  ['u8', (view, at) => Number(view.getBigUint64(at, true))],
]);

export const isNpy = (bytes: Uint8Array): boolean => MAGIC.every((byte, index) => bytes[index] === byte);

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function readHeader(bytes: Uint8Array, file: string) {
  if (!isNpy(bytes)) throw new UsageError(`${file} is not a .npy file. Write it with numpy.save.`);
  const cutShort = new UsageError(`${file} is cut short inside its header. Save it again.`);
  if (bytes.length < 12) throw cutShort;
  const version = bytes[6];
  if (version < 1 || version > 3) throw new UsageError(`${file} has .npy version ${version}; 1 to 3 can be read.`);
  const start = version === 1 ? 10 : 12;
  const length = version === 1 ? viewOf(bytes).getUint16(8, true) : viewOf(bytes).getUint32(8, true);
  if (start + length > bytes.length) throw cutShort;
  const text = new TextDecoder().decode(bytes.subarray(start, start + Math.min(length, MAX_HEADER_BYTES)));
  const field = (key: string, value: string) => new RegExp(`['"]${key}['"]\\s*:\\s*${value}`).exec(text)?.[1];
  const dtype = field('descr', `['"]?([^'",]*)`);
  const fortran = field('fortran_order', '(True|False)');
  const lengths = field('shape', '\\(([\\d\\s,L]*)\\)')?.match(/\d+/g) ?? field('shape', '\\((\\s*)\\)');
  if (dtype === undefined || !fortran || lengths === undefined || lengths.length > MAX_RANK) {
    throw new UsageError(`${file} has a damaged header. Save it again with numpy.save.`);
  }
  const sizes = typeof lengths === 'string' ? [] : lengths.map(Number);
  return { dtype, fortran: fortran === 'True', lengths: sizes, data: bytes.subarray(start + length) };
}

/** Moves large data back over the end of its header until it is aligned, which spares a copy. */
function aligned(data: Uint8Array, size: number): Uint8Array {
  const excess = data.byteOffset % size;
  const moved = new Uint8Array(data.buffer, data.byteOffset - excess, data.length + excess);
  return moved.copyWithin(0, excess).subarray(0, data.length);
}

function swapped(data: Uint8Array, size: number): Uint8Array {
  // Sizes are powers of two, so flipping the low bits of an index mirrors it within its element.
  return data.map((_, index) => data[index ^ (size - 1)]);
}

function fromFortranOrder(values: Values, lengths: number[]): Values {
  const strides = lengths.map((_, axis) => countOf(lengths.slice(0, axis)));
  const position = lengths.map(() => 0);
  const result = values.slice();
  for (let to = 0, from = 0; to < result.length; to++) {
    result[to] = values[from];
    for (let axis = lengths.length - 1; axis >= 0; axis--) {
      from += strides[axis];
      if (++position[axis] < lengths[axis]) break;
      from -= strides[axis] * lengths[axis];
      position[axis] = 0;
    }
  }
  return result;
}

/** `room` is how many elements may still be read. A large array takes over `bytes`. */
export function readNpy(bytes: Uint8Array, file: string, room = MAX_ELEMENTS): NpyArray {
  const { dtype, fortran, lengths, data } = readHeader(bytes, file);
  const code = dtype.replace(/^[<>|=]/, '');
  const type = TYPES.get(code);
  const readWide = WIDE_INTEGERS.get(code);
  const fix = "Convert it with astype('float32').";
  if (!type && !readWide) throw new UsageError(`${file} has dtype ${dtype}, not plain floats or integers. ${fix}`);
  const count = countOf(lengths);
  if (!(count <= room) || lengths.some((length) => length > MAX_ELEMENTS)) {
    throw new UsageError(`${file} is ${lengths.join('×')}, which passes the limit of ${MAX_ELEMENTS} elements in all.`);
  }
  const size = Number(code.slice(1));
  if (data.length !== count * size) {
    const fault = data.length < count * size ? 'is cut short' : 'has bytes after its array';
    const sizes = `it should hold ${count * size} bytes of data, not ${data.length}`;
    throw new UsageError(`${file} ${fault}: ${sizes}. Save it again.`);
  }
  const little = dtype[0] === '>' ? swapped(data, size) : count > MOST_AT_ONCE ? aligned(data, size) : data;
  const view = viewOf(little);
  const values = readWide
    ? new Float64Array(count).map((_, index) => readWide(view, index * size))
    : valuesIn(type as ElementType, little, count);
  if (readWide && !values.every(Number.isSafeInteger)) {
    throw new UsageError(`${file} holds an integer past 2^53, which no operand can take.`);
  }
  const ordered = fortran ? fromFortranOrder(values, lengths) : values;
  return type ? { type, lengths, values: ordered } : { type: 'f64', lengths, values: ordered, itemBytes: size };
}

/** A type that NumPy lacks is written as one that holds all its values. */
export function writeNpy({ type, lengths, values }: NpyArray): Uint8Array {
  const widened = type === 'i4' ? (['i1', 'i8'] as const) : (['f4', 'f32'] as const);
  const [code, stored] = [...TYPES].find((entry) => entry[1] === type) ?? widened;
  const shape = lengths.length === 1 ? `${lengths[0]},` : lengths.join(', ');
  const fields = `{'descr': '${code[1] === '1' ? '|' : '<'}${code}', 'fortran_order': False, 'shape': (${shape}), }`;
  const start = MAGIC.length + 4;
  const header = `${fields.padEnd(roundUp(start + fields.length + 1, ALIGNMENT) - start - 1)}\n`;
  const data = encode(stored, values);
  const bytes = new Uint8Array(start + header.length + data.length);
  bytes.set([...MAGIC, 1, 0, header.length & 0xff, header.length >> 8, ...new TextEncoder().encode(header)]);
  bytes.set(data, start + header.length);
  return bytes;
}
