// Drafts the lists that fill a shader's uniforms and headers.

import { range } from '../../src/integers.js';
import type { Field } from '../../src/manifest/schema.js';
import type { WgslType } from '../../src/wgsl/language/types.js';
import type { Draft } from './draft.js';
import { isBufferMeaning, meaningOf } from './vocabulary.js';
import type { IndexLayout } from './wgsl-geometry.js';
import { type Access, numberOf } from './wgsl-indices.js';

const EXTENTS: Readonly<Record<string, string[]>> = { a: ['m', 'k'], b: ['k', 'n'], c: ['m', 'n'], d: ['m', 'n'] };
const MAX_LIST = 64;

/** A list whose leaves are the paths of its scalars, such as `dims.size.x`. */
export function pathsOf(type: WgslType, path: string, accesses: readonly Access[]): Field {
  if (type.kind === 'struct')
    return type.members.map((member) => pathsOf(member.type, `${path}.${member.name}`, accesses));
  if (type.kind === 'vector') return range(type.count).map((index) => `${path}.${'xyzw'[index]}`);
  if (type.kind !== 'array' && type.kind !== 'matrix') return path;
  const used = accesses.filter((access) => access.path === path).map(({ index }) => (numberOf(index) ?? 0) + 1);
  const length = Math.min(type.count ?? Math.max(1, ...used), MAX_LIST);
  return range(length).map((index) => pathsOf(type.element, `${path}.${index}`, accesses));
}

export const leavesIn = (field: Field): (string | number)[] =>
  typeof field === 'object' ? field.flatMap(leavesIn) : [field];

const mapLeaves = (field: Field, change: (path: string) => string | number): Field =>
  typeof field === 'object' ? field.map((inner) => mapLeaves(inner, change)) : change(String(field));

/** The operand whose own sizes a path such as `params.aShape.x` holds. */
function shapeOwner(path: string): string | undefined {
  const owner = path.split('.').at(-2) ?? '';
  const meaning = meaningOf(owner.replace(/shape|dims|size/i, ''));
  return meaning && meaning in EXTENTS ? meaning : undefined;
}

/**
 * Replaces each path in `lists` by a value: by its name, else by its use in an index, else by its position.
 * `operands` tells which lists are the headers of which operands.
 */
export function fillLists(
  draft: Draft,
  lists: Record<string, Field>,
  operands: ReadonlyMap<string, string>,
  geometry: IndexLayout,
  /** Sizes that the shader gets in some other way. */
  given: readonly unknown[],
): Record<string, Field> {
  const paths = Object.values(lists).flatMap(leavesIn).map(String);
  const values = new Map<string, string | number>();
  const unnamed: string[] = [];
  for (const path of paths) {
    const name = path.split('.').findLast((part) => !/^(?:[xyzw]|\d+)$/.test(part)) ?? '';
    const meaning = path.endsWith(name) ? meaningOf(name) : undefined;
    const use = geometry.strides.get(path);
    if (/pad|unused|reserved|^_/i.test(name)) values.set(path, 0);
    else if (!meaning || isBufferMeaning(meaning)) unnamed.push(path);
    else values.set(path, use && meaning.startsWith('ld') ? use.strided : meaning);
  }
  const missing = (size: string) => ![...values.values(), ...given].includes(size);
  const ownerOf = (path: string) => operands.get(path.split('.')[0]) ?? shapeOwner(path);
  const guess = (path: string, value: string | number, why: string) => {
    values.set(path, value);
    draft.guess('bindings', `${path} is ${value}, ${why}`);
  };
  for (const path of unnamed) {
    const owner = ownerOf(path);
    const siblings = unnamed.filter((other) => ownerOf(other) === owner);
    const use = geometry.strides.get(path);
    if (owner && owner in EXTENTS) {
      const extents = [...(siblings.length > 2 ? [geometry.batch ? 'batch' : 1] : []), ...EXTENTS[owner]];
      values.set(path, extents[siblings.indexOf(path)] ?? 1);
      draft.guess('bindings', `the sizes of ${owner} are in the order ${extents.join(', ')}`);
    } else if (use) guess(path, missing(use.dense) ? use.dense : use.strided, 'as it multiplies an index');
  }
  for (const path of unnamed.filter((each) => !values.has(each))) {
    const size = ['m', 'n', 'k', ...(geometry.batch ? ['batch'] : [])].find(missing);
    guess(path, size ?? 0, size ? 'the size that is left' : 'since nothing is known of it');
  }
  return Object.fromEntries(
    Object.entries(lists).map(([name, list]) => [name, mapLeaves(list, (path) => values.get(path) ?? 0)]),
  );
}
