// Tries a description of fields against its call, and on a few small shapes, so that a mistake is found with its place.

import { UsageError } from '../../errors.js';
import { nearestSize } from '../../kernel/sizes.js';
import { suggest } from '../../suggest.js';
import { isInteger } from '../../tensor/element-type.js';
import type { DirectSpec } from '../direct/kernel.js';
import { dependenciesOf } from '../direct/names.js';
import { shapeUnder } from '../direct/shape.js';
import { wholeValue } from '../direct/values.js';
import { located, type ManifestDocument, type Path } from '../document.js';
import { Scope, type Value } from '../expression.js';
import { parseOverFields, partsOf } from '../syntax.js';
import { writeBuffer } from './buffers.js';
import { isFloatField } from './field-type.js';
import { LoopNest } from './loops.js';
import {
  arraysIn,
  countOf,
  DECODE_INDICES,
  decodedSides,
  FieldError,
  fieldsOfSide,
  type Indices,
  isPassed,
  namesOf,
  rangeOf,
  type Storage,
  withSources,
} from './storage.js';

/** As steps of each axis's `multipleOf`: m, n, k and the batch. Odd and unequal counts show a wrong stride. */
const PROBES = [
  [1, 1, 1, 1],
  [2, 3, 2, 2],
  [3, 2, 3, 1],
  [1, 5, 5, 3],
  [5, 1, 4, 1],
  [2, 2, 9, 2],
  [9, 9, 1, 1],
  [2, 2, 67, 1],
  [1, 2, 259, 1],
];

/** Elements over all the probes. Past it a mistake is found by the first case that has it, without a place. */
const MOST_PROBED = 2 ** 21;

interface Use {
  path: Path;
  value: Value;
  indices: Indices;
  /** It may read fields. */
  reads?: boolean;
}

function usesOf(storage: Storage): Use[] {
  const ofFields = Object.entries(storage.fields).flatMap(([name, { over, at, is, range = [] }]): Use[] => [
    ...over.map(([index, value]) => ({ path: ['fields', name, 'over', index], value, indices: [] })),
    ...range.map((value) => ({ path: ['fields', name, 'range'], value, indices: [] })),
    { path: ['fields', name, 'at'], value: at ?? 0, indices: over },
    { path: ['fields', name, 'is'], value: is ?? 0, indices: over, reads: true },
  ]);
  return [
    ...ofFields,
    ...Object.entries(storage.buffers).map(([name, { bytes = 0 }]) => ({
      path: ['buffers', name, 'bytes'],
      value: bytes,
      indices: [],
    })),
    ...decodedSides(storage).map((side) => ({
      path: ['decode', side],
      value: storage.decode[side] ?? 0,
      indices: DECODE_INDICES[side],
      reads: true,
    })),
  ];
}

function checkNames(spec: DirectSpec, storage: Storage, { value, indices, reads }: Use): void {
  const tree = parseOverFields(value);
  const arrays = arraysIn(storage, tree, namesOf(indices));
  const parts = partsOf(tree);
  if (!reads && (arrays.length > 0 || parts.some(({ kind }) => kind === 'sum')))
    throw new UsageError('only "decode" and "is" can read a field or take a sum.');
  const local = [...namesOf(indices), ...parts.flatMap((part) => (part.kind === 'sum' ? [part.index] : []))];
  const free = parts.flatMap((part) =>
    part.kind === 'name' && ![...local, ...arrays].includes(part.name) ? [part.name] : [],
  );
  const numbers = ['m', 'n', 'k', 'batch', ...Object.keys(spec.vary)];
  const unknown = dependenciesOf(spec, free).find((name) => !numbers.includes(name));
  if (unknown === undefined) return;
  const fix = suggest(unknown, [...local, ...numbers, ...Object.keys(spec.defines)]);
  throw new UsageError(`"${unknown}" is not an index, a size, a define or a number under "vary". ${fix}`);
}

/** Every field must have a use, and the kernel must be given all that its operands depend on. */
function checkUses(spec: DirectSpec, storage: Storage): void {
  const { fields } = storage;
  const passed = Object.keys(fields).filter((name) => isPassed(spec, name));
  const given = withSources(storage, passed);
  const read = decodedSides(storage).flatMap((side) => {
    const names = fieldsOfSide(storage, side);
    const operand = names.find((name) => !Object.hasOwn(fields, name) && Object.hasOwn(storage.operands, name));
    if (operand) throw new FieldError(['decode', side], `it reads the operand ${operand}, and may read only fields.`);
    const unknown = names.find((name) => !Object.hasOwn(fields, name));
    if (unknown)
      throw new FieldError(
        ['decode', side],
        `there is no field "${unknown}". ${suggest(unknown, Object.keys(fields))}`,
      );
    const isWhole = (name: string) => !isFloatField(fields[name].type);
    if (isInteger(spec.types.acc) && !names.every(isWhole))
      throw new FieldError(
        ['decode', side],
        'an i32 accumulator needs integer fields. Put scales in the epilogue, or set "acc" to "f32".',
      );
    return names;
  });
  const call = spec.backend === 'wasm' ? '"args"' : '"bindings"';
  for (const [name, { buffer = name, values, is }] of Object.entries(fields)) {
    if (given.includes(name) || (read.includes(name) && (values || is !== undefined))) continue;
    const problem = read.includes(name)
      ? `the call never passes "${buffer}", which holds this field. Add it to ${call}.`
      : `no expression reads it, and the call never passes "${buffer}". Use it or remove it.`;
    // A format's fields are in no file, and a call may leave out those of them that no value depends on.
    if (!name.includes('.')) throw new FieldError(['fields', name], problem);
    if (read.includes(name)) throw new FieldError(['types', name[0]], problem.replace('this field', name));
  }
}

