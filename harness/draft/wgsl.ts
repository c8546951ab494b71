// Drafts the manifest of a WGSL kernel from its bindings and from how it indexes them.

import { UsageError } from '../../src/errors.js';
import { trailingArray } from '../../src/manifest/direct/wgsl-binding.js';
import type { Field } from '../../src/manifest/schema.js';
import { blockLengthOf, type ElementType, isBlock, isInteger } from '../../src/tensor/element-type.js';
import { parse } from '../../src/wgsl/language/parse.js';
import { findEntry, type Resource, reflect, reflectModule } from '../../src/wgsl/language/reflect.js';
import type { Module } from '../../src/wgsl/language/syntax.js';
import { scalarsIn, type WgslType } from '../../src/wgsl/language/types.js';
import { orElse } from '../or-else.js';
import type { Draft } from './draft.js';
import {
  activationIn,
  bytesMadeFrom,
  epilogueFor,
  isBufferMeaning,
  meaningOf,
  typesKey,
  withoutComments,
} from './vocabulary.js';
import { fillLists, leavesIn, pathsOf } from './wgsl-fields.js';
import { type IndexLayout, indexLayoutOf } from './wgsl-geometry.js';
import { type Access, accessesOf, numberOf } from './wgsl-indices.js';
import { accessesTo, chainAround, type EntryPoint, scratchFor, type WorkBuffer, workBuffersOf } from './wgsl-passes.js';
import { guessValue, STAND_INS } from './wgsl-text.js';

/** What a `u32` holds, by the code that takes it apart. */
const PACKED_TYPES: [RegExp, ElementType][] = [
  [/q4_?0/i, 'q4_0'],
  [/q8_?0/i, 'q8_0'],
  [/dot4I8Packed|unpack4xI8/, 'i8'],
  [/dot4U8Packed|unpack4xU8/, 'u8'],
  [/unpack2x16float/, 'f16'],
];

interface DataBuffer {
  resource: Resource;
  operand: string;
  type: ElementType;
  lanes: number;
}

function elementOf(type: WgslType): WgslType {
  if (type.kind === 'struct') return elementOf(type.members[type.members.length - 1].type);
  return type.kind === 'array' ? type.element : type;
}

/** The operand that each buffer of data holds, by the buffer's name. */
function guessOperands(draft: Draft, resources: Resource[], accesses: Access[]): Map<string, string> {
  const holdsData = (resource: Resource) => {
    const own = accessesTo(resource, accesses);
    const isList = own.length > 0 && own.every(({ index }) => numberOf(index) !== undefined);
    return resource.space === 'storage' && trailingArray(resource.type) !== undefined && !isList;
  };
  const buffers = resources.filter(holdsData);
  const operands = new Map<string, string>();
  const isFree = (operand: string) => ![...operands.values()].includes(operand);
  const written = buffers.filter((buffer) => accessesTo(buffer, accesses).some((access) => access.written));
  const output = written.find(({ name }) => meaningOf(name) === 'c') ?? written.at(-1);
  if (output) operands.set(output.name, 'c');
  for (const { name } of buffers) {
    const meaning = meaningOf(name) ?? '';
    if (!operands.has(name) && isFree(meaning) && (isBufferMeaning(meaning) || meaning === 'scale'))
      operands.set(name, meaning);
  }
  for (const buffer of buffers.filter(({ name }) => !operands.has(name))) {
    const operand = (written.includes(buffer) ? ['work'] : ['a', 'b', 'c', 'bias', 'd']).find(isFree) ?? 'work';
    operands.set(buffer.name, operand);
    draft.guess('bindings', `${buffer.name} is ${operand}, by its place among the bindings`);
  }
  return operands;
}

function guessType(draft: Draft, { name, type }: Resource, hints: string): { type: ElementType; lanes: number } {
  const element = elementOf(type);
  const scalars = scalarsIn(element, 0);
  if (element.kind !== 'struct' && scalars[0] && scalars[0].name !== 'u32') {
    return { type: scalars[0].name as ElementType, lanes: scalars.length };
  }
  const packed = PACKED_TYPES.find(([pattern]) => pattern.test(hints))?.[1] ?? 'i32';
  draft.guess('types', `the words of ${name} hold ${packed}`);
  return { type: packed, lanes: scalars.length * ({ i8: 4, u8: 4, f16: 2 }[packed as string] ?? 1) };
}

/** Sizes that the shader fixes, as in `const K = 64u`. */
function fixedSizes({ declarations }: Module): [name: string, axis: string, size: number][] {
  return [...declarations.values()].flatMap((found) => {
    const literal =
      found.kind === 'variable' && found.keyword === 'const' && found.value?.kind === 'literal' && found.value;
    const isFixed = literal && /^[mnk]$/i.test(found.name) && !Object.values(STAND_INS).includes(literal.value);
    return isFixed ? [[found.name, found.name.toLowerCase(), literal.value]] : [];
  });
}

