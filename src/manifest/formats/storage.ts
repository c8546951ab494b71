// A format of blocks as the storage of one B, for a kernel that has no manifest to name it.

import type { FieldType } from '../fields/field-type.js';
import type { Storage } from '../fields/storage.js';
import { keysFor } from './expand.js';
import { formatNamed } from './index.js';

/** What is compiled from a storage is kept by its identity. */
const known = new Map<string, Storage>();

function describe(name: string): Storage {
  const { fields, buffers, decode } = keysFor(formatNamed(name), 'b', false);
  const stored = Object.entries(fields).map(([field, { type, over, at }]) => [
    field,
    { type: type as FieldType, over: Object.entries(over), buffer: 'b', at },
  ]);
  return {
    fields: Object.fromEntries(stored),
    decode: { b: decode },
    buffers: { b: { bytes: buffers.b.bytes, align: 2 } },
    operands: { b: [1, 'k', 'n'] },
    defines: {},
    vary: {},
  };
}

export function storageOfFormat(name: string): Storage {
  const storage = known.get(name) ?? describe(name);
  known.set(name, storage);
  return storage;
}
