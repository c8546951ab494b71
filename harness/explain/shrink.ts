// Reduces a failing case to the smallest shape, the fewest ops and the simplest data that fail the same way.
//
// A cheap case tries many smaller sizes, least first. A costly one first tries sizes that are much smaller, on every
// axis, cheapest first, and then bisects each axis.

import { range, roundUp } from '../../src/integers.js';
import { AXES, type Axis, SHAPE_AXES } from '../../src/kernel/sizes.js';
import { ascending } from '../cases/sizes.js';
import { type Case, sizesOf } from '../model/case.js';
import { cheapestFirst, isCostly, secondsOf } from './cost.js';
import { fewerOps } from './op-lists.js';
import { type Sizing, withSize } from './sizing.js';

/** A case that takes longer has each axis bisected only to one part in `COARSE_STEPS`. */
const MOST_SECONDS_FOR_EXACT = 0.08;
const COARSE_STEPS = 32;

/** The least first, then steps down that keep a remainder or halve the distance. */
function smallerSizes(size: number, width: number): number[] {
  const powers = range(Math.ceil(Math.log2(size + 1))).map((power) => 2 ** power);
  const steps = powers.flatMap((power) => [size - power, size - width * power]);
  const sizes = [...range(Math.min(size, 9)), size % width, width, ...steps];
  return ascending(sizes.filter((smaller) => smaller >= 0 && smaller < size));
}

type FirstFailing = (cases: Case[]) => Promise<Case | undefined>;

/** One way to simplify a case. It gives nothing if no simpler one fails. */
type Move = (one: Case) => Promise<Case | undefined>;

const withTraits = (one: Case, traits: Case['traits']) => ({ ...one, traits: { data: 'exact', ...traits } });

function fewerTraits(sizing: Sizing, one: Case): Case[] {
  // A limit that is set to 0 bites whatever `clamp` says, so the set operands go first.
  const fixed = Object.keys(one.traits).some((key) => key.startsWith('x.'));
  const kept = (key: string) => (key === 'data' && one.traits.data === 'exact') || (key === 'clamp' && fixed);
  // A sampled shape may be far too large to run in any other way.
  const keys = Object.keys(one.traits).filter((key) => !kept(key) && one.traits[key] !== 'sampled');
  const without = (dropped: readonly string[]) =>
    sizing.fitted(
      withTraits(one, Object.fromEntries(Object.entries(one.traits).filter(([key]) => !dropped.includes(key)))),
    );
  return [...(isCostly(one) && keys.length > 1 ? [without(keys)] : []), ...keys.map((key) => without([key]))];
}

/** The sizes just past each power of two, up to half the present one. Together they cost no more than the case itself. */
function muchSmaller(sizing: Sizing, one: Case, axis: Axis): Case[] {
  const size = sizesOf(one)[axis];
  const pastPowers = range(Math.floor(Math.log2(size + 1))).map((power) => 2 ** power + 1);
  const sizes = ascending([1, ...pastPowers, size % sizing.period(one, axis)]).filter((smaller) => smaller > 0);
  return sizes.map((smaller) => sizing.resized(one, axis, smaller)).filter((other) => sizesOf(other)[axis] <= size / 2);
}

/** The least failing size of one axis, in steps that first keep its remainder, and then do not. */
async function bisected(
  sizing: Sizing,
  start: Case,
  axis: Axis,
  firstFailing: FirstFailing,
): Promise<Case | undefined> {
  let best = start;
  const size = () => sizesOf(best)[axis];
  const failsAt = async (smaller: number) => {
    const other = sizing.resized(best, axis, smaller);
    const fails = smaller > 0 && sizesOf(other)[axis] < size() && (await firstFailing([other]));
    if (fails) best = other;
    return Boolean(fails);
  };
  // Limits in code tend to be powers of two.
  const power = 2 ** Math.floor(Math.log2(size() - 1));
  if ((await failsAt(power + 1)) || size() === power + 1) await failsAt(power);
  const [period, unit] = [sizing.period(start, axis), sizing.unit(start, axis)];
  const coarse = secondsOf(best) > MOST_SECONDS_FOR_EXACT ? [roundUp(size() / COARSE_STEPS, period)] : [period, unit];
  let passing = Math.floor(size() / 2);
  for (const step of coarse) {
    // One step down tells at once if the axis is at its limit already.
    if (await failsAt(size() - step)) {
      while (size() - passing > step) {
        const middle = size() - step * Math.max(1, Math.floor((size() - passing) / step / 2));
        if (!(await failsAt(middle))) passing = middle;
      }
    } else passing = Math.max(passing, size() - step);
  }
  return best === start ? undefined : best;
}

function movesOf(sizing: Sizing, firstFailing: FirstFailing): Move[] {
  const trying = (simpler: (one: Case) => Case[]) => (one: Case) => firstFailing(simpler(one));
  const everySmaller = (one: Case, axis: Axis) => {
    const unit = sizing.unit(one, axis);
    const counts = smallerSizes(sizesOf(one)[axis] / unit, Math.ceil(sizing.widths[axis] / unit));
    // At k = 0 there would be no product to look at.
    return counts.flatMap((count) => (count > 0 ? [withSize(one, axis, count * unit)] : []));
  };
  return [
    trying((one) => (isCostly(one) ? cheapestFirst(AXES.flatMap((axis) => muchSmaller(sizing, one, axis))) : [])),
    trying((one) => fewerTraits(sizing, one)),
    ...(['batch', ...SHAPE_AXES] as const).map(
      (axis): Move =>
        (one) =>
          isCostly(one) ? bisected(sizing, one, axis, firstFailing) : firstFailing(everySmaller(one, axis)),
    ),
    trying(fewerOps),
  ];
}

/** `firstFailing` gives the first of some cases that fails the same way, and nothing once the time is up. */
export async function shrink(start: Case, sizing: Sizing, firstFailing: FirstFailing): Promise<Case> {
  let smallest = start;
  for (let before: Case | undefined; before !== smallest; ) {
    before = smallest;
    for (const move of movesOf(sizing, firstFailing)) {
      for (let next = await move(smallest); next; next = await move(smallest)) smallest = next;
    }
    // A further round over a case that stays costly would repeat every run, for a few rows at most.
    if (isCostly(smallest) && secondsOf(smallest) > secondsOf(before) / 2) break;
  }
  return smallest;
}