function scopesOf(spec: DirectSpec): Scope[] {
  const most = Math.max(PROBES.length, ...Object.values(spec.vary).map(({ length }) => length));
  return Array.from({ length: most }, (_, turn) => {
    const chosen = Object.entries(spec.vary).map(([name, values]) => [name, values[turn % values.length]]);
    const varied = Object.fromEntries(chosen);
    const shape = shapeUnder(spec, varied);
    const [m, n, k, batch] = [shape.m, shape.n, shape.k, shape.batch].map((rule, axis) =>
      nearestSize(rule, Math.max(rule.min, 1) + (PROBES[turn % PROBES.length][axis] - 1) * rule.multipleOf),
    );
    return new Scope({ ...varied, m, n, k, batch }, spec.defines);
  });
}

/** The elements of all the fields. */
function checkSizes(document: ManifestDocument, storage: Storage, scope: Scope): number {
  for (const [name, { bytes = 0 }] of Object.entries(storage.buffers))
    located(document, ['buffers', name, 'bytes'], () => wholeValue(scope, bytes, 0, 2 ** 30));
  return Object.entries(storage.fields).reduce((sum, [name, field]) => {
    for (const [index, extent] of field.over)
      located(document, ['fields', name, 'over', index], () => wholeValue(scope, extent, 0, 2 ** 31));
    const count = countOf(storage, name, scope);
    const [least, greatest] = rangeOf(field, scope);
    if (!(least <= greatest))
      throw new FieldError(['fields', name, 'range'], `no ${field.type} value lies in it. Write [least, greatest].`);
    if (field.values && field.values.length !== count)
      throw new FieldError(
        ['fields', name, 'values'],
        `"over" has ${count} elements, and this lists ${field.values.length}.`,
      );
    return sum + count;
  }, 0);
}

/** Each field at one end of its range, which is where a field that is an index goes wrong. */
function arraysAt(storage: Storage, scope: Scope, end: 0 | 1): Record<string, ArrayLike<number>> {
  const operands = Object.entries(storage.operands).map(([name, extents]) => {
    const count = extents.reduce<number>((product, extent) => product * scope.evaluate(extent), 1);
    return [name, new Uint8Array(count)];
  });
  const fields = Object.entries(storage.fields).map(([name, field]) => {
    // What a computed field holds is known only in a case.
    const value = field.is === undefined && !isFloatField(field.type) ? rangeOf(field, scope)[end] : 0;
    return [name, field.values ?? new Float64Array(countOf(storage, name, scope)).fill(value)];
  });
  return Object.fromEntries([...operands, ...fields]);
}

function probe(document: ManifestDocument, spec: DirectSpec, storage: Storage, uses: readonly Use[]): void {
  const readers = uses
    .filter(({ reads, value }) => reads && value !== 0)
    .map(({ path, value, indices }) => {
      const nest = new LoopNest(storage, path, indices);
      nest.value(parseOverFields(value));
      return nest.compile<undefined>('');
    });
  let probed = 0;
  for (const scope of scopesOf(spec)) {
    const count = checkSizes(document, storage, scope) + scope.evaluate('batch * (m * n + m * k + k * n)');
    if (probed + count > MOST_PROBED) continue;
    probed += count;
    const ends = [arraysAt(storage, scope, 0), arraysAt(storage, scope, 1)];
    for (const buffer of Object.keys(storage.buffers)) writeBuffer(storage, buffer, scope, ends[0], 0);
    for (const arrays of ends) for (const read of readers) read(scope, arrays, undefined);
  }
}

/** Runs `work`, and gives a mistake in a description its place in the manifest. */
export function locatingFields<T>(document: ManifestDocument, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof FieldError ? document.error(error.path, error.problem) : error;
  }
}

export function checkStorage(document: ManifestDocument, spec: DirectSpec, storage: Storage): void {
  const uses = usesOf(storage);
  for (const use of uses) located(document, use.path, () => checkNames(spec, storage, use));
  locatingFields(document, () => {
    withSources(storage, Object.keys(storage.fields));
    checkUses(spec, storage);
    probe(document, spec, storage, uses);
  });
}
