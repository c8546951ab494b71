// Reads a manifest's fields, and refuses what is wrong with them at any size.

import { suggest } from '../../suggest.js';
import { RESERVED_NAME, RESERVED_RULE } from '../direct/epilogue.js';
import { located, type ManifestDocument } from '../document.js';
import type { DirectManifest, FieldKeys } from '../schema.js';
import { parseOverFields, partsOf } from '../syntax.js';
import { bitsOf, codecOf, type FieldType, integerRangeOf, isFloatField } from './field-type.js';
import type { FieldBuffer, Side, Storage, StoredField } from './storage.js';

type Keys = Omit<DirectManifest, 'source'>;

/** A table is held in its type, as a kernel would hold it. */
function tableOf(document: ManifestDocument, name: string, type: FieldType, values: readonly number[]): number[] {
  if (type === 'f64') return [...values];
  const { toBits, fromBits } = codecOf(type);
  const [least, greatest] = isFloatField(type) ? [-Infinity, Infinity] : integerRangeOf(type);
  return values.map((value, index) => {
    const held = fromBits(toBits(value));
    const fits = isFloatField(type) ? Math.abs(held - value) <= Math.abs(value) / 4 : held === value;
    if (fits && value >= least && value <= greatest) return held;
    throw document.error(
      ['fields', name, 'values', index],
      `${type} cannot hold ${value}. Give the table another type.`,
    );
  });
}

function fieldOf(document: ManifestDocument, manifest: Keys, name: string, keys: FieldKeys): StoredField {
  const fail = (key: string, message: string) => document.error(['fields', name, key], message, 'key');
  const { over, at, is, values, byValue } = keys;
  const type = keys.type as FieldType;
  const range = manifest.contract?.range?.[name] ?? keys.range;
  if (values && is !== undefined) throw fail('is', 'a field has "values" or "is", not both. Remove one.');
  if (range && (values || is !== undefined)) throw fail('range', 'only a field that is drawn has a range. Remove it.');
  if (byValue && (Object.keys(over).length > 0 || keys.in || at !== undefined))
    throw fail('byValue', 'only one value can be passed as a number. Give it "over": {}, and no "in" or "at".');
  for (const key of ['at', 'is'] as const)
    located(document, ['fields', name, key], () => parseOverFields(keys[key] ?? 0));
  return {
    type,
    over: Object.entries(over),
    // The table of a format is no concern of the call.
    buffer: byValue || (name.includes('.') && !keys.in) ? undefined : (keys.in ?? name),
    at,
    range,
    values: values && tableOf(document, name, type, values),
    is,
  };
}

function buffersOf(document: ManifestDocument, manifest: Keys, fields: Storage['fields']): Storage['buffers'] {
  const { align } = manifest.contract ?? {};
  const natural = new Map<string, number>();
  for (const { buffer, type } of Object.values(fields)) {
    const bytes = [16, 32, 64].includes(bitsOf(type)) ? bitsOf(type) / 8 : 1;
    if (buffer) natural.set(buffer, Math.max(natural.get(buffer) ?? 1, bytes));
  }
  const unknown = Object.keys(manifest.buffers ?? {}).find((name) => !natural.has(name));
  if (unknown)
    throw document.error(['buffers', unknown], `no field is in it. ${suggest(unknown, [...natural.keys()])}`, 'key');
  const stated = new Map(Object.entries(manifest.buffers ?? {}));
  const aligns = new Map(Object.entries(typeof align === 'object' ? align : {}));
  const buffers = [...natural].map(([name, least]): [string, FieldBuffer] => {
    const buffer = { ...stated.get(name), align: typeof align === 'number' ? align : (aligns.get(name) ?? least) };
    if (buffer.align & (buffer.align - 1)) throw document.error(['contract', 'align', name], 'write a power of two.');
    return [name, buffer];
  });
  return Object.fromEntries(buffers);
}

/** `taken` are the names of the operands that lie in memory as they are, and of the scratch. */
export function storageOf(document: ManifestDocument, manifest: Keys, taken: readonly string[]): Storage | undefined {
  const { decode = {} } = manifest;
  if (Object.keys({ ...manifest.fields, ...decode, ...manifest.buffers }).length === 0) return undefined;
  const entries = Object.entries(manifest.fields ?? {}).map(([name, keys]): [string, StoredField] => {
    const field = fieldOf(document, manifest, name, keys);
    for (const [used, path] of [[name, []] as const, [field.buffer ?? name, ['in']] as const]) {
      const isPassed = used === (field.buffer ?? name);
      if (!taken.includes(used) && !(isPassed ? RESERVED_NAME : /^(?:[mnk]|batch)$/).test(used)) continue;
      const why = taken.includes(used) ? 'an operand, a scratch buffer or a number under "vary" has it' : RESERVED_RULE;
      throw document.error(['fields', name, ...path], `pick another name than "${used}": ${why}.`, 'key');
    }
    return [name, field];
  });
  for (const [side, text] of Object.entries(decode)) located(document, ['decode', side], () => parseOverFields(text));
  const fields = Object.fromEntries(entries);
  return { fields, decode, buffers: buffersOf(document, manifest, fields), operands: {}, defines: {}, vary: {} };
}

/** Whether the operand is the same in every matrix of a batch. */
export const isShared = (storage: Storage, side: Side): boolean =>
  !partsOf(parseOverFields(storage.decode[side] ?? 0)).some((part) => part.kind === 'name' && part.name === 'h');
