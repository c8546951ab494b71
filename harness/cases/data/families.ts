// A and B for each basic family of data. patterns.ts has the families that build on these.

import { clamp } from '../../../src/integers.js';
import type { Random } from '../../../src/tensor/random.js';
import { FORMATS, powerBelow } from '../../reference/formats.js';
import type { Domain } from './domain.js';
import { type Headroom, sparseness } from './headroom.js';
import { ladder } from './ladder.js';

export const BASIC_FAMILIES = [
  'exact',
  'fractional',
  'large',
  'small',
  'moderate',
  'positive',
  'wide',
  'cancelling',
  'precise-a',
  'precise-b',
  'ties',
  'near-ties',
  'nan',
  'ramp',
  'ladder',
] as const;

export type BasicFamily = (typeof BASIC_FAMILIES)[number];

/** Gives the values of one lane (a row of A or a column of B), called for each k step in order. */
export type Lane = (lane: number) => (step: number) => number;

export interface ProductRequest {
  left: Domain;
  right: Domain;
  k: number;
  n: number;
  /** Which of the sparse patterns to use. */
  phase: number;
  integerAcc: boolean;
  headroom: Headroom;
  random: Random;
}

export interface ProductPlan {
  left: Lane;
  right: Lane;
  /** A typical sum, which the epilogue's operands then match. */
  typical: number;
  /** On exact data, the power of two of which the products are multiples. */
  unit?: number;
  /** The scales of the blocks of A and of B, where the family has its own. */
  scales?: readonly ((() => number) | undefined)[];
}

const everywhere =
  (draw: () => number): Lane =>
  () =>
    draw;

/** Column c takes the steps of one residue. Neighbouring columns and later phases take the others. */
function thinned({ right, k, n, phase, headroom }: ProductRequest, lanes: Lane): Lane {
  const every = sparseness(headroom, k);
  if (every === 1) return lanes;
  return (lane) => {
    const draw = lanes(lane);
    return (step) => (step % every === (lane + phase * n) % every ? draw(step) : right.fit(0));
  };
}

/** The k steps that are non-zero in one cell of exact data. */
const liveSteps = ({ k, headroom }: ProductRequest) => Math.max(1, k / sparseness(headroom, k));

/** Non-zero values up to `amplitude`, whose products are multiples of `unit`. A side with bits to spare carries it. */
function smallMultiples(request: ProductRequest, amplitude: number, unit: number) {
  const { left, right } = request;
  const [leftUnit, rightUnit] = left.format.precision < 8 || left.format.integer ? [1, unit] : [unit, 1];
  return {
    left: everywhere(left.multiples(amplitude, leftUnit)),
    right: thinned(request, everywhere(right.multiples(amplitude, rightUnit))),
    unit,
  };
}

/** Small multiples of either sign, whose sums every store holds exactly. */
function exact(request: ProductRequest): ProductPlan {
  const { headroom, integerAcc } = request;
  const steps = liveSteps(request);
  const largestProduct = Math.min(
    headroom.exact / steps,
    headroom.finite / steps,
    headroom.storable / Math.sqrt(steps),
  );
  const amplitude = clamp(Math.floor(Math.sqrt(largestProduct)), 1, 7);
  const typical = Math.max(1, (amplitude * (amplitude + 1)) / 3) * Math.sqrt(steps);
  const unit = headroom.focus && !integerAcc ? clamp(powerBelow(headroom.focus / typical), 2 ** -8, 1) : 1;
  return { ...smallMultiples(request, amplitude, unit), typical: typical * unit };
}

/** Exact sums of positive terms, which come to rest where neither a constant clamp nor an activation hides them. */
function positive(request: ProductRequest): ProductPlan {
  const { headroom, integerAcc } = request;
  const steps = liveSteps(request);
  const finestUnit = integerAcc ? 1 : 2 ** -13;
  const target = (headroom.focus ?? Infinity) / 2;
  const largestSum = Math.min(headroom.exact, headroom.finite, headroom.storable, target / finestUnit);
  const amplitude = clamp(Math.floor(Math.sqrt(largestSum / steps)), 1, 7);
  const sum = ((amplitude + 1) / 2) ** 2 * steps;
  const unit = clamp(powerBelow(target / sum), finestUnit, 1);
  return { ...smallMultiples(request, amplitude, unit), typical: (sum * unit) / 4 };
}

