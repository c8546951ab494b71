// Works out m, n, k, the batch and the numbers under `vary` from the lengths of a user's fields and buffers.
//
// Each length is a clue: an expression that grows with the sizes, and what it must come to. A clue in which one size
// is still open narrows that size by bisection, which may leave another clue with only one. That is tried under each
// setting of `vary`, and for each way to read the arrays that have the name of both a field and a buffer.

import { UsageError } from '../../../src/errors.js';
import { range, roundUp } from '../../../src/integers.js';
import { AXES, type Axis, nearestSize, type Sizes } from '../../../src/kernel/sizes.js';
import type { DirectSpec, Varied } from '../../../src/manifest/direct/kernel.js';
import { dependenciesOf } from '../../../src/manifest/direct/names.js';
import { Scope, type Value } from '../../../src/manifest/expression.js';
import { fieldsIn, leastBytesOf, type Storage } from '../../../src/manifest/fields/storage.js';
import { bytesFor } from '../../../src/tensor/element-type.js';
import { countOf } from '../../../src/tensor/lengths.js';
import { allSettings, type Setting, takesSizes } from '../../cases/settings.js';
import { parseCaseId, sizesOf, variedOf } from '../../model/case.js';
import { showLengths } from '../npy.js';
import { type DataSet, findArray } from '../npz.js';
import { bufferArray, decodedName, exactBytesOf, holdsFloats, isDrawn } from './arrays.js';

interface Clue {
  /** The array, as a message describes it. */
  says: string;
  /** Their product is the length, unless it is a buffer's. */
  extents: readonly Value[];
  length: number;
  buffer?: string;
}

interface Solution {
  sizes: Sizes;
  setting: Setting;
}

const MAX_SIZE = 2 ** 31 - 1;
const MOST_TWOFOLD_NAMES = 4;

/** A batch of one needs no axis. Lengths of another rank tell only their product. */
function axisClues(says: string, extents: readonly Value[], lengths: readonly number[]): Clue[] {
  const own = extents[0] === 'batch' && lengths.length === extents.length - 1 ? extents.slice(1) : extents;
  if (own.length !== lengths.length) return [{ says, extents, length: countOf(lengths) }];
  return own.map((extent, axis) => ({ says, extents: [extent], length: lengths[axis] }));
}

/** `raw` are the buffers to read as bytes although a field has their name. */
function cluesOf(data: DataSet, spec: DirectSpec, storage: Storage, raw: readonly string[]): Clue[] {
  const says = (name: string, lengths: number[]) => `${name} is ${showLengths(lengths)}`;
  const stated = [...AXES, ...Object.keys(spec.vary)].flatMap((name) => {
    const values = Object.hasOwn(data.arrays, name) ? data.arrays[name].values : [];
    return values.length === 1 ? [{ says: `${name} is ${values[0]}`, extents: [name], length: values[0] }] : [];
  });
  const sides = (['a', 'b'] as const).flatMap((side) => {
    const { decoded } = spec.operands[side];
    const array = findArray(data, decoded ? decodedName(storage, side) : side);
    if (!array || (decoded && !holdsFloats(array))) return [];
    const lengths = array.lengths[0] === 1 && array.lengths.length === 3 ? array.lengths.slice(1) : array.lengths;
    return axisClues(says(side, array.lengths), side === 'a' ? ['batch', 'm', 'k'] : ['batch', 'k', 'n'], lengths);
  });
  const fields = Object.entries(storage.fields).flatMap(([name, { over }]) => {
    const array = isDrawn(storage, name) && !raw.includes(name) && findArray(data, name);
    const extents = over.map(([, extent]) => extent);
    return array ? axisClues(says(name, array.lengths), extents, array.lengths) : [];
  });
  const buffers = Object.entries(storage.buffers).flatMap(([buffer, { bytes = 0 }]): Clue[] => {
    const array = bufferArray(data, storage, buffer);
    const own = fieldsIn(storage, buffer);
    const isGiven = (name: string) => !isDrawn(storage, name) || (!raw.includes(name) && findArray(data, name));
    if (!array || own.every(isGiven)) return [];
    const length = array.values.length * (array.itemBytes ?? bytesFor(array.type, 1));
    const extents = [bytes, ...own.flatMap((name) => storage.fields[name].over.map(([, extent]) => extent))];
    const inLines = spec.operands[buffer]?.block && array.lengths.length === 2;
    const lines = {
      says: says(buffer, array.lengths),
      extents: [buffer === 'a' ? 'm' : 'n'],
      length: array.lengths[0],
    };
    return [...(inLines ? [lines] : []), { says: `${buffer} has ${length} bytes`, extents, length, buffer }];
  });
  return [...stated, ...sides, ...fields, ...buffers];
}