/** The paths in each binding that is no operand, and in the header of each that is. */
function listsIn(resources: Resource[], accesses: Access[], operands: Map<string, string>): Record<string, Field> {
  const lists: Record<string, Field> = {};
  for (const { name, type } of resources) {
    const paths = pathsOf(type, name, accesses);
    if (!operands.has(name)) lists[name] = typeof paths === 'object' ? paths : [paths];
    else if (type.kind === 'struct' && type.members.length > 1) lists[name] = (paths as Field[]).slice(0, -1);
  }
  return lists;
}

/** A comment is shown only for a key that has a value. */
function markGuesses(draft: Draft, geometry: IndexLayout): void {
  const basis = geometry.seen ? 'from how the workgroup ids enter the indices' : 'one cell for each invocation';
  draft.guess('tile', `what one workgroup computes: ${basis}`);
  draft.guess('dispatch', `${basis}; it must be what your host code dispatches`);
  draft.guess('shape', 'from the constants and the vector types');
  draft.guess('layout', 'from which index is multiplied by a size');
  draft.guess('epilogue', 'from the names in the shader; check the order');
  draft.guess('scratch', 'the bytes that the work buffer needs');
  draft.guess('contract', 'workgroup memory holds f16, so the operands may be rounded to it');
}

/** The layout as one pass shows it. A work buffer stands for the operand that it replaces there. */
function layoutOfPass(pass: EntryPoint, buffers: readonly DataBuffer[], work: readonly WorkBuffer[]): IndexLayout {
  const termsOf = (resource: Resource, lanes: number) =>
    accessesTo(resource, pass.accesses).flatMap(({ index }) =>
      index.map((term) => ({ ...term, factor: term.factor * lanes })),
    );
  const own = buffers.filter(({ resource }) => pass.resources.some(({ name }) => name === resource.name));
  const indices = Object.fromEntries(own.map(({ operand, resource, lanes }) => [operand, termsOf(resource, lanes)]));
  for (const { resource, writer } of work) {
    const lacking = [...'ab'].filter((side) => !(side in indices));
    if (writer === pass) indices.c ??= termsOf(resource, 1);
    else if (writer && lacking.length === 1) indices[lacking[0]] = termsOf(resource, 1);
  }
  return indexLayoutOf(indices, pass.workgroupSize);
}