/** Each lane has its own scale, `spread` binary orders up or down, which a bound for each cell can afford. */
function scaled(request: ProductRequest, spread: (domain: Domain, room: number) => number): ProductPlan {
  const { left, right, k, headroom, random, integerAcc } = request;
  const room = headroom.finite / Math.max(1, k);
  const wholeReach = [left, right].reduce((reach, side) => (side.format.integer ? reach * side.reach : reach), 1);
  const floats = [left, right].filter((side) => !side.format.integer).length;
  const share = floats === 0 ? Math.sqrt(room) : Math.max(room / wholeReach, 2 ** -8) ** (1 / floats);
  const scaleOf = (side: Domain) => {
    if (side.format.integer) return integerAcc ? side.reach : Math.min(side.reach, floats ? room * 2 ** 8 : share);
    return Math.min(side.format.precision < 8 ? 6 : 1, powerBelow(share));
  };
  const lanes = (side: Domain): Lane => {
    const orders = side.format.integer ? 0 : Math.trunc(spread(side, Math.min(share, side.reach) / scaleOf(side)));
    // Lane 0 takes the full spread, so that even one cell does.
    return (lane) => {
      const scale = scaleOf(side) * 2 ** Math.round(orders * (lane === 0 ? 1 : random.uniform() ** 2));
      return side.format.integer && scale === side.reach ? () => side.anywhere() : () => side.real(scale);
    };
  };
  const typical = (scaleOf(left) * scaleOf(right) * Math.sqrt(Math.max(1, k))) / 3;
  return { left: lanes(left), right: lanes(right), typical };
}

const fractional = (request: ProductRequest) => scaled(request, () => 0);

/** Sums up to a few dozen, which cover an activation's tails. */
const moderate = (request: ProductRequest) => scaled(request, (_, room) => clamp(Math.log2(room), 0, 2));

function large(request: ProductRequest): ProductPlan {
  const plan = scaled(request, (_, room) => Math.max(0, Math.log2(room)));
  if (!request.integerAcc) return plan;
  return { ...plan, left: everywhere(() => request.left.extreme()), right: everywhere(() => request.right.extreme()) };
}

/** Products stay far enough above the accumulator's subnormals for the bound to stay relative. */
function small(request: ProductRequest): ProductPlan {
  // An f16 output holds nothing below 2⁻²⁴, so there each side goes only halfway to that.
  const least = request.headroom.finite < FORMATS.f16.greatest ? -12 : -30;
  const plan = scaled(request, (side) => Math.min(0, Math.max(Math.log2(side.smallest) + 5, least)));
  return { ...plan, typical: request.headroom.exact > 2 ** 12 ? plan.typical * 2 ** -10 : plan.typical };
}

/** Terms of one sign in each cell, as large as exactness allows, so that the sum needs every bit. */
function wide(request: ProductRequest): ProductPlan {
  const { left, right, headroom, random, integerAcc } = request;
  const steps = liveSteps(request);
  const room = integerAcc ? Infinity : Math.min(headroom.exact, headroom.finite) / steps;
  const most = (side: Domain) => Math.min(side.reach, 2 ** side.held.precision);
  const leftMost = clamp(Math.floor(Math.max(Math.sqrt(room), room / most(right))), 1, most(left));
  const rightMost = clamp(Math.floor(room / leftMost), 1, most(right));
  const lanes = (side: Domain, amplitude: number): Lane => {
    const draw = side.multiples(amplitude);
    const first = random.integer(0, 3);
    return (lane) => {
      const sign = side.greatest <= 0 || (side.least < 0 && (lane + first) % 2 === 1) ? -1 : 1;
      // Some lanes hold the extreme alone: two products of −128·−128 overflow 16 bits, and no others do.
      if (integerAcc && (lane + first) % 4 < 2) return () => side.fit(sign * amplitude);
      if (amplitude < 2) return () => side.near(sign * Math.abs(draw()));
      return () => side.fit(sign * random.integer(Math.ceil(amplitude * 0.75), amplitude));
    };
  };
  const typical = Math.min(leftMost * rightMost * steps * 0.75, headroom.exact);
  return { left: lanes(left, leftMost), right: thinned(request, lanes(right, rightMost)), typical, unit: 1 };
}

