// A and B of a product in which one operand or both are decoded from fields.
//
// The fields are drawn first (plan.ts). An operand that is plain is then drawn by its usual family, against a partner
// that is 1 everywhere, within the room that the decoded operand has left.

import { namesIn, type Scope } from '../../../../src/manifest/expression.js';
import { type FieldValues, fieldArray } from '../../../../src/manifest/fields/field-type.js';
import {
  countOf,
  extentsOf,
  fieldsOfSide,
  type Storage,
  withSources,
} from '../../../../src/manifest/fields/storage.js';
import { type Problem, storageScope } from '../../../model/problem.js';
import { computeFields, decodeSide } from '../../../reference/decode.js';
import { FORMATS } from '../../../reference/formats.js';
import { GREATEST_CODE } from '../../../reference/quantized.js';
import { Domain } from '../domain.js';
import { type BasicFamily, PRODUCTS, type ProductPlan, type ProductRequest } from '../families.js';
import { sparseness } from '../headroom.js';
import { basisOf, type Family } from '../patterns.js';
import { loadOf } from './estimate.js';
import type { FieldDraw } from './field-domain.js';
import { type FieldPattern, fieldPattern, thinnedScales } from './patterns.js';
import { FieldPlan } from './plan.js';

/** The amplitude that exact data keep for a plain operand, where they can. */
const PLAIN_AMPLITUDE = 3;

/** A plain float is drawn down to this size, so its partner may be this much larger than a sum. */
const LEAST_PLAIN_SCALE = 2 ** -8;

/** Exact data are drawn again, narrower, while a computed field such as a block's sum does not fit its type. */
const MOST_TRIES = 5;

type Mode = 'exact' | 'extreme' | 'everyday' | 'large' | 'small';

const MODES: Partial<Record<BasicFamily, Mode>> = {
  fractional: 'everyday',
  moderate: 'everyday',
  ladder: 'everyday',
  large: 'large',
  small: 'small',
  wide: 'extreme',
  cancelling: 'extreme',
};

/** The families that draw a plain operand smaller where room is short. The others keep it at 1 or more. */
const SHRINKING: readonly BasicFamily[] = ['fractional', 'moderate', 'ladder', 'large', 'small'];

function modeOf(family: BasicFamily, plan: FieldPlan): Mode {
  const precise = plan.sides.some((side) => family === `precise-${side}`);
  return precise ? 'everyday' : (MODES[family] ?? 'exact');
}

function drawField(storage: Storage, name: string, draw: FieldDraw, scope: Scope, pattern?: FieldPattern) {
  const field = storage.fields[name];
  const values = fieldArray(field.type, countOf(storage, name, scope));
  const laneAt = field.over.findIndex(([, extent]) => namesIn(extent).some((size) => size === 'm' || size === 'n'));
  const extents = extentsOf(field, scope);
  const inner = extents.slice(laneAt + 1).reduce((product, extent) => product * extent, 1);
  const lanes = Array.from({ length: extents[laneAt] ?? 1 }, () => draw.lane());
  for (let at = 0, lane = 0; at < values.length; lane = (lane + 1) % lanes.length) {
    for (const [end, next] = [at + inner, lanes[lane]]; at < end; at++) values[at] = next();
  }
  pattern?.(name, values, inner, lanes.length);
  return values;
}

export function drawFields(problem: Problem, storage: Storage, plan: FieldPlan, pattern?: FieldPattern): void {
  const scope = storageScope(problem, storage);
  const drawn = [...plan.draws].map(([name, draw]): [string, FieldValues] => [
    name,
    drawField(storage, name, draw, scope, pattern),
  ]);
  Object.assign(problem, { fields: Object.fromEntries(drawn), fieldErrors: undefined });
  computeFields(
    problem,
    storage,
    plan.sides.flatMap((side) => fieldsOfSide(storage, side)),
  );
}

/** Whether a computed field, such as a block's sum, is too large for its type. */
export function overflowsField(problem: Problem, storage: Storage): boolean {
  computeFields(problem, storage, earlyFields(storage));
  return !Object.values(problem.fieldErrors ?? {}).every(Number.isFinite);
}

/** The computed fields that need no operand, and so can be known before the rest of the data. */
function earlyFields(storage: Storage): string[] {
  const { fields } = storage;
  return Object.keys(fields).filter((name) =>
    withSources(storage, [name]).every((source) => Object.hasOwn(fields, source)),
  );
}

function meanMagnitude(values: ArrayLike<number>): number {
  const step = Math.ceil(values.length / 251);
  let sum = 0;
  for (let at = 0; at < values.length; at += step) sum += Math.abs(values[at]);
  return sum / Math.ceil(values.length / step) || 1;
}