/** The last number from `least` to `greatest` for which `holds` does, or the one before them. */
function lastWhere(least: number, greatest: number, holds: (value: number) => boolean): number {
  if (holds(greatest)) return greatest;
  let [low, high] = [least - 1, greatest];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/** The sizes under one setting, or why there are none. */
function solve(spec: DirectSpec, storage: Storage, clues: readonly Clue[], setting: Setting): Solution | string {
  const least: Sizes = { m: 1, n: 1, k: 0, batch: 1 };
  const greatest: Sizes = { m: MAX_SIZE, n: MAX_SIZE, k: MAX_SIZE, batch: MAX_SIZE };
  const isOpen = (axis: Axis) => least[axis] < greatest[axis];
  const scopeAt = (sizes: Partial<Sizes>) => new Scope({ ...setting.varied, ...least, ...sizes }, storage.defines);
  const measure = ({ buffer, extents }: Clue, scope: Scope) =>
    buffer ? exactBytesOf(storage, buffer, scope) : countOf(extents.map((extent) => scope.evaluate(extent)));

  function narrow(clue: Clue): void {
    const names = dependenciesOf(spec, [...clue.extents]);
    const [axis, another] = AXES.filter((one) => isOpen(one) && names.includes(one));
    if (!axis || another) return;
    const { buffer, length } = clue;
    const rule = setting.rules[axis];
    const at = (size: number) => scopeAt({ [axis]: size });
    if (buffer) {
      // Its length has a meaning only at sizes that the kernel takes, and can be counted only at small ones.
      const steps = Math.floor(greatest[axis] / rule.multipleOf);
      const most = lastWhere(1, steps, (step) => leastBytesOf(storage, buffer, at(step * rule.multipleOf)) <= length);
      if (most === steps && steps * rule.multipleOf > 8 * length) return;
      const fitting = lastWhere(1, most, (step) => measure(clue, at(step * rule.multipleOf)) <= length);
      least[axis] = Math.max(1, fitting) * rule.multipleOf;
      greatest[axis] = least[axis];
      return;
    }
    const first = lastWhere(least[axis], greatest[axis], (size) => measure(clue, at(size)) < length) + 1;
    const last = lastWhere(least[axis], greatest[axis], (size) => measure(clue, at(size)) <= length);
    const admitted = [nearestSize(rule, first), Math.min(last - (last % rule.multipleOf), rule.max ?? last)];
    const isNarrower = first < last && admitted[0] >= first && admitted[0] <= admitted[1];
    [least[axis], greatest[axis]] = isNarrower ? admitted : [Math.min(first, MAX_SIZE), last];
  }

  const narrowAll = (some: readonly Clue[]) => {
    for (let round = 0; round < AXES.length; round++) some.forEach(narrow);
  };
  const ofFields = clues.filter(({ buffer }) => !buffer);
  narrowAll(ofFields.filter(({ extents }) => extents.length === 1));
  for (const axis of AXES) {
    const { min, max } = setting.rules[axis];
    if (isOpen(axis) && (axis === 'batch' || min === max)) [least[axis], greatest[axis]] = [min, min];
  }
  narrowAll(ofFields);
  narrowAll(clues);
  const open = AXES.filter(isOpen);
  if (open.length > 0) {
    const fix = `Give each of the kernel's fields or buffers, or state it, as in numpy.savez(file, ${open.at(-1)}=64, …)`;
    return `the arrays do not tell ${open.join(' and ')}. ${fix}`;
  }
  const sizes = `m = ${least.m}, n = ${least.n} and k = ${least.k}`;
  for (const clue of clues) {
    // A size that the kernel does not take is refused with the kernel's rule.
    if (clue.buffer && !takesSizes(setting, least)) continue;
    const needed = measure(clue, scopeAt({}));
    if (clue.length >= needed && clue.length <= (clue.buffer ? roundUp(needed, 4) : needed)) continue;
    const wanted = clue.buffer ? `it takes ${needed}` : `${clue.extents.join(' × ')} is ${needed}, not ${clue.length}`;
    return `${clue.says}, but where ${sizes}, as the arrays before it have, ${wanted}`;
  }
  return { sizes: least, setting };
}

/** A dump's own sizes count where its arrays leave a choice. */
function originClues({ origin }: DataSet, { vary }: DirectSpec): Clue[] {
  const testCase = origin && parseCaseId(origin.case);
  const stated = testCase ? { ...sizesOf(testCase), ...variedOf(vary, testCase.traits) } : {};
  return Object.entries<number>(stated).map(([name, length]) => ({
    says: `${name} is ${length}`,
    extents: [name],
    length,
  }));
}

export function sizesOfFields(data: DataSet, spec: DirectSpec, storage: Storage): { sizes: Sizes; varied: Varied } {
  const twofold = Object.keys(storage.buffers)
    .filter((name) => isDrawn(storage, name) && findArray(data, name)?.lengths.length)
    .filter((name) => !holdsFloats(findArray(data, name) ?? data.arrays[name]))
    .slice(0, MOST_TWOFOLD_NAMES);
  const readings = range(2 ** twofold.length).map((set) =>
    cluesOf(
      data,
      spec,
      storage,
      twofold.filter((_, at) => set & (1 << at)),
    ),
  );
  if (data.origin) readings.unshift([...originClues(data, spec), ...readings[0]]);
  const settings = allSettings(spec);
  const outcomes: (Solution | string)[][] = [];
  for (const clues of readings) {
    outcomes.push(settings.map((setting) => solve(spec, storage, clues, setting)));
    const solved = outcomes[outcomes.length - 1].filter((one) => typeof one === 'object');
    const [first, ...others] = solved.filter(({ sizes, setting }) => takesSizes(setting, sizes));
    if (!first) continue;
    const other = others.find(({ sizes }) => AXES.some((axis) => sizes[axis] !== first.sizes[axis]));
    if (!other) return { sizes: first.sizes, varied: first.setting.varied };
    const [[name, value]] = Object.entries(other.setting.varied).filter(
      ([key, own]) => own !== first.setting.varied[key],
    );
    const fix = `State it, as in numpy.savez(file, ${name}=${value}, …)`;
    throw new UsageError(
      `${data.file}: the arrays fit both ${name} = ${first.setting.varied[name]} and ${value}. ${fix}.`,
    );
  }
  const [plain] = outcomes.slice(data.origin ? 1 : 0);
  const refused = plain.find((one) => typeof one === 'object');
  if (refused) return { sizes: refused.sizes, varied: refused.setting.varied };
  throw new UsageError(
    `${data.file}: ${plain[0]}${settings.length > 1 ? '. No other setting of "vary" fits either' : ''}.`,
  );
}
