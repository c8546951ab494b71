// How quantized operands are stored: arrays called fields, and the expressions that turn them into numbers.
// It is plain data, and the same for a manifest's own fields and for a format that ships.

import { UsageError } from '../../errors.js';
import type { Path } from '../document.js';
import type { Scope, Value } from '../expression.js';
import { type Expression, parseOverFields, partsOf } from '../syntax.js';
import { bitsOf, type FieldType, integerRangeOf, isFloatField } from './field-type.js';

export type Side = 'a' | 'b';

export type Indices = readonly (readonly [name: string, extent: Value])[];

export interface StoredField {
  type: FieldType;
  /** Outermost first. */
  over: Indices;
  /** Absent if the call passes it as a number, and for the table of a format. */
  buffer?: string;
  /** In bits. Absent if it is dense. */
  at?: Value;
  range?: readonly [Value, Value];
  values?: readonly number[];
  is?: string;
}

export interface FieldBuffer {
  bytes?: Value;
  /** The byte for the bits that no field covers, which are otherwise dirty. */
  fill?: number;
  align: number;
}

export interface Storage {
  fields: Readonly<Record<string, StoredField>>;
  decode: Readonly<Partial<Record<Side, string>>>;
  buffers: Readonly<Record<string, FieldBuffer>>;
  /** The extents of the epilogue's operands, A and B, which `is` may read. The first is the batch's, if there are three. */
  operands: Readonly<Record<string, readonly Value[]>>;
  /** The manifest's, which the expressions may use. */
  defines: Readonly<Record<string, Value>>;
  vary: Readonly<Record<string, readonly number[]>>;
}

/** The indices of a decoded operand, in the order of its loops: a lane is a row of A or a column of B. */
export const DECODE_INDICES: Readonly<Record<Side, Indices>> = {
  a: [
    ['h', 'batch'],
    ['i', 'm'],
    ['p', 'k'],
  ],
  b: [
    ['h', 'batch'],
    ['j', 'n'],
    ['p', 'k'],
  ],
};

/** Elements in one field. */
const MAX_ELEMENTS = 2 ** 28;

/** A mistake in a description, which may show only at some sizes. */
export class FieldError extends UsageError {
  constructor(
    readonly path: Path,
    readonly problem: string,
  ) {
    super(`${path.join('.')}: ${problem}`);
  }
}

export const decodedSides = ({ decode }: Storage): Side[] => (['a', 'b'] as const).filter((side) => side in decode);

export const fieldsIn = ({ fields }: Storage, buffer: string): string[] =>
  Object.keys(fields).filter((name) => fields[name].buffer === buffer);

/** Whether the call passes the field, in its buffer or as a number. */
export function isPassed({ storage, mentions }: { storage?: Storage; mentions: readonly string[] }, name: string) {
  return mentions.includes(storage?.fields[name].buffer ?? name);
}

/** The fields that a call may pass as numbers. */
export const scalarFields = (storage?: Storage): string[] =>
  Object.entries(storage?.fields ?? {}).flatMap(([name, { buffer }]) => (buffer || name.includes('.') ? [] : [name]));

/** Each case asks again, and about every part of a tree. */
const knownMentions = new WeakMap<Expression, { name: string; isBare: boolean }[]>();

/** The names in a tree, but for the indices of its own sums. */
function mentionsIn(tree: Expression) {
  const known = knownMentions.get(tree);
  if (known) return known;
  const parts = partsOf(tree);
  const summed = parts.flatMap((part) => (part.kind === 'sum' ? [part.index] : []));
  const mentions = parts.flatMap((part) => {
    const counts = part.kind === 'element' || (part.kind === 'name' && !summed.includes(part.name));
    return counts ? [{ name: part.name, isBare: part.kind === 'name' }] : [];
  });
  knownMentions.set(tree, mentions);
  return mentions;
}

/** The fields and operands that a tree reads. A bare name is one, unless it is among the `indices`. */
export function arraysIn(storage: Storage, tree: Expression, indices: readonly string[]): string[] {
  const isArray = (name: string) => Object.hasOwn(storage.fields, name) || Object.hasOwn(storage.operands, name);
  const read = mentionsIn(tree).filter(({ name, isBare }) => !isBare || (!indices.includes(name) && isArray(name)));
  return [...new Set(read.map(({ name }) => name))];
}

export const namesOf = (indices: Indices): string[] => indices.map(([name]) => name);

/** The arrays that a computed field reads. */
export function sourcesOf(storage: Storage, name: string): string[] {
  const field: StoredField | undefined = storage.fields[name];
  return field?.is === undefined ? [] : arraysIn(storage, parseOverFields(field.is), namesOf(field.over));
}

/** The given arrays and all that they are computed from, each after its sources. */
export function withSources(storage: Storage, names: readonly string[]): string[] {
  const ordered = new Set<string>();
  const visit = (name: string, waiting: readonly string[]) => {
    if (waiting.includes(name)) throw new FieldError(['fields', name, 'is'], `"${name}" is computed from itself.`);
    if (ordered.has(name)) return;
    for (const source of sourcesOf(storage, name)) visit(source, [...waiting, name]);
    ordered.add(name);
  };
  for (const name of names) visit(name, []);
  return [...ordered];
}

/** The fields that an operand's value depends on. */
export function fieldsOfSide(storage: Storage, side: Side): string[] {
  const tree = parseOverFields(storage.decode[side] ?? 0);
  return withSources(storage, arraysIn(storage, tree, namesOf(DECODE_INDICES[side])));
}

export const extentsOf = ({ over }: StoredField, scope: Scope): number[] =>
  over.map(([, extent]) => scope.evaluate(extent));

export function countOf(storage: Storage, name: string, scope: Scope): number {
  const count = extentsOf(storage.fields[name], scope).reduce((product, extent) => product * extent, 1);
  if (count <= MAX_ELEMENTS) return count;
  throw new FieldError(['fields', name, 'over'], `it would have ${count} elements; the limit is ${MAX_ELEMENTS}.`);
}

/** The declared range, within that of an integer type. */
export function rangeOf({ type, range }: StoredField, scope: Scope): [least: number, greatest: number] {
  const [least, greatest] = range?.map((end) => scope.evaluate(end)) ?? [-Infinity, Infinity];
  if (isFloatField(type)) return [least, greatest];
  const [lowest, highest] = integerRangeOf(type);
  return [Math.max(lowest, Math.ceil(least)), Math.min(highest, Math.floor(greatest))];
}

/** The bytes of a buffer, leaving out any gaps between its fields. It takes no time, whatever the sizes. */
export function leastBytesOf(storage: Storage, buffer: string, scope: Scope): number {
  const { bytes } = storage.buffers[buffer];
  if (bytes !== undefined) return scope.evaluate(bytes);
  const bitsIn = (field: StoredField) =>
    extentsOf(field, scope).reduce((bits, extent) => bits * extent, bitsOf(field.type));
  return Math.ceil(fieldsIn(storage, buffer).reduce((sum, name) => sum + bitsIn(storage.fields[name]), 0) / 8);
}
