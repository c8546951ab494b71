// Takes a problem's fields from a user's arrays or from the bytes of their buffers, and gives them back for a dump.

import { UsageError } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import { readBuffer } from '../../../src/manifest/fields/buffers.js';
import {
  type FieldType,
  type FieldValues,
  fieldArray,
  integerRangeOf,
  isFloatField,
} from '../../../src/manifest/fields/field-type.js';
import {
  decodedSides,
  extentsOf,
  fieldsIn,
  fieldsOfSide,
  rangeOf,
  type Storage,
} from '../../../src/manifest/fields/storage.js';
import { type ElementType, INTEGER_RANGES } from '../../../src/tensor/element-type.js';
import { countOf } from '../../../src/tensor/lengths.js';
import { type Problem, storageScope } from '../../model/problem.js';
import { decodesInBands } from '../../reference/columns.js';
import { computeFields, decodeSide } from '../../reference/decode.js';
import { fieldFormat, roundIn } from '../../reference/formats.js';
import { type NpyArray, showLengths } from '../npy.js';
import { type DataSet, findArray } from '../npz.js';
import { BYTES, bufferArray, bytesOfArray, decodedName, exactBytesOf, isDrawn } from './arrays.js';

function checkField(problem: Problem, storage: Storage, name: string, values: ArrayLike<number>, data: DataSet): void {
  const field = storage.fields[name];
  const { integer, least: lowest, greatest: highest } = fieldFormat(field.type);
  const range = rangeOf(field, storageScope(problem, storage));
  const [least, greatest] = [Math.max(range[0], lowest), Math.min(range[1], highest)];
  for (let at = 0; at < values.length; at++) {
    const value = values[at];
    if (value >= least && value <= greatest && (!integer || Number.isInteger(value))) continue;
    // Only a case of the harness's own knows whether the kernel has promised anything of a NaN or an infinity.
    if (!Number.isFinite(value) && !integer && data.origin) continue;
    const takes = `${integer ? 'whole' : 'finite'} numbers from ${least} to ${greatest}`;
    const hint = data.weight ? ` Does the manifest describe ${data.weight.type}?` : '';
    throw new UsageError(`${data.file}: ${name} holds ${value} at flat index ${at}, but it takes ${takes}.${hint}`);
  }
}

/** Sets the fields that lie in the bytes. The call gets those very bytes, unless one of its fields is worked out here. */
export function takeBuffer(problem: Problem, storage: Storage, buffer: string, bytes: Uint8Array, data: DataSet): void {
  const scope = storageScope(problem, storage);
  const needed = exactBytesOf(storage, buffer, scope);
  if (bytes.length < needed || bytes.length > roundUp(needed, 4))
    throw new UsageError(
      `${data.file}: the buffer ${buffer} has ${bytes.length} bytes, but this kernel needs ${needed}.`,
    );
  const fields = Object.entries(readBuffer(storage, buffer, scope, bytes));
  const drawn = fields.filter(([name]) => isDrawn(storage, name));
  for (const [name, values] of drawn) checkField(problem, storage, name, values, data);
  problem.fields = { ...problem.fields, ...Object.fromEntries(drawn) };
  if (drawn.length === fields.length) problem.buffers = { ...problem.buffers, [buffer]: bytes.subarray(0, needed) };
}

/** Neighbouring axes may be joined or split, and those of length 1 left out. */
function hasLengths(given: readonly number[], wanted: readonly number[]): boolean {
  const ends = (lengths: readonly number[]) => [1, ...lengths.map((_, axis) => countOf(lengths.slice(0, axis + 1)))];
  const within = (few: number[], many: number[]) => few.every((end) => many.includes(end));
  const [left, right] = [ends(given), ends(wanted)];
  return countOf(given) === countOf(wanted) && (within(left, right) || within(right, left));
}

/** Sets one field, and returns whether its values had to be rounded. */
export function takeField(problem: Problem, storage: Storage, name: string, array: NpyArray, data: DataSet): boolean {
  const { type, over } = storage.fields[name];
  const wanted = extentsOf(storage.fields[name], storageScope(problem, storage));
  if (!hasLengths(array.lengths, wanted)) {
    const axes = over.length > 0 ? ` (${over.map(([, extent]) => extent).join(' by ')})` : '';
    const sizes = `${showLengths(array.lengths)}, but this kernel needs ${showLengths(wanted)}${axes}`;
    throw new UsageError(`${data.file}: ${name} is ${sizes}.`);
  }
  const format = fieldFormat(type);
  const held = format.integer ? array.values : Float64Array.from(array.values, (value) => roundIn(format, value));
  checkField(problem, storage, name, held, data);
  const values = fieldArray(type, held.length);
  values.set(held);
  problem.fields = { ...problem.fields, [name]: values };
  return !format.integer && array.values.some((value, at) => Math.abs(value - held[at]) > 0);
}

