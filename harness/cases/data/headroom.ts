// How large a formula's terms may be, so that its sums stay finite, or exact.

import { operandsOf } from '../../../src/kernel/ops/table.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import { clampsIn, effectOf, hasEffect } from '../../model/effects.js';
import type { Formula } from '../../model/problem.js';
import { FORMATS, type Format } from '../../reference/formats.js';
import { scaleUnit } from './blocks.js';
import { leastLoad } from './fields/plan.js';

/** No generated scaling, and no block's scale on exact data, is larger. */
const LARGEST_SCALING = 3;

export interface Headroom {
  /** For each matmul or added operand: the Σ|terms| that keeps everything finite. */
  finite: number;
  /** Likewise the Σ|terms|, in units, that keeps the accumulator exact. */
  exact: number;
  /** The factor by which `exact` is less because an operand is decoded, with its fields at their narrowest. */
  fieldLoad: number;
  /** The typical sum, in units, that every store still holds exactly. */
  storable: number;
  /** The typical sum at which an activation or a constant clamp hides least. */
  focus?: number;
}

export function storedFormats(formula: Formula): Format[] {
  return formula.steps.flatMap((step) => (step.op === 'store' ? [FORMATS[formula.operands[step.c].type]] : []));
}

function largestScaling(formula: Formula, operand: string | number): number {
  if (typeof operand === 'number') return Math.max(1, Math.abs(operand));
  const [least, greatest] = formula.operands[operand].range ?? [0, 0];
  return least > 0.25 || greatest < -0.25 ? Math.max(LARGEST_SCALING, -least, greatest) : LARGEST_SCALING;
}

/** The most that any one term can be magnified, times the number of terms, between two resets of the accumulator. */
function crowding(formula: Formula): number {
  let [worst, current] = [1, 0];
  for (const step of formula.steps) {
    const effect = effectOf(step);
    if (effect === 'restart') current = 0;
    if (effect === 'scaling' && 'x' in step) current *= largestScaling(formula, step.x);
    else if (step.op === 'add-unicast') current += largestScaling(formula, step.scale ?? 1);
    else if (effect !== 'store' && effect !== 'clamp' && operandsOf(step).length > 0) current += 1;
    worst = Math.max(worst, current);
  }
  return worst;
}

const constantLimits = ({ steps }: Formula): number[] =>
  clampsIn(steps).flatMap(({ limit }) => (typeof limit === 'number' ? [limit] : []));

/** Whether some sums never reach the result, whatever the epilogue's operands are: ReLU hides half of them. */
export const hidesSums = (formula: Formula): boolean =>
  hasEffect(formula.steps, 'activation') || constantLimits(formula).length > 0;

function focusOf(formula: Formula): number | undefined {
  return hasEffect(formula.steps, 'activation')
    ? 2
    : Math.max(0, ...constantLimits(formula).map(Math.abs)) || undefined;
}

/** With `pastStores`, sums may be that many times what a store's type holds. */
export function headroomOf(formula: Formula, pastStores = 1): Headroom {
  const acc = FORMATS[formula.acc];
  const floats = [acc, ...storedFormats(formula)].filter((format) => !format.integer);
  const crowd = crowding(formula);
  const blocks = Object.values(formula.operands).filter((rule) => isBlock(rule.type)).length;
  const scales = Object.values(formula.operands).reduce((product, rule) => product * Math.max(1, scaleUnit(rule)), 1);
  const greatest = Math.min(...floats.map((format) => format.greatest * (format === acc ? 1 : pastStores)));
  const fieldLoad = leastLoad(formula);
  // One value in each block of a quantized operand is as large as dozens of the others.
  const quantized = formula.operands.a?.quantized;
  const peaks = quantized ? 2 + 32 / (quantized === 'row' ? 32 : quantized) : 1;
  return {
    fieldLoad,
    // Clamps that bite and the error bound both need room above the sum.
    finite: greatest / 8 / crowd / scales,
    exact: (2 ** acc.precision - 1) / crowd / LARGEST_SCALING ** blocks / fieldLoad / peaks,
    storable: Math.min(...floats.map((format) => 2 ** format.precision)) / 2,
    focus: focusOf(formula),
  };
}

/** On exact data only one k step in this many is non-zero in a cell. */
export function sparseness(headroom: Headroom, k: number): number {
  return Math.max(1, Math.ceil(k / Math.max(1, Math.floor(Math.min(headroom.exact, headroom.finite)))));
}