export function draftWgsl(draft: Draft, text: string): void {
  const { entryPoints, overrides } = reflectModule(text);
  if (entryPoints.length === 0) throw new UsageError(`${draft.manifest.source} has no @compute entry point.`);
  const entry = draft.choose('entry', entryPoints);
  const open = overrides.filter(({ name, hasDefault }) => !hasDefault || /^[mnk]$/i.test(name));
  const constants = Object.fromEntries(open.map(({ name }) => [name, guessValue(draft, 'constants', name)]));
  const numbers = Object.fromEntries(
    Object.entries(constants).map(([name, is]) => [name, STAND_INS[is] ?? Number(is)]),
  );
  const module = parse(text);
  const fixed = fixedSizes(module);
  const known = new Map<string | number, string | number>([
    ...Object.entries(STAND_INS).map(([size, standIn]) => [standIn, size] as const),
    ...Object.entries(constants),
    ...fixed.map(([name, axis]) => [name, axis] as const),
  ]);
  const read = (name: string): EntryPoint => {
    const { resources, workgroupSize = [1, 1, 1] } = reflect(text, { entry: name, constants: numbers });
    return {
      entry: name,
      resources,
      workgroupSize,
      accesses: accessesOf(module, findEntry(module, name), workgroupSize, known),
    };
  };
  const chosen = read(entry);
  // Another entry point that cannot be read is merely no pass.
  const chain = chainAround(
    chosen,
    entryPoints.flatMap((name) => (name === entry ? chosen : orElse(() => [read(name)], []))),
  );
  const all = [...new Map(chain.flatMap((pass) => pass.resources).map((one) => [one.name, one])).values()];
  const work = workBuffersOf(chain, all);
  const resources = all.filter((one) => !work.some(({ resource }) => resource === one));
  const accesses = chain.flatMap((pass) => pass.accesses);
  const operands = guessOperands(draft, resources, accesses);

  const code = withoutComments(text);
  const buffers = resources.flatMap((resource) => {
    const operand = operands.get(resource.name);
    if (!operand || operand === 'work') return [];
    const { type, lanes } = guessType(draft, resource, `${draft.manifest.source} ${text}`);
    return [{ resource, operand, type, lanes }];
  });
  const operandsOf = (pass?: EntryPoint) => pass?.resources.map(({ name }) => operands.get(name)) ?? [];
  const sidesOf = (pass: EntryPoint) => operandsOf(pass).filter((name) => name === 'a' || name === 'b').length;
  const product = chain.find((pass) => sidesOf(pass) > 1) ?? chain[chain.length - 1];
  const layout = layoutOfPass(product, buffers, work);
  // Where the product goes to a work buffer, a third axis counts shares of k, and no batch.
  const splits = work.some(({ writer }) => writer === product);
  const geometry = splits ? { ...layout, batch: undefined } : layout;
  const shares = Number(
    /\bfor *\([^;]*;[^;<]*< *(\d+)[iu]? *;/.exec(code.split(`fn ${chain.at(-1)?.entry}`)[1] ?? '')?.[1] ?? 1,
  );
  const types = Object.fromEntries(buffers.map(({ operand, type }) => [operand, type]));
  const integer = isInteger(types.a ?? 'f32') && isInteger(types.b ?? 'f32');
  const sumsInHalves = types.c === 'f16' && !/\bf32\b|vec\df\b/.test(code);
  const acc = integer ? 'i32' : sumsInHalves ? 'f16' : 'f32';

  const baked = Object.keys(STAND_INS).filter((size) => code.includes(String(STAND_INS[size])));
  const given = [...Object.values(constants), ...baked, ...fixed.map(([, axis]) => axis)];
  const filled = fillLists(draft, listsIn(resources, accesses, operands), operands, geometry, given);
  const bindings = resources.map(({ name }): [string, Field] => {
    const [operand, list] = [operands.get(name), filled[name] as Field[] | undefined];
    return [name, operand && list ? [...list, operand] : (operand ?? list ?? [])];
  });
  const bound = bindings.flatMap(([, field]) => leavesIn(field));

  const axisOf = (name: string) => (name in types ? (geometry.isPerRow(name) ? 'row' : 'col') : 'scalar');
  const columnMajor = buffers.filter(({ operand, type }) =>
    isBlock(type) ? operand === 'b' : geometry.columnMajor.includes(operand),
  );
  const wholeVectors = buffers.flatMap((buffer) => {
    const axis = { a: 'km', b: 'nk', c: 'nm' }[buffer.operand]?.[Number(columnMajor.includes(buffer))];
    return axis && buffer.lanes > 1 && !isBlock(buffer.type) ? [[axis, { multipleOf: buffer.lanes }]] : [];
  });
  const stagesHalves = /var<workgroup>[^;]*(?:f16|vec\dh)/.test(code);
  const staged = [...'ab'].filter((name) => stagesHalves && types[name] === 'f32');
  const kr = Math.max(...buffers.map(({ type }) => blockLengthOf(type)));
  Object.assign(draft.manifest, {
    tile: { ...geometry.tile, ...(kr > 1 && { kr }) },
    types: typesKey({ ...types, acc }),
    shape: Object.fromEntries([...wholeVectors, ...fixed.map(([, axis, size]) => [axis, size])]),
    layout: Object.fromEntries(columnMajor.map(({ operand }) => [operand, 'col-major'])),
    epilogue: [...epilogueFor(bound, axisOf, integer), ...activationIn(code)],
    bindings: Object.fromEntries([...bindings, ...work.map(({ resource, name }) => [resource.name, name])]),
    dispatch: chain.length > 1 ? undefined : geometry.dispatch,
    constants,
    shared: geometry.batch?.shared,
    scratch: {
      ...([...operands.values()].includes('work') && { work: 'm * n * 4' }),
      ...Object.fromEntries(
        work.map((one) => [one.name, scratchFor(one, bytesMadeFrom(operandsOf(one.writer), shares))]),
      ),
    },
    contract: staged.length > 0 ? { precision: Object.fromEntries(staged.map((name) => [name, 'f16'])) } : undefined,
  });
  markGuesses(draft, geometry);
  if (work.some(({ writer }) => !writer))
    draft.guess('scratch', 'an atomic counter, which the host clears before each call');
  draft.sketchFields(
    'bindings',
    resources.flatMap(({ name, space }) => (space === 'storage' ? [name] : [])),
  );
  if (chain.length === 1) return;
  const dispatchOf = (pass: EntryPoint) =>
    layoutOfPass(pass, buffers, work).dispatch.map((count) => (splits && count === 'batch' ? shares : count));
  draft.usePasses(chain.map((pass) => ({ entry: pass.entry, dispatch: dispatchOf(pass) })));
  draft.guess('passes', 'each dispatch must be what your host code dispatches');
}
