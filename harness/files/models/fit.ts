// Decides whether a kernel takes a weight as it is stored, and which of its tensors goes into which buffer.
//
// A plain or block type must be the kernel's own, and so must a format that has a name. Otherwise each buffer of B's
// fields needs a tensor of its size and kind, under some setting of `vary`.

import { UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { nearestSize } from '../../../src/kernel/sizes.js';
import type { Varied } from '../../../src/manifest/direct/kernel.js';
import { Scope } from '../../../src/manifest/expression.js';
import { bitsOf } from '../../../src/manifest/fields/field-type.js';
import { fieldsIn, fieldsOfSide, leastBytesOf, type Storage } from '../../../src/manifest/fields/storage.js';
import { suggest } from '../../../src/suggest.js';
import { allSettings, directSpecOf, type Setting, takesSizes } from '../../cases/settings.js';
import { groupBy } from '../../group-by.js';
import { exactBytesOf, isDrawn } from '../fields/arrays.js';
import { isGgufBlockType } from './gguf.js';
import { type ModelTensor, quote } from './header.js';
import { inOrderOfChoice, type Model, type Weight } from './weights.js';

export interface Fit {
  weight: Weight;
  setting: Setting;
  /** By the name of a buffer, of a field that is passed as a number, or `b`. Each is cut down to one matrix. */
  parts: Record<string, ModelTensor>;
}

/** What a buffer's name says of the companion that it is for. */
const KINDS = [/scale/i, /zero|zp|bias|min/i, /idx|index|group/i];
const PACKINGS = /^(?:gptq|awq|mlx)/;
/** A tensor of these holds numbers, where one of u8 or of words may hold anything packed. */
const NUMBER_BYTE = /^(?:i8|e4m3|e5m2)$/;
const WIDE_FLOAT = /^b?f(?:16|32|64)$/;

/** Of a stack, the first matrix. A companion that all of them share stays whole. */
function firstOf(part: ModelTensor, { stacked }: Weight): ModelTensor {
  return part.lengths[0] === stacked ? { ...part, bytes: part.bytes / stacked } : part;
}

function holds(storage: Storage, target: string, part: ModelTensor, scope: Scope): boolean {
  const isBuffer = Object.hasOwn(storage.buffers, target);
  const types = (isBuffer ? fieldsIn(storage, target) : [target]).map((name) => storage.fields[name].type);
  const floats = [part.type, ...types].filter((type) => WIDE_FLOAT.test(type));
  if (!isGgufBlockType(part.type) && floats.length > 0 && types.some((type) => type !== part.type)) return false;
  if (NUMBER_BYTE.test(part.type) && types.some((type) => type !== part.type)) return false;
  if (!isBuffer) return 8 * part.bytes === bitsOf(types[0]);
  // Counting a buffer with gaps takes long, so the size without them rules most out first.
  const least = leastBytesOf(storage, target, scope);
  return least <= part.bytes && part.bytes <= 2 * least && exactBytesOf(storage, target, scope) === part.bytes;
}

function partsFor(storage: Storage, weight: Weight, sizes: Varied): Fit['parts'] | undefined {
  const scope = new Scope(sizes, storage.defines);
  const drawn = fieldsOfSide(storage, 'b').filter((name) => isDrawn(storage, name));
  const left = weight.parts.map((part) => firstOf(part, weight));
  const parts: Fit['parts'] = {};
  for (const target of new Set(drawn.map((name) => storage.fields[name].buffer ?? name))) {
    const fitting = left.filter((part) => holds(storage, target, part, scope));
    const kind = KINDS.find((pattern) => pattern.test(target));
    const part = fitting.find(({ name }) => kind?.test(name.replace(/.*\./s, ''))) ?? fitting[0];
    if (!part) return undefined;
    [parts[target]] = left.splice(left.indexOf(part), 1);
  }
  return left.some(({ name }) => name === weight.name) ? undefined : parts;
}

const typeOfB = ({ formats, types }: KernelInfo) =>
  formats?.b === 'fields' ? 'the fields of its manifest' : (formats?.b ?? types.b);

function hasType(kernel: KernelInfo, { type }: Weight): boolean {
  const format = kernel.formats?.b;
  if (format === undefined) return type === kernel.types.b;
  if (format === 'fields') return true;
  if (isGgufBlockType(format) || isGgufBlockType(type)) return format === type;
  return format.match(PACKINGS)?.[0] === type.match(PACKINGS)?.[0];
}

/** How the kernel takes the weight, or why it does not. */
function fitOf(
  kernel: KernelInfo,
  settings: readonly Setting[],
  weight: Weight,
  rows: readonly number[],
): Fit | string {
  const { n, k } = weight;
  if (!hasType(kernel, weight)) return `it is ${weight.type}, and the kernel's B is ${typeOfB(kernel)}`;
  const storage = directSpecOf(kernel)?.storage;
  const wanted = (setting: Setting) => (rows.length > 0 ? rows : [nearestSize(setting.rules.m, 1)]);
  const admitting = settings.filter((one) => wanted(one).some((m) => takesSizes(one, { m, n, k, batch: 1 })));
  if (admitting.length === 0)
    return `the kernel does not take one matrix with ${rows.length > 0 ? `m = ${rows.join(' or ')}, ` : ''}n = ${n} and k = ${k}`;
  if (storage?.decode.b === undefined)
    return { weight, setting: admitting[0], parts: { b: firstOf(weight.parts[0], weight) } };
  for (const setting of admitting) {
    const parts = partsFor(storage, weight, { ...setting.varied, m: wanted(setting)[0], n, k, batch: 1 });
    if (parts) return { weight, setting, parts };
  }
  const stored = weight.parts.map((part) => `${firstOf(part, weight).bytes} bytes of ${part.type}`).join(', ');
  return `it is ${weight.type} (${stored}), which does not fill the buffers of the kernel's B (${typeOfB(kernel)})`;
}

/** A companion's name, or the start that a weight's names share, stands for the weight. */
export function weightNamed({ file, weights, others }: Model, name: string): Weight {
  const weight =
    weights.find((one) => one.name === name) ??
    weights.find((one) => one.parts.some((part) => part.name === name) || one.name.replace(/\.[^.]*$/, '') === name);
  if (weight) return weight;
  if (others.has(name)) throw new UsageError(`${quote(name)} in ${file} cannot be B: it is a ${others.get(name)}.`);
  const names = weights.map((one) => quote(one.name).slice(1, -1));
  throw new UsageError(`${file} has no tensor ${quote(name)}. ${suggest(name, names)}`);
}

/** The named weight or the first that the kernel takes, or else why there is none. `rows` may be empty, for any. */
export function chooseWeight(model: Model, kernel: KernelInfo, rows: readonly number[], named?: Weight): Fit | string {
  const settings = allSettings(kernel);
  const attempt = (weight: Weight) => fitOf(kernel, settings, weight, rows);
  const own = named && attempt(named);
  if (typeof own === 'object') return own;
  const layoutOf = ({ type, n, k, parts }: Weight) => [type, n, k, ...parts.map(({ bytes }) => bytes)].join();
  const distinct = groupBy(inOrderOfChoice(model.weights), layoutOf).map(([weight]) => weight);
  const fits: Fit[] = [];
  let why = own;
  for (const weight of distinct) {
    const found = attempt(weight);
    if (typeof found === 'object' && !named) return found;
    if (typeof found === 'object' && fits.push(found) === 3) break;
    if (typeof found === 'string' && hasType(kernel, weight)) why ??= `as for ${quote(weight.name)}, ${found}`;
  }
  const what = `${kernel.name} does not take ${named ? quote(named.name) : 'any weight'} of ${model.file}`;
  const types = groupBy(distinct, ({ type }) => type).map(([{ type, name }]) => `${type} (${quote(name)})`);
  const instead =
    fits.length > 0
      ? `These would do: ${fits.map(({ weight }) => quote(weight.name)).join(', ')}.`
      : `The file has weights of ${types.slice(0, 12).join(', ')}.`;
  return `${what}: ${why ?? `its B is ${typeOfB(kernel)}`}. ${instead}`;
}
