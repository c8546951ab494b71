// The arguments of a direct wasm kernel: numbers for its parameters, and lists laid out as C structs.

import { roundUp } from '../../integers.js';
import { encode } from '../../tensor/codec.js';
import { bytesFor, type ElementType, isInteger } from '../../tensor/element-type.js';
import type { ValueType } from '../../wasm/binary/cursor.js';
import { namesIn, type Scope, type Value } from '../expression.js';
import type { Field } from '../schema.js';
import type { DirectSpec } from './kernel.js';
import { scalarType } from './names.js';
import { typedValue, wholeValue } from './values.js';

export interface StructLayout {
  bytes: number;
  align: number;
  fields: { value: Value; type: ElementType; offset: number }[];
}

/** That of the scalar operand in it, a float before an integer. Sizes, strides and addresses are i32. */
function fieldType(spec: DirectSpec, value: Value): ElementType {
  const types = namesIn(value).flatMap((name) => scalarType(spec, name) ?? []);
  return types.find((type) => !isInteger(type)) ?? types[0] ?? 'i32';
}

/** A list within a list is a struct within the struct. */
export function structLayout(spec: DirectSpec, field: Field): StructLayout {
  if (typeof field !== 'object') {
    const type = fieldType(spec, field);
    return { bytes: bytesFor(type, 1), align: bytesFor(type, 1), fields: [{ value: field, type, offset: 0 }] };
  }
  const layout: StructLayout = { bytes: 0, align: 1, fields: [] };
  for (const member of field.map((inner) => structLayout(spec, inner))) {
    const start = roundUp(layout.bytes, member.align);
    for (const inner of member.fields) layout.fields.push({ ...inner, offset: start + inner.offset });
    layout.bytes = start + member.bytes;
    layout.align = Math.max(layout.align, member.align);
  }
  return { ...layout, bytes: roundUp(layout.bytes, layout.align) };
}

export function structBytes({ bytes, fields }: StructLayout, scope: Scope): Uint8Array {
  const struct = new Uint8Array(bytes);
  for (const { value, type, offset } of fields) struct.set(encode(type, [typedValue(scope, value, type)]), offset);
  return struct;
}

export function argumentOf(scope: Scope, value: Value, type: ValueType): number | bigint {
  if (type === 'i64') return BigInt(wholeValue(scope, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER));
  return type === 'i32' ? typedValue(scope, value, 'i32') : scope.evaluate(value);
}
