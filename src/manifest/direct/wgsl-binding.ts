// Fills one WGSL resource from its entry in `bindings`: values by their declared types, then perhaps a buffer.

import { UsageError } from '../../errors.js';
import { range, roundUp } from '../../integers.js';
import { encode } from '../../tensor/codec.js';
import type { Resource } from '../../wgsl/language/reflect.js';
import { scalarsIn, typeName, type WgslType } from '../../wgsl/language/types.js';
import { namesIn, type Scope, type Value } from '../expression.js';
import type { Field } from '../schema.js';
import type { DirectSpec } from './kernel.js';
import { bufferNames, leavesOf } from './names.js';
import { typedValue, wholeValue } from './values.js';

type Slot = ReturnType<typeof scalarsIn>[number] & { value: Value };

/** The array that ends `type`, if it has one, and where that starts. */
export function trailingArray(type: WgslType): { offset: number; stride: number; count?: number } | undefined {
  if (type.kind === 'array') return { offset: 0, stride: type.stride, count: type.count };
  const last = type.kind === 'struct' ? type.members.at(-1) : undefined;
  const inner = last && trailingArray(last.type);
  return inner && { ...inner, offset: last.offset + inner.offset };
}

/** The parts that a list of `length` values fills, each with its offset. */
function partsOf(type: WgslType, length: number): { name?: string; type: WgslType; offset: number }[] {
  if (type.kind === 'struct') return type.members;
  if (!('stride' in type)) return [{ type, offset: 0 }];
  return range(type.count ?? length).map((index) => ({ type: type.element, offset: index * type.stride }));
}

function slotsOf(type: WgslType, field: Field, offset: number): Slot[] {
  const scalars = scalarsIn(type, offset);
  const list = typeof field === 'object' ? field : [field];
  // A flat list with a value for every scalar can mean only one thing, however the type nests.
  if (list.length === scalars.length && list.every((value) => typeof value !== 'object')) {
    return scalars.map((scalar, index) => ({ ...scalar, value: list[index] }));
  }
  const parts = partsOf(type, list.length);
  if (parts.length !== list.length) {
    const names = type.kind === 'struct' ? ` (${parts.map(({ name }) => name).join(', ')})` : '';
    const counts = `takes a list of ${parts.length}${names}, and this has ${list.length}`;
    throw new UsageError(`${typeName(type)} ${counts}. Give a value for each, with 0 for padding.`);
  }
  return parts.flatMap((part, index) => slotsOf(part.type, list[index], offset + part.offset));
}

function bytesOf(scope: Scope, { value, name }: Slot): Uint8Array {
  if (name === 'f32' || name === 'f16') return encode(name, [scope.evaluate(value)]);
  if (name === 'i32') return encode('i32', [wholeValue(scope, value, -(2 ** 31), 2 ** 31 - 1)]);
  return encode('i32', [typedValue(scope, value, 'i32')]);
}

/** `header` holds the list's values, and is the whole binding unless an operand or scratch `buffer` follows it. */
export function bindResource(spec: DirectSpec, scope: Scope, resource: Resource, field: Field) {
  const { type, name, space } = resource;
  if (space === 'handle') throw new UsageError(`${name} is a ${typeName(type)}, and only buffers can be bound.`);
  const buffers = bufferNames(spec);
  const list = typeof field === 'object' ? field : [field];
  const last = list.at(-1);
  const buffer = typeof last === 'string' && buffers.includes(last) ? last : undefined;
  const values = buffer ? list.slice(0, -1) : field;
  const mentioned = leavesOf(values).flatMap(({ value }) => namesIn(value));
  const misplaced = mentioned.find((other) => buffers.includes(other));
  if (misplaced) throw new UsageError(`WGSL has no addresses: "${misplaced}" can only stand alone, or last in a list.`);

  const tail = trailingArray(type);
  let slots: Slot[] = [];
  let length = 0;
  if (!buffer) {
    slots = slotsOf(type, field, 0);
    length = bindingBytes(type, Math.max(type.size, ...slots.map((slot) => slot.offset + 2)));
  } else if (list.length > 1) {
    if (!tail) throw new UsageError(`${typeName(type)} does not end in an array that could hold "${buffer}".`);
    // The values fill what is left of the type without the array that ends it.
    const head = type.kind === 'struct' ? { ...type, members: type.members.slice(0, -1) } : type;
    slots = slotsOf(head, values, 0);
    length = type.kind === 'array' ? (list.length - 1) * tail.stride : tail.offset;
  } else if (tail && tail.offset > 0 && tail.count === undefined && !Object.hasOwn(spec.scratch, buffer)) {
    const example = `[["m", "k"], "${buffer}"]`;
    throw new UsageError(`${typeName(type)} has members before its array. List their values first, as in ${example}.`);
  }
  const header = new Uint8Array(length);
  for (const slot of slots) header.set(bytesOf(scope, slot), slot.offset);
  return { resource, header, buffer };
}

/** The size of a binding of `type` that holds `bytes`: whole array elements, at least one, and whole words. */
export function bindingBytes(type: WgslType, bytes: number): number {
  const tail = trailingArray(type);
  if (!tail || tail.count !== undefined) return roundUp(Math.max(bytes, type.size), 4);
  const least = roundUp(tail.offset + tail.stride, type.align);
  return roundUp(Math.max(least, tail.offset + roundUp(bytes - tail.offset, tail.stride)), 4);
}
