// The arrays that hold a case's numbers: doubles, or for a large array the narrowest kind that loses nothing.

import { decode } from '../../src/tensor/codec.js';
import { bytesFor, type ElementType } from '../../src/tensor/element-type.js';

export type Values = Float64Array | Float32Array | Int32Array | Int16Array | Int8Array | Uint8Array;

/** An array of more elements is large: it is held in a narrow kind, and never copied or judged all at once. */
export const MOST_AT_ONCE = 2 ** 20;

/** The elements of a large array that are worked on together. */
export const STRETCH = 2 ** 16;

/** The types that have a typed array of their own. */
const NATIVE = {
  f64: Float64Array,
  f32: Float32Array,
  i32: Int32Array,
  i16: Int16Array,
  i8: Int8Array,
  u8: Uint8Array,
} as const;

const isNative = (type: ElementType): type is keyof typeof NATIVE => type in NATIVE;

export function valuesFor(type: ElementType, count: number): Values {
  if (count <= MOST_AT_ONCE) return new Float64Array(count);
  return new (isNative(type) ? NATIVE[type] : type === 'i4' ? Int8Array : Float32Array)(count);
}

/** Visits the indices [first, end) of each stretch. An array that is not large is one stretch. */
export function forEachStretch(count: number, visit: (first: number, end: number) => void): void {
  const step = count <= MOST_AT_ONCE ? count : STRETCH;
  for (let first = 0; first < count; first += step) visit(first, Math.min(first + step, count));
}

/** The first `count` values in `bytes`. A large array shares those bytes where its type and their alignment allow. */
export function valuesIn(type: ElementType, bytes: Uint8Array, count: number): Values {
  if (count <= MOST_AT_ONCE) return decode(type, bytes, count);
  if (isNative(type) && bytes.byteOffset % bytesFor(type, 1) === 0)
    return new NATIVE[type](bytes.buffer as ArrayBuffer, bytes.byteOffset, count);
  const values = valuesFor(type, count);
  forEachStretch(count, (first, end) => {
    values.set(decode(type, bytes.subarray(bytesFor(type, first)), end - first), first);
  });
  return values;
}
