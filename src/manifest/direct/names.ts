// The names that a direct kernel's values may use, and those that its call does use.

import { UsageError } from '../../errors.js';
import { quoted, suggest } from '../../suggest.js';
import type { ElementType } from '../../tensor/element-type.js';
import { located, type ManifestDocument, type Path } from '../document.js';
import { namesIn, type Value } from '../expression.js';
import { scalarTypeOf } from '../fields/field-type.js';
import { isPassed, scalarFields, withSources } from '../fields/storage.js';
import type { Field } from '../schema.js';
import type { DirectOperand, DirectSpec } from './kernel.js';
import { isMatrix } from './spec.js';

/** The operands that a call can name. One that is decoded from fields is not among them, unless it lies in blocks. */
export const namedOperands = ({ operands }: DirectSpec): [string, DirectOperand][] =>
  Object.entries(operands).filter(([, { decoded, block }]) => !decoded || block);

/** The names of everything in memory: in wasm each stands for an address. */
export function bufferNames(spec: DirectSpec): string[] {
  const operands = namedOperands(spec).flatMap(([name, { role }]) => (role === 'scalar' ? [] : [name]));
  return [...new Set([...operands, ...Object.keys({ ...spec.storage?.buffers, ...spec.scratch })])];
}

/** The type of a number that the call passes and the data choose: a scalar operand, or a field of one value. */
export function scalarType({ operands, storage }: DirectSpec, name: string): ElementType | undefined {
  if (storage && scalarFields(storage).includes(name)) return scalarTypeOf(storage.fields[name].type);
  return Object.hasOwn(operands, name) && operands[name].role === 'scalar' ? operands[name].type : undefined;
}

/** The names of plain numbers, apart from the defines. */
function numberNames(spec: DirectSpec): string[] {
  const perOperand = namedOperands(spec).flatMap(([name, { role }]) => {
    if (role === 'scalar') return [name];
    return (isMatrix(role) ? ['ld', 'stride', 'offset'] : ['offset']).map((prefix) => prefix + name);
  });
  return ['m', 'n', 'k', 'batch', ...perOperand, ...Object.keys(spec.vary), ...scalarFields(spec.storage)];
}

/** The names that `values` depend on, with each define replaced by those that it depends on. */
export function dependenciesOf({ defines }: DirectSpec, values: readonly Value[]): string[] {
  const names = new Set(values.flatMap(namesIn));
  const isDefine = (name: string) => Object.hasOwn(defines, name);
  for (const name of names) if (isDefine(name)) for (const inner of namesIn(defines[name])) names.add(inner);
  return [...names].filter((name) => !isDefine(name));
}

/** Throws a UsageError unless `value` is an expression over known names. */
export function checkNames(spec: DirectSpec, value: Value, addresses: boolean): void {
  const known = [...numberNames(spec), ...(addresses ? bufferNames(spec) : [])];
  const unknown = namesIn(value).find((name) => !Object.hasOwn(spec.defines, name) && !known.includes(name));
  if (unknown === undefined) return;
  if (bufferNames(spec).includes(unknown))
    throw new UsageError(`"${unknown}" is a buffer, and a number is needed here.`);
  const field = spec.storage && Object.hasOwn(spec.storage.fields, unknown) && spec.storage.fields[unknown];
  if (field) throw new UsageError(`"${unknown}" is a field, and a call names its buffer. Write "${field.buffer}".`);
  const side = /^(?:ld|stride|offset)?([ab])$/.exec(unknown)?.[1];
  if (side && spec.operands[side].decoded) {
    const buffers = quoted(Object.keys(spec.storage?.buffers ?? {}));
    throw new UsageError(`${side} is decoded from fields, so there is no "${unknown}". Their buffers are ${buffers}.`);
  }
  const fix = suggest(unknown, [...numberNames(spec), ...Object.keys(spec.defines), ...bufferNames(spec)]);
  throw new UsageError(`"${unknown}" is not a size, a stride, an operand or a define. ${fix}`);
}

/** Every value in a field, with its place. */
export function leavesOf(field: Field, path: Path = []): { value: Value; path: Path }[] {
  if (typeof field !== 'object') return [{ value: field, path }];
  return field.flatMap((inner, index) => leavesOf(inner, [...path, index]));
}

const TYPE_NAME = /^(?:bool|true|false|[iuf](?:8|16|32|64)|v128|(?:vec|mat)\d.*|array<.*)$/;

/** A define may be text, and no value, if it names a type or is a macro. */
export function withValidDefines(document: ManifestDocument, spec: DirectSpec, macros: boolean): DirectSpec {
  const entries = Object.entries(spec.defines);
  const taken = [...numberNames(spec), ...bufferNames(spec)];
  if (!macros) {
    const values = entries.filter(([name, value]) => name !== value && !TYPE_NAME.test(String(value)));
    const [clash] = values.find(([name]) => taken.includes(name)) ?? [];
    if (clash) throw document.error(['defines', clash], 'this name has a value already. Pick another.', 'key');
    const narrowed = { ...spec, defines: Object.fromEntries(values) };
    for (const [name, value] of values) located(document, ['defines', name], () => checkNames(narrowed, value, false));
    return narrowed;
  }
  // Macro text is what is no expression, or names anything but a number or another value.
  const numbers = numberNames(spec);
  const texts = new Set(taken);
  const users = new Map<string, string[]>();
  for (const [name, value] of entries) {
    try {
      for (const used of namesIn(value).filter((other) => !numbers.includes(other))) {
        if (!Object.hasOwn(spec.defines, used)) texts.add(name);
        if (!users.get(used)?.push(name)) users.set(used, [name]);
      }
    } catch {
      texts.add(name);
    }
  }
  for (const name of texts) for (const user of users.get(name) ?? []) texts.add(user);
  return { ...spec, defines: Object.fromEntries(entries.filter(([name]) => !texts.has(name))) };
}

/** Records what the call's `values` mention, and refuses an epilogue whose operands never reach the kernel. */
export function withMentions(document: ManifestDocument, spec: DirectSpec, values: readonly Value[]): DirectSpec {
  const mentions = dependenciesOf(spec, values);
  const layouts = Object.values(spec.operands).map(({ layout }) => layout);
  const packedIn = layouts.flatMap((each) => (each.order === 'packed' ? [...each.prefix, ...each.suffix] : []));
  const { storage } = spec;
  const passedFields = Object.keys(storage?.fields ?? {}).filter((name) => isPassed({ storage, mentions }, name));
  const inFields = storage ? withSources(storage, passedFields) : [];
  for (const name of Object.keys(spec.operands)) {
    if (['a', 'b', 'c', ...mentions, ...packedIn, ...inFields].includes(name)) continue;
    const index = spec.epilogue.findIndex((step) => Object.values(step).slice(1).includes(name));
    const where = spec.backend === 'wasm' ? '"args"' : '"bindings"';
    const constant = spec.operands[name].role === 'scalar' ? ', or write its number here' : '';
    throw document.error(['epilogue', index], `the call never passes "${name}". Add it to ${where}${constant}.`);
  }
  // A batch that the kernel is never told of has one size.
  const { batch } = spec.shape;
  if (mentions.includes('batch') || batch.max !== undefined) return { ...spec, mentions };
  return { ...spec, mentions, shape: { ...spec.shape, batch: { ...batch, max: batch.min } } };
}
