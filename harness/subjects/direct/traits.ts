// What the traits of a direct kernel's case mean, and whether the kernel takes the case.

import { UsageError } from '../../../src/errors.js';
import { roundUp } from '../../../src/integers.js';
import type { SizeRule, Sizes } from '../../../src/kernel/sizes.js';
import { AXES, admits } from '../../../src/kernel/sizes.js';
import { type Call, callOf, type Distance, type Spacing } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { suggest } from '../../../src/suggest.js';
import { isDataTrait } from '../../cases/data/traits.js';
import type { TraitTable } from '../../cases/levels.js';
import { type Case, choiceOf, sizesOf } from '../../model/case.js';
import type { Formula, Problem } from '../../model/problem.js';

/** `padded` adds a few elements, `round` goes up to a multiple of 16, `huge` passes 2¹⁶ and `vast` 2²⁴. */
const DISTANCES = ['dense', 'padded', 'round', 'huge', 'vast'] as const;

/** An address is a multiple of 64, or the least that `align` allows past one or short of one, or midway. */
const ALIGNMENTS = ['full', 'least', 'half', 'short'] as const;

/** The operands that lie in a buffer of their own. */
export function passedBuffers({ operands, mentions }: DirectSpec): string[] {
  return Object.keys(operands).filter(
    (name) => operands[name].role !== 'scalar' && (name === 'c' || mentions.includes(name)),
  );
}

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

export function distanceTraits(spec: DirectSpec, farthest: 'huge' | 'vast'): TraitTable {
  const values = DISTANCES.slice(0, DISTANCES.indexOf(farthest) + 1);
  return Object.fromEntries(distanceKeys(spec).map((key) => [key, values]));
}

export function alignmentTraits(spec: DirectSpec): TraitTable {
  const levels = (align: number) => ALIGNMENTS.slice(0, align >= 16 ? 2 : align === 8 ? 3 : 4);
  return Object.fromEntries(passedBuffers(spec).map((name) => [`align.${name}`, levels(spec.operands[name].align)]));
}

/** The first address from `free` on that has the case's alignment. */
export function alignedAddress(testCase: Case, name: string, align: number, free: number): number {
  const period = Math.max(64, 2 * align);
  const skews = { full: 0, least: align, half: Math.max(align, align === 8 ? 16 : 8), short: period - align };
  return roundUp(free, period) + skews[choiceOf(testCase, `align.${name}`, ALIGNMENTS)];
}

function spacingOf(spec: DirectSpec, testCase: Case): Spacing {
  return (distance, operand, least, step) => {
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

export function callFor(spec: DirectSpec, testCase: Case, values?: Problem['values']): Call {
  return callOf(spec, sizesOf(testCase), (name) => values?.[name][0] ?? 1, spacingOf(spec, testCase));
}

function describeRule({ min, max, multipleOf }: SizeRule): string {
  if (min === max) return `only ${min}`;
  return `${max === undefined ? `at least ${min}` : `${min} to ${max}`}${multipleOf > 1 ? `, in multiples of ${multipleOf}` : ''}`;
}

export const admitsSizes = (spec: DirectSpec, sizes: Sizes): boolean =>
  AXES.every((axis) => admits(spec.shape[axis], sizes[axis]));

/** Throws a UsageError unless the manifest admits the case and `table` has its traits. */
export function checkCase(spec: DirectSpec, table: TraitTable, testCase: Case): void {
  const sizes = sizesOf(testCase);
  for (const axis of AXES) {
    if (admits(spec.shape[axis], sizes[axis])) continue;
    const given = axis === 'batch' ? (testCase.traits.batch ?? 1) : sizes[axis];
    throw new UsageError(`${spec.name} does not take ${axis} = ${given}: it takes ${describeRule(spec.shape[axis])}.`);
  }
  for (const key of Object.keys(testCase.traits)) {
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

export function formulaOf({ backend, types, epilogue, operands }: DirectSpec): Formula {
  const rules = Object.entries(operands).map(([name, { type, range, precision, shared }]) => [
    name,
    { type, range, precision, shared },
  ]);
  return {
    backend,
    acc: types.acc,
    steps: [{ op: 'matmul', a: 'a', b: 'b' }, ...epilogue, { op: 'store', c: 'c' }],
    operands: Object.fromEntries(rules),
  };
}
