// What the traits of a direct kernel's case mean, and whether the kernel takes the case.

import { UsageError } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import type { SizeRule, Sizes } from '../../../src/kernel/sizes.js';
import { AXES, admits } from '../../../src/kernel/sizes.js';
import {
  bitsPerElement,
  type Call,
  callOf,
  type Distance,
  type Spacing,
  scopeOf,
  spanOf,
} from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { namedOperands } from '../../../src/manifest/direct/names.js';
import { shapeUnder } from '../../../src/manifest/direct/shape.js';
import { leastBytesOf } from '../../../src/manifest/fields/storage.js';
import { suggest } from '../../../src/suggest.js';
import { isDataTrait } from '../../cases/data/traits.js';
import type { TraitTable } from '../../cases/levels.js';
import { type Case, choiceOf, sizesOf, variedOf } from '../../model/case.js';
import type { Formula, Problem } from '../../model/problem.js';

/** `padded` adds a few elements, `round` goes up to a multiple of 16, `huge` passes 2¹⁶ and `vast` 2²⁴. */
const DISTANCES = ['dense', 'padded', 'round', 'huge', 'vast'] as const;

/** A distance may also be `+N`: the least, and N of the steps that keep it aligned. */
const PADDING = /^\+\d{1,7}$/;

/** An address is a multiple of 64, or the least that `align` allows past one or short of one, or midway. */
const ALIGNMENTS = ['full', 'least', 'half', 'short'] as const;

/** The operands that lie in a buffer of their own. */
export function passedBuffers(spec: DirectSpec): string[] {
  const isPassed = (name: string) => name === 'c' || spec.mentions.includes(name);
  return namedOperands(spec).flatMap(([name, { role }]) => (role !== 'scalar' && isPassed(name) ? [name] : []));
}

/** The buffers of fields that the call passes, apart from those of operands that lie in blocks. */
export const passedFieldBuffers = ({ storage, mentions, operands }: DirectSpec): string[] =>
  Object.keys(storage?.buffers ?? {}).filter((name) => mentions.includes(name) && !operands[name]?.block);

/** The bytes to which an operand or a buffer of fields is aligned. */
export const alignOf = ({ storage, operands }: DirectSpec, name: string): number | undefined =>
  storage?.buffers[name]?.align ?? operands[name]?.align;

/** The bytes of each buffer that the call passes, scratch aside. Gaps between fields are not counted. */
export function bufferSizes(spec: DirectSpec, call: Call): Map<string, number> {
  const { storage } = spec;
  const ofOperand = (name: string) =>
    Math.ceil((spanOf(call.geometry[name]) * bitsPerElement(spec.operands[name])) / 8);
  const ofFields = (name: string) => (storage ? leastBytesOf(storage, name, scopeOf(spec, call)) : 0);
  return new Map([
    ...passedBuffers(spec).map((name) => [name, ofOperand(name)] as const),
    ...passedFieldBuffers(spec).map((name) => [name, ofFields(name)] as const),
  ]);
}

export const varyTraits = ({ vary }: DirectSpec): TraitTable =>
  Object.fromEntries(Object.entries(vary).map(([name, values]) => [`vary.${name}`, [...new Set(values.map(String))]]));

/** The distances that the call passes: `lda`, `stridec`, `offsetb`. */
export function distanceKeys(spec: DirectSpec): string[] {
  return passedBuffers(spec).flatMap((name) => {
    const { layout, shared } = spec.operands[name];
    const varied: Distance[] = ['offset'];
    if (layout.order !== 'packed') varied.push('ld');
    if (!shared) varied.push('stride');
    return varied.map((distance) => distance + name).filter((key) => spec.mentions.includes(key));
  });
}

/** With the numbers that the manifest lets vary, which shape a layout as the distances do. */
export function distanceTraits(spec: DirectSpec, farthest: 'huge' | 'vast'): TraitTable {
  const values = DISTANCES.slice(0, DISTANCES.indexOf(farthest) + 1);
  return { ...Object.fromEntries(distanceKeys(spec).map((key) => [key, values])), ...varyTraits(spec) };
}

export function alignmentTraits(spec: DirectSpec): TraitTable {
  const levels = (align: number) => ALIGNMENTS.slice(0, align >= 16 ? 2 : align === 8 ? 3 : 4);
  const names = [...passedBuffers(spec), ...passedFieldBuffers(spec)];
  return Object.fromEntries(names.map((name) => [`align.${name}`, levels(alignOf(spec, name) ?? 1)]));
}

