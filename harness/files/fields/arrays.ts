// Which of a user's arrays stands for a field, a buffer or a decoded operand.

import type { Scope } from '../../../src/manifest/expression.js';
import { bufferLength } from '../../../src/manifest/fields/buffers.js';
import { fieldsIn, leastBytesOf, type Side, type Storage } from '../../../src/manifest/fields/storage.js';
import { encode } from '../../../src/tensor/codec.js';
import { isInteger } from '../../../src/tensor/element-type.js';
import type { NpyArray } from '../npy.js';
import { type DataSet, findArray } from '../npz.js';

/** After a buffer's name, its bytes. */
export const BYTES = '.bytes';

/** Whether the field has values of its own, and is neither a table nor computed. */
export const isDrawn = ({ fields }: Storage, name: string): boolean =>
  Object.hasOwn(fields, name) && fields[name].is === undefined && !fields[name].values;

/** A field may have the name of the operand that is decoded from it. */
export const decodedName = ({ fields }: Storage, side: Side): string =>
  Object.hasOwn(fields, side) ? `${side}.decoded` : side;

/** Under the name of a decoded operand, floats are its values and integers its bytes. */
export const holdsFloats = ({ type, itemBytes }: NpyArray): boolean => !isInteger(type) && !itemBytes;

export function bytesOfArray({ type, values, itemBytes }: NpyArray): Uint8Array {
  if (values instanceof Uint8Array) return values;
  if (!itemBytes) return encode(type, values);
  const Words = itemBytes === 2 ? Uint16Array : Uint32Array;
  return new Uint8Array((itemBytes === 8 ? BigInt64Array.from(values, BigInt) : Words.from(values)).buffer);
}

/** The array that may hold a buffer's bytes. Under the name of a field too, it may be that field instead. */
export function bufferArray(data: DataSet, storage: Storage, buffer: string): NpyArray | undefined {
  const plain = findArray(data, buffer);
  const isDecoded = plain && Object.hasOwn(storage.decode, buffer) && holdsFloats(plain);
  return findArray(data, buffer + BYTES) ?? (isDecoded ? undefined : plain);
}

/** A buffer's length. Only one that may have gaps needs each of its elements visited. */
export function exactBytesOf(storage: Storage, buffer: string, scope: Scope): number {
  const isDense = fieldsIn(storage, buffer).every((name) => storage.fields[name].at === undefined);
  return (isDense || storage.buffers[buffer].bytes !== undefined ? leastBytesOf : bufferLength)(storage, buffer, scope);
}
