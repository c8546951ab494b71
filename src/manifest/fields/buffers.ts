// Puts the values of fields into the bytes of their buffers, and takes them out again.

import { UsageError } from '../../errors.js';
import type { Scope } from '../expression.js';
import { parseOverFields } from '../syntax.js';
import { bitsOf, codecOf, type FieldValues, fieldArray } from './field-type.js';
import { type Arrays, compiledOnce, describeIndices, LoopNest } from './loops.js';
import { countOf, extentsOf, FieldError, fieldsIn, namesOf, type Storage } from './storage.js';

const MAX_BUFFER_BYTES = 2 ** 30;

/** Called with each element of a field in order, and its first bit. */
type Visit = (element: number, bit: number) => void;

const positionsOf = compiledOnce((storage, name: string) => {
  const { over, at, type } = storage.fields[name];
  const nest = new LoopNest(storage, ['fields', name, 'at'], over);
  return nest.compile<Visit>(
    `out(count, ${at === undefined ? `count * ${bitsOf(type)}` : nest.whole(parseOverFields(at))});`,
  );
});

function describeElement(storage: Storage, name: string, element: number, scope: Scope): string {
  const field = storage.fields[name];
  const extents = extentsOf(field, scope);
  const inner = (at: number) => extents.slice(at + 1).reduce((product, extent) => product * extent, 1);
  const indices = extents.map((extent, at) => Math.floor(element / inner(at)) % extent);
  return `${name} ${describeIndices(namesOf(field.over), indices, scope)}`;
}

/** A buffer ends with its last field, unless it is given a length. Throws if a field lies at no bit of it. */
export function bufferLength(storage: Storage, buffer: string, scope: Scope): number {
  const { bytes } = storage.buffers[buffer];
  const stated = bytes === undefined ? undefined : scope.evaluate(bytes);
  const room = 8 * Math.min(stated ?? Infinity, MAX_BUFFER_BYTES);
  let end = 0;
  for (const name of fieldsIn(storage, buffer)) {
    const width = bitsOf(storage.fields[name].type);
    countOf(storage, name, scope);
    positionsOf(storage, name)(scope, {}, (element, bit) => {
      if (bit + width > end) end = bit + width;
      if (Number.isInteger(bit) && bit >= 0 && end <= room) return;
      const limit = room === 8 * MAX_BUFFER_BYTES ? `the limit of ${MAX_BUFFER_BYTES}` : `its ${stated}`;
      const fix =
        Number.isInteger(bit) && bit >= 0
          ? `and so ends past ${limit} bytes`
          : 'and a whole number from 0 up is needed. "at" counts bits; round a quotient with floor()';
      const where = describeElement(storage, name, element, scope);
      throw new FieldError(['fields', name, 'at'], `${where} lies at bit ${bit} of ${buffer}, ${fix}.`);
    });
  }
  return stated ?? Math.ceil(end / 8);
}

function overlapError(storage: Storage, buffer: string, scope: Scope, name: string, element: number, bit: number) {
  const width = bitsOf(storage.fields[name].type);
  let other: string | undefined;
  for (const earlier of fieldsIn(storage, buffer)) {
    const length = bitsOf(storage.fields[earlier].type);
    positionsOf(storage, earlier)(scope, {}, (at, start) => {
      if (start < bit + width && bit < start + length) other ??= describeElement(storage, earlier, at, scope);
    });
  }
  const own = describeElement(storage, name, element, scope);
  const fix = 'Give each field an "at" of its own, counted in bits';
  const message = `${own} lies at bit ${bit} of ${buffer}, and overlaps ${other?.replace(/ \(?when .*/, '')}. ${fix}.`;
  return new FieldError(['fields', name, 'at'], message);
}

/** The lowest bit of a byte comes first. Returns whether any of the bits was taken already. */
function writeBits(bytes: Uint8Array, taken: Uint8Array, bit: number, width: number, code: number): boolean {
  let clash = 0;
  let at = Math.floor(bit / 8);
  for (let shift = bit - 8 * at, left = width; left > 0; left -= 8 - shift, code >>>= 8 - shift, shift = 0, at++) {
    const mask = ((left < 8 ? (1 << left) - 1 : 0xff) << shift) & 0xff;
    clash |= taken[at] & mask;
    taken[at] |= mask;
    bytes[at] = (bytes[at] & ~mask) | ((code << shift) & mask);
  }
  return clash !== 0;
}

function readBits(bytes: Uint8Array, bit: number, width: number): number {
  let at = Math.floor(bit / 8);
  const shift = bit - 8 * at;
  let code = bytes[at] >> shift;
  for (let have = 8 - shift; have < width; have += 8) code |= bytes[++at] << have;
  return (code << (32 - width)) >>> (32 - width);
}

const double = new Float64Array(1);
const halves = new Uint32Array(double.buffer);

/** `dirt` is the byte for the bits that no field covers, unless the buffer has a `fill`. Throws if fields overlap. */
export function writeBuffer(storage: Storage, buffer: string, scope: Scope, fields: Arrays, dirt: number): Uint8Array {
  const bytes = new Uint8Array(bufferLength(storage, buffer, scope)).fill(storage.buffers[buffer].fill ?? dirt);
  const taken = new Uint8Array(bytes.length);
  for (const name of fieldsIn(storage, buffer)) {
    const { type } = storage.fields[name];
    const [values, width, codec] = [fields[name], bitsOf(type), type !== 'f64' && codecOf(type)];
    positionsOf(storage, name)(scope, {}, (element, bit) => {
      if (!codec) double[0] = values[element];
      const clashes = codec
        ? writeBits(bytes, taken, bit, width, codec.toBits(values[element]))
        : writeBits(bytes, taken, bit, 32, halves[0]) || writeBits(bytes, taken, bit + 32, 32, halves[1]);
      if (clashes) throw overlapError(storage, buffer, scope, name, element, bit);
    });
  }
  return bytes;
}

/** The values of every field in the buffer. */
export function readBuffer(
  storage: Storage,
  buffer: string,
  scope: Scope,
  bytes: Uint8Array,
): Record<string, FieldValues> {
  const needed = bufferLength(storage, buffer, scope);
  if (bytes.length < needed) {
    throw new UsageError(
      `${buffer} takes ${needed} bytes ${describeIndices([], [], scope)}, and has only ${bytes.length}.`,
    );
  }
  const read = (name: string) => {
    const { type } = storage.fields[name];
    const values = fieldArray(type, countOf(storage, name, scope));
    const [width, codec] = [bitsOf(type), type !== 'f64' && codecOf(type)];
    positionsOf(storage, name)(scope, {}, (element, bit) => {
      if (!codec) halves.set([readBits(bytes, bit, 32), readBits(bytes, bit + 32, 32)]);
      values[element] = codec ? codec.fromBits(readBits(bytes, bit, width)) : double[0];
    });
    return values;
  };
  return Object.fromEntries(fieldsIn(storage, buffer).map((name) => [name, read(name)]));
}