/** The first address from `free` on that has the case's alignment. */
export function alignedAddress(testCase: Case, name: string, align: number, free: number): number {
  const period = Math.max(64, 2 * align);
  const skews = { full: 0, least: align, half: Math.max(align, align === 8 ? 16 : 8), short: period - align };
  return roundUp(free, period) + skews[choiceOf(testCase, `align.${name}`, ALIGNMENTS)];
}

function spacingOf(spec: DirectSpec, testCase: Case): Spacing {
  return (distance, operand, least, step) => {
    const given = testCase.traits[distance + operand] ?? '';
    if (PADDING.test(given)) return least + Number(given) * step;
    // Each operand has its own padding, so that one's stride cannot stand in for another's.
    const index = Object.keys(spec.operands).indexOf(operand);
    const padding = (2 * index + 1) * step;
    return {
      dense: least,
      padded: least + padding,
      round: roundUp(least + 1, 16) + 16 * index,
      huge: least + 2 ** 16 + padding,
      vast: least + 2 ** 24 + padding,
    }[choiceOf(testCase, distance + operand, DISTANCES)];
  };
}

export function callFor(spec: DirectSpec, testCase: Case, problem?: Problem): Call {
  const varied = variedOf(spec.vary, testCase.traits);
  const scalar = (name: string) =>
    Object.hasOwn(varied, name) ? varied[name] : ((problem?.fields?.[name] ?? problem?.values[name])?.[0] ?? 1);
  return callOf(spec, sizesOf(testCase), scalar, spacingOf(spec, testCase));
}

function describeRule({ min, max, multipleOf }: SizeRule): string {
  if (min === max) return `only ${min}`;
  return `${max === undefined ? `at least ${min}` : `${min} to ${max}`}${multipleOf > 1 ? `, in multiples of ${multipleOf}` : ''}`;
}

/** With each number that varies at its first value. */
export function admitsSizes(spec: DirectSpec, sizes: Sizes): boolean {
  const shape = shapeUnder(spec, variedOf(spec.vary, {}));
  return AXES.every((axis) => admits(shape[axis], sizes[axis]));
}

/** Throws a UsageError unless the manifest admits the case and `table` has its traits. */
export function checkCase(spec: DirectSpec, table: TraitTable, testCase: Case): void {
  const sizes = sizesOf(testCase);
  for (const [key, values] of Object.entries(varyTraits(spec))) choiceOf(testCase, key, values);
  const shape = shapeUnder(spec, variedOf(spec.vary, testCase.traits));
  for (const axis of AXES) {
    if (admits(shape[axis], sizes[axis])) continue;
    const given = axis === 'batch' ? (testCase.traits.batch ?? 1) : sizes[axis];
    throw new UsageError(`${spec.name} does not take ${axis} = ${given}: it takes ${describeRule(shape[axis])}.`);
  }
  for (const key of Object.keys(testCase.traits)) {
    if (PADDING.test(testCase.traits[key]) && distanceKeys(spec).includes(key)) continue;
    if (Object.hasOwn(table, key)) choiceOf(testCase, key, table[key]);
    else if (key !== 'batch' && !isDataTrait(key)) {
      const known = [...Object.keys(table), 'batch', 'data', 'clamp', 'old'];
      throw new UsageError(`A case of ${spec.name} has no "${key}". ${suggest(key, known)}`);
    }
  }
  if (testCase.traits.data === 'nan' && spec.contract.nan !== 'propagate') {
    throw new UsageError(`data=nan needs "nan": "propagate" in the contract of ${spec.name}.`);
  }
}

export function formulaOf({ backend, types, epilogue, operands, storage, contract }: DirectSpec): Formula {
  const rules = Object.entries(operands).map(([name, { type, range, scaleRange, precision, quantized, shared }]) => [
    name,
    { type, range, scaleRange, precision, quantized, shared },
  ]);
  return {
    backend,
    acc: types.acc,
    steps: [{ op: 'matmul', a: 'a', b: 'b' }, ...epilogue, { op: 'store', c: 'c' }],
    operands: Object.fromEntries(rules),
    activationError: contract.activationError,
    storage,
  };
}
