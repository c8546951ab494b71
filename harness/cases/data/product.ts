// Fills A and B of one matmul, from whichever plan suits the case's family and the kind of its operands.

import { isBlock } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import type { Formula, OperandRule, Step } from '../../model/problem.js';
import { FORMATS } from '../../reference/formats.js';
import { type ScaleKind, usualScales } from './blocks.js';
import { codesPlan } from './codes.js';
import type { ProblemDraft, Range } from './draft.js';
import { PRODUCTS, type ProductPlan } from './families.js';
import { storedProductPlan } from './fields/product.js';
import { type Headroom, headroomOf } from './headroom.js';
import { basisOf, type Family, isBasic, withPattern } from './patterns.js';
import { fitToSteps } from './steps.js';
import type { DataTraits } from './traits.js';

/** Saturating float sums go up to this many times what the store holds. */
const PAST_STORES = 2 ** 16;

/** Sums with outliers stay where models have them. */
const GREATEST_WITH_OUTLIERS = 2 ** 30;

/** With this scale the greatest codes of a block fit even an f16 store. */
const EXTREME_SCALE = 2 ** -7;

export function headroomFor(formula: Formula, family: Family): Headroom {
  const headroom = headroomOf(formula, family === 'saturating' ? PAST_STORES : 1);
  const isCapped = family === 'outliers' && !FORMATS[formula.acc].integer;
  return isCapped ? { ...headroom, finite: Math.min(headroom.finite, GREATEST_WITH_OUTLIERS) } : headroom;
}

function scaleKindOf(family: Family, { unit }: ProductPlan): ScaleKind {
  if (family === 'ladder') return 1;
  if (unit === undefined) return 'fractions';
  if (family === 'pruned') return 'with-zeros';
  return ['exact', 'runs', 'zero-a', 'zero-b', 'spoilt'].includes(family) ? 'whole' : 1;
}

export function fillProduct(
  draft: ProblemDraft,
  step: Step & { op: 'matmul' },
  { family, phase, codes }: DataTraits,
  range: Range | undefined,
  headroom: Headroom,
  random: Random,
): ProductPlan {
  const { problem } = draft;
  const { formula } = problem;
  const { storage, operands } = formula;
  const [k, integerAcc] = [operands[step.a].depth ?? problem.k, FORMATS[formula.acc].integer];
  const shrinks = (rule: OperandRule) => family === 'extremes' && isBlock(rule.type) && !rule.scaleRange;
  const shrunk = [step.a, step.b].filter((name) => shrinks(operands[name])).length;
  const [left, right] = [step.a, step.b].map((name) => draft.domain(name, range, !isBasic(family)));
  const room = shrunk > 0 ? headroomOf(formula, EXTREME_SCALE ** -shrunk) : headroom;
  const request = { left, right, k, n: problem.n, phase, integerAcc, headroom: room, random };
  const plan = codes
    ? codesPlan(draft, request, codes)
    : storage
      ? storedProductPlan(problem, storage, family, request)
      : PRODUCTS[basisOf(family, integerAcc)](request);
  const scalesOf = (rule: OperandRule, index: number) =>
    plan.scales?.[index] ?? usualScales(rule, shrinks(rule) ? EXTREME_SCALE : scaleKindOf(family, plan), random);
  draft.fillSide(step.a, 'cols', withPattern(family, 'a', plan.left, left, random, k), scalesOf(operands[step.a], 0));
  draft.fillSide(step.b, 'rows', withPattern(family, 'b', plan.right, right, random, k), scalesOf(operands[step.b], 1));
  const { quantized } = operands[step.a];
  // Making a block exact would make its values differ.
  const keepsEqual = family === 'runs' || family === 'pruned';
  const isExact = (plan.unit !== undefined && !keepsEqual) || family.startsWith('precise') || family === 'codes';
  if (quantized) fitToSteps(problem.values[step.a], k, quantized === 'row' ? k : quantized, left, isExact);
  return plan;
}
