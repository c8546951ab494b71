// The names that a direct kernel's values may use, and those that its call does use.

import { UsageError } from '../../errors.js';
import { suggest } from '../../suggest.js';
import { located, type ManifestDocument, type Path } from '../document.js';
import { namesIn, type Value } from '../expression.js';
import type { Field } from '../schema.js';
import type { DirectSpec } from './kernel.js';
import { isMatrix } from './spec.js';

/** The names of everything in memory: in wasm each stands for an address. */
export function bufferNames({ operands, scratch }: DirectSpec): string[] {
  return [...Object.keys(operands).filter((name) => operands[name].role !== 'scalar'), ...Object.keys(scratch)];
}

/** The names of plain numbers, apart from the defines. */
function numberNames({ operands }: DirectSpec): string[] {
  const perOperand = Object.entries(operands).flatMap(([name, { role }]) => {
    if (role === 'scalar') return [name];
    return (isMatrix(role) ? ['ld', 'stride', 'offset'] : ['offset']).map((prefix) => prefix + name);
  });
  return ['m', 'n', 'k', 'batch', ...perOperand];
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
  for (const name of Object.keys(spec.operands)) {
    if (['a', 'b', 'c', ...mentions, ...packedIn].includes(name)) continue;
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