/** Decodes the operands, which checks every index. A large B is left to be decoded a band at a time. */
export function decodeOperands(problem: Problem, storage: Storage): void {
  for (const side of decodedSides(storage)) {
    computeFields(problem, storage, fieldsOfSide(storage, side));
    const waits = side === 'b' && problem.batch === 1 && decodesInBands(problem.formula, problem.n, problem.k);
    if (waits) problem.values.b = new Float64Array();
    else decodeSide(problem, storage, side);
  }
}

const differ = (left: ArrayLike<number>, right: ArrayLike<number>): boolean =>
  left.length !== right.length || Array.prototype.some.call(left, (x, at) => !Object.is(x + 0, right[at] + 0));

/** The problem has its plain operands already. Returns notes, and the arrays that had a meaning. */
export function takeFields(problem: Problem, storage: Storage, data: DataSet): { notes: string[]; used: NpyArray[] } {
  const scope = storageScope(problem, storage);
  const notes: string[] = [];
  const used = new Set<NpyArray | undefined>();
  const spare = new Map<string, Uint8Array>();
  for (const buffer of Object.keys(storage.buffers)) {
    const array = bufferArray(data, storage, buffer);
    const field = Object.hasOwn(storage.fields, buffer) && array === findArray(data, buffer) && storage.fields[buffer];
    if (!array || (field && array.values.length === countOf(extentsOf(field, scope)))) continue;
    used.add(array);
    const isGiven = (name: string) => !isDrawn(storage, name) || (findArray(data, name) ?? array) !== array;
    if (fieldsIn(storage, buffer).every(isGiven)) spare.set(buffer, bytesOfArray(array));
    else takeBuffer(problem, storage, buffer, bytesOfArray(array), data);
  }
  const taken = { ...problem.fields };
  for (const [name, { type, buffer }] of Object.entries(storage.fields)) {
    if (!isDrawn(storage, name) || Object.hasOwn(taken, name)) continue;
    const array = findArray(data, name);
    if (!array) {
      const bytes = buffer ? `, or the bytes of its buffer as ${buffer}${BYTES}` : '';
      const names = Object.keys(data.arrays).join(', ');
      throw new UsageError(`${data.file} has no array named ${name}, only ${names}. Give that field${bytes}.`);
    }
    used.add(array);
    if (takeField(problem, storage, name, array, data)) notes.push(`${data.file}: ${name} is rounded to ${type}`);
  }
  decodeOperands(problem, storage);
  computeFields(problem, storage, Object.keys(storage.fields));

  // What follows from the fields need not be given. If it is, and says otherwise, the user must hear which counted.
  const fields = problem.fields ?? {};
  const overruled = (name: string) =>
    notes.push(`${data.file}: ${name} differs from what the rest gives, and is not used`);
  const decoded = decodedSides(storage).map((side) => [decodedName(storage, side), problem.values[side]] as const);
  for (const [name, values] of [...Object.entries(fields), ...decoded]) {
    const array = findArray(data, name);
    if (!array || used.has(array)) continue;
    used.add(array);
    if (values.length > 0 && differ(array.values, values)) overruled(name);
  }
  for (const [buffer, bytes] of spare) {
    const needed = exactBytesOf(storage, buffer, scope);
    const read = bytes.length >= needed ? Object.entries(readBuffer(storage, buffer, scope, bytes)) : undefined;
    if (!read || read.some(([name, values]) => differ(values, fields[name]))) overruled(`the buffer ${buffer}`);
    else problem.buffers = { ...problem.buffers, [buffer]: bytes.subarray(0, needed) };
  }
  return { notes, used: [...used].filter((array) => array !== undefined) };
}

/** The narrowest of NumPy's types that holds every value. */
function dumpedType(type: FieldType): ElementType {
  if (isFloatField(type)) return type === 'f64' || type === 'f16' ? type : 'f32';
  const [least, greatest] = integerRangeOf(type);
  const holds = (name: keyof typeof INTEGER_RANGES) =>
    least >= INTEGER_RANGES[name][0] && greatest <= INTEGER_RANGES[name][1];
  return (['u8', 'i8', 'i16', 'i32'] as const).find(holds) ?? 'f64';
}

export function arraysOfFields(problem: Problem, storage: Storage): Record<string, NpyArray> {
  const scope = storageScope(problem, storage);
  const arrayOf = (name: string, values: FieldValues): NpyArray => {
    const field = storage.fields[name];
    return { type: dumpedType(field.type), lengths: extentsOf(field, scope), values };
  };
  return Object.fromEntries(
    Object.entries(problem.fields ?? {}).map(([name, values]) => [name, arrayOf(name, values)]),
  );
}
