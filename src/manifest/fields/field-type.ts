// The types of stored fields, and their bits.

import { type BlockType, ELEMENT_TYPES, type ElementType, isBlock } from '../../tensor/element-type.js';
import { isSmallFloat, SMALL_FLOATS } from '../../tensor/small-float.js';

export type FieldType = Exclude<ElementType, BlockType> | 'e8m0' | `${'u' | 'i'}${number}`;

export const FLOAT_FIELD_TYPES = ['f64', 'f32', 'f16', 'bf16', 'e4m3', 'e5m2', 'e2m1', 'e8m0'] as const;

export type FloatFieldType = (typeof FLOAT_FIELD_TYPES)[number];

export const FIELD_TYPE_PATTERN = new RegExp(`^(?:${FLOAT_FIELD_TYPES.join('|')}|[ui](?:[1-9]|[12][0-9]|3[0-2]))$`);

export const isFloatField = (type: FieldType): type is FloatFieldType => !/^[ui]/.test(type);

export function bitsOf(type: FieldType): number {
  if (!isFloatField(type)) return Number(type.slice(1));
  return type === 'e8m0' ? 8 : ELEMENT_TYPES[type].bits;
}

export function integerRangeOf(type: FieldType): [least: number, greatest: number] {
  const span = 2 ** bitsOf(type);
  return type[0] === 'u' ? [0, span - 1] : [-span / 2, span / 2 - 1];
}

/** The element type that holds a field's value when the call passes it as a number. */
export function scalarTypeOf(type: FieldType): ElementType {
  if (type in ELEMENT_TYPES && !isBlock(type as ElementType) && bitsOf(type) >= 8) return type as ElementType;
  return isFloatField(type) ? 'f32' : 'i32';
}

export type FieldValues = Float64Array | Float32Array | Int16Array | Int8Array;

/** The narrowest array that holds every value of the type, since weights may have many millions. */
export function fieldArray(type: FieldType, count: number): FieldValues {
  if (isFloatField(type)) return type === 'f64' ? new Float64Array(count) : new Float32Array(count);
  const [, greatest] = integerRangeOf(type);
  return new (greatest < 2 ** 7 ? Int8Array : greatest < 2 ** 15 ? Int16Array : Float64Array)(count);
}

const E8M0_BIAS = 127;
const E8M0_NAN = 255;

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

export interface FieldCodec {
  /** The value must be one of the type's. */
  toBits(value: number): number;
  fromBits(bits: number): number;
}

/** For every type but f64, whose bits no number holds. */
export function codecOf(type: Exclude<FieldType, 'f64'>): FieldCodec {
  if (!isFloatField(type)) {
    const unused = 32 - bitsOf(type);
    const fromBits = type[0] === 'u' ? (bits: number) => bits : (bits: number) => (bits << unused) >> unused;
    return { toBits: (value) => (value << unused) >>> unused, fromBits };
  }
  if (type === 'e8m0') {
    return {
      toBits: (value) => (Number.isFinite(value) ? Math.round(Math.log2(value)) + E8M0_BIAS : E8M0_NAN),
      fromBits: (bits) => (bits === E8M0_NAN ? Number.NaN : 2 ** (bits - E8M0_BIAS)),
    };
  }
  if (isSmallFloat(type)) {
    const values = SMALL_FLOATS[type].values();
    return { toBits: SMALL_FLOATS[type].toBits, fromBits: (bits) => values[bits] };
  }
  return {
    toBits(value) {
      single[0] = value;
      return singleBits[0];
    },
    fromBits(bits) {
      singleBits[0] = bits;
      return single[0];
    },
  };
}