/** Draws and decodes the fields, and plans the plain operand, whose lanes it gives as both `left` and `right`. */
export function storedProductPlan(
  problem: Problem,
  storage: Storage,
  named: Family,
  request: ProductRequest,
): ProductPlan {
  const { formula } = problem;
  const { headroom, random, k } = request;
  const family = basisOf(named, request.integerAcc);
  const newPlan = () => new FieldPlan(formula, storage, storageScope(problem, storage), random);
  let plan = newPlan();
  const plainSide = (['a', 'b'] as const).find((side) => !plan.sides.includes(side));
  const plain = plainSide && request[plainSide === 'a' ? 'left' : 'right'];
  const mode = plan.sides.length === 0 ? 'everyday' : modeOf(family, plan);
  const every = sparseness(headroom, k);
  const steps = Math.max(1, plain ? k / every : k);
  const exactRoom = headroom.exact * headroom.fieldLoad;
  const shrinks = plain && !plain.format.integer && plain.has(0) && SHRINKING.includes(family);
  const leastPlain = shrinks ? LEAST_PLAIN_SCALE : Math.max(1, plain?.least ?? 1, -(plain?.greatest ?? 1));
  // Whole integers and wide blocks keep their size, whatever their partner's is.
  const finite = headroom.finite / Math.max(1, k) / (plain?.format.integer ? plain.reach : leastPlain);
  // A quantized A has codes up to 127, however small its values are.
  const codes = formula.operands.a.quantized ? 2 * GREATEST_CODE * Math.max(1, k) : 1;
  const ceiling = Math.min(FORMATS[formula.acc].greatest / codes, shrinks ? Infinity : finite);

  const isExact = mode === 'exact';
  if (isExact) {
    // In half of the cases a narrow output holds the sums exactly too.
    const storable = random.uniform() < 0.5 ? (8 * headroom.storable) / Math.sqrt(steps) : Infinity;
    let room = Math.min(exactRoom / steps, storable) / (plain ? PLAIN_AMPLITUDE : 1);
    for (let tries = 1; tries <= MOST_TRIES; tries++) {
      plan = newPlan().exact(room, headroom.finite / steps);
      const thinned = !plain && every > 1 ? thinnedScales(storage, plan, every, request.phase) : undefined;
      drawFields(problem, storage, plan, fieldPattern(named, storage, plan, random) ?? thinned);
      computeFields(problem, storage, earlyFields(storage));
      if (!problem.fieldErrors) break;
      room = Math.min(room, loadOf(plan.product)) / 16;
    }
  } else {
    const kind = mode === 'large' ? random.pick(['whole', 'whole', 'extreme', 'least']) : mode;
    if (kind === 'extreme') plan.extremes();
    if (kind === 'least') plan.leastCodes();
    let most = finite;
    for (let tries = 1; tries <= MOST_TRIES; tries++) {
      plan.scaled(most, ceiling, (least, everyday, greatest) => {
        if (mode === 'large') return [everyday, Math.max(everyday, greatest)];
        return [mode === 'small' ? Math.min(least - 1, everyday) : everyday, everyday];
      });
      drawFields(problem, storage, plan, fieldPattern(named, storage, plan, random));
      if (!overflowsField(problem, storage)) break;
      most = Math.min(most, plan.product.largest) / 2 ** (6 * plan.sides.length);
    }
  }
  for (const side of plan.sides) decodeSide(problem, storage, side);
  if (plan.sides.length === 0) return PRODUCTS[family](request);

  const { largest, quantum, ceiling: unscaled } = plan.product;
  const typical = plan.sides.reduce((product, side) => product * meanMagnitude(problem.values[side]), 1);
  const unit = isExact ? quantum : undefined;
  const nothing = () => () => 0;
  if (!plain) return { left: nothing, right: nothing, typical: typical * Math.sqrt(steps), unit };

  const one = new Domain({ type: 'i8', range: [1, 1] }, FORMATS[formula.acc], random);
  // Only the right side of a family is ever made sparse.
  const asLeft = plainSide === 'a' && every === 1;
  const load = isExact ? loadOf(plan.product) : 1;
  const left = {
    ...headroom,
    exact: Math.max(Math.min(headroom.exact, steps), exactRoom / load),
    // A kernel may apply a small scale last, so the sum of the codes' products must stay finite too.
    finite: Math.min(
      headroom.finite / (largest || 1),
      isExact ? Infinity : FORMATS[formula.acc].greatest / 2 / unscaled,
    ),
    storable: headroom.storable / Math.max(1, load / 8),
    focus: headroom.focus && headroom.focus / typical,
  };
  const sides = asLeft ? { left: plain, right: one } : { left: one, right: plain };
  const turned = plainSide === 'a' && !asLeft;
  const mirrored = ({ 'precise-a': 'precise-b', 'precise-b': 'precise-a' } as const)[family as string];
  // A subnormal scale shows only beside large numbers.
  const own = mode === 'small' && random.uniform() < 0.5 ? 'large' : turned ? (mirrored ?? family) : family;
  const planned = PRODUCTS[own]({
    ...request,
    ...sides,
    n: plainSide === 'a' ? problem.m : problem.n,
    headroom: left,
  });
  const lanes = asLeft ? planned.left : planned.right;
  return {
    left: lanes,
    right: lanes,
    typical: planned.typical * typical,
    unit: unit && planned.unit && unit * planned.unit,
  };
}
