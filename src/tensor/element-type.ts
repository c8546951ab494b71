// The element types, and how much room each takes.

import { UsageError } from '../errors.js';
import { roundUp } from '../integers.js';
import type { BlockFormat } from './block-formats/format.js';
import { nbits } from './block-formats/nbits.js';
import { q4_0 } from './block-formats/q4_0.js';
import { q4_k } from './block-formats/q4_k.js';
import { q6_k } from './block-formats/q6_k.js';
import { q8_0 } from './block-formats/q8_0.js';

const block = (format: BlockFormat) => ({ kind: 'block', bits: (8 * format.bytes) / format.length, format }) as const;

export const ELEMENT_TYPES = {
  f64: { kind: 'float', bits: 64 },
  f32: { kind: 'float', bits: 32 },
  f16: { kind: 'float', bits: 16 },
  bf16: { kind: 'float', bits: 16 },
  e4m3: { kind: 'float', bits: 8 },
  e5m2: { kind: 'float', bits: 8 },
  e2m1: { kind: 'float', bits: 4 },
  i32: { kind: 'integer', bits: 32 },
  i16: { kind: 'integer', bits: 16 },
  i8: { kind: 'integer', bits: 8 },
  u8: { kind: 'integer', bits: 8 },
  i4: { kind: 'integer', bits: 4 },
  q4_0: block(q4_0),
  q8_0: block(q8_0),
  q4_k: block(q4_k),
  q6_k: block(q6_k),
  nbits: block(nbits),
} as const;

export type ElementType = keyof typeof ELEMENT_TYPES;

type Kinds = { [T in ElementType]: (typeof ELEMENT_TYPES)[T]['kind'] };
type TypesOfKind<Kind> = { [T in ElementType]: Kinds[T] extends Kind ? T : never }[ElementType];
export type IntegerType = TypesOfKind<'integer'>;
export type BlockType = TypesOfKind<'block'>;

export const isInteger = (type: ElementType): type is IntegerType => ELEMENT_TYPES[type].kind === 'integer';

export const accumulatorFor = (type: ElementType): ElementType =>
  isInteger(type) ? 'i32' : type === 'f64' ? 'f64' : 'f32';

export const isBlock = (type: ElementType): type is BlockType => ELEMENT_TYPES[type].kind === 'block';

/** The values that share a scale, and so are never cut apart. It is 1 for a type without blocks. */
export const blockLengthOf = (type: ElementType): number => (isBlock(type) ? ELEMENT_TYPES[type].format.length : 1);

/** Bytes that hold `count` consecutive elements, in whole bytes and whole blocks. */
export function bytesFor(type: ElementType, count: number): number {
  return Math.ceil((roundUp(count, blockLengthOf(type)) * ELEMENT_TYPES[type].bits) / 8);
}

export const INTEGER_RANGES: Readonly<Record<IntegerType, readonly [least: number, greatest: number]>> = {
  i32: [-(2 ** 31), 2 ** 31 - 1],
  i16: [-32768, 32767],
  i8: [-128, 127],
  u8: [0, 255],
  i4: [-8, 7],
};

export function checkElementType(type: string, allowed: readonly string[] = Object.keys(ELEMENT_TYPES)): void {
  if (!allowed.includes(type)) throw new UsageError(`The type must be one of ${allowed.join(', ')}, but got ${type}.`);
}