/** The second half of k nearly undoes the first: partial sums need every bit, and the result is small. */
function cancelling(request: ProductRequest): ProductPlan {
  const plan = wide(request);
  const half = Math.floor(request.k / 2);
  const mirrored = (lanes: Lane, mirror: (value: number, step: number) => number): Lane => {
    return (lane) => {
      const draw = lanes(lane);
      const firstHalf = new Float64Array(half).map((_, step) => draw(step));
      return (step) => (step < half ? firstHalf[step] : mirror(firstHalf[2 * half - 1 - step] ?? 0, step));
    };
  };
  const negateLeft = request.left.least < 0 && request.left.greatest > 0;
  const mirror = (side: Domain, negate: boolean) => (value: number, step: number) => {
    if (!negate) return step === 2 * half ? side.near(1) : value;
    return side.near(step % half === 0 || step === 2 * half ? Math.sign(value || -1) - value : -value);
  };
  return {
    left: mirrored(plan.left, mirror(request.left, negateLeft)),
    right: mirrored(plan.right, mirror(request.right, !negateLeft)),
    typical: Math.sqrt(plan.typical / Math.max(1, request.k)),
    unit: 1,
  };
}

/** One side uses its whole significand, and the other picks a single step, so that any lost bit shows exactly. */
function precise(full: Domain, picker: Domain, { k, random, headroom }: ProductRequest): [Lane, Lane] {
  const scale = full.format.integer ? Math.min(full.reach, headroom.finite) : Math.min(2, powerBelow(full.reach));
  const values = everywhere(() => full.near(full.fit((random.pick([-scale, scale]) * (3 + full.real(1))) / 4)));
  const picks: Lane = (lane) => {
    const picked = lane === 0 ? k - 1 : random.integer(0, k - 1);
    return (step) => (step === picked ? picker.near(random.pick([-1, 1])) : picker.fit(0));
  };
  return [full.format.integer ? everywhere(() => full.real(scale)) : values, picks];
}

/** Float sums take a bit or two more than the store holds, so many lie halfway. An integer scaling makes its own ties. */
function ties(request: ProductRequest): ProductPlan {
  const { headroom, integerAcc } = request;
  if (integerAcc) return exact(request);
  return wide({ ...request, headroom: { ...headroom, exact: Math.min(headroom.exact, 6 * headroom.storable) } });
}

/** Even rows add nothing, and leave an added operand on a tie. Odd rows move it by one. */
function nearTies(request: ProductRequest): ProductPlan {
  const { left, right } = request;
  const [leftOne, rightOne] = [left.multiples(1), right.multiples(1)];
  const offset = request.random.integer(0, 1);
  return {
    left: (lane) => (step) => (step === 0 && (lane + offset) % 2 === 1 ? leftOne() : left.fit(0)),
    right: everywhere(rightOne),
    typical: 8,
    unit: 1,
  };
}

export const PRODUCTS: Readonly<Record<BasicFamily, (request: ProductRequest) => ProductPlan>> = {
  exact,
  fractional,
  large,
  small,
  moderate,
  positive,
  wide,
  cancelling,
  'precise-a'(request) {
    const [left, right] = precise(request.left, request.right, request);
    return { left, right, typical: 0 };
  },
  'precise-b'(request) {
    const [right, left] = precise(request.right, request.left, request);
    return { left, right, typical: 0 };
  },
  ties,
  'near-ties': nearTies,
  nan: exact,
  ramp: exact,
  ladder,
};
