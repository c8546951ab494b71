// The families that look like a model's tensors. Each takes the numbers of a basic family and lays a pattern over them.
// A pattern keeps each sum within the margin that the headroom leaves, so what was finite stays finite.

import type { Side } from '../../../src/manifest/fields/storage.js';
import type { Random } from '../../../src/tensor/random.js';
import type { Domain } from './domain.js';
import { BASIC_FAMILIES, type BasicFamily, type Lane } from './families.js';

export const FAMILIES = [
  ...BASIC_FAMILIES,
  'runs',
  'pruned',
  'zero-a',
  'zero-b',
  'outliers',
  'extremes',
  'saturating',
  'spoilt',
  'codes',
] as const;

export type Family = (typeof FAMILIES)[number];

export const isBasic = (family: Family): family is BasicFamily => BASIC_FAMILIES.some((basic) => basic === family);

/** The family whose numbers it starts from. */
export function basisOf(family: Family, integerAcc: boolean): BasicFamily {
  if (isBasic(family)) return family;
  if (family === 'outliers') return integerAcc ? 'fractional' : 'large';
  if (family === 'saturating') return integerAcc ? 'wide' : 'large';
  return family === 'extremes' ? 'wide' : 'exact';
}

type Stretch = 'zero' | 'equal' | 'mixed';

/** `kindAt` is asked at the start of each stretch of `length` steps. A zero of sparse data stays a zero. */
function inStretches(draw: (step: number) => number, zero: number, length: number, kindAt: (at: number) => Stretch) {
  let [stretch, held] = [-1, 0];
  let kind: Stretch = 'mixed';
  return (step: number) => {
    const [value, at] = [draw(step), Math.floor(step / length)];
    if (at !== stretch) [stretch, held, kind] = [at, 0, kindAt(at)];
    held ||= value;
    return kind === 'zero' ? zero : kind === 'equal' && value !== 0 ? held : value;
  };
}

const KINDS: readonly Stretch[] = ['zero', 'mixed', 'equal'];

function zeroOf(domain: Domain, random: Random): number {
  return !domain.format.integer && domain.least < 0 && domain.has(0) && random.uniform() < 0.25 ? -0 : domain.fit(0);
}

/** Of any three neighbouring lanes, one is all zero and one all equal. */
function runs(lanes: Lane, domain: Domain, random: Random): Lane {
  const first = random.integer(0, 2);
  return (lane) => inStretches(lanes(lane), zeroOf(domain, random), Infinity, () => KINDS[(lane + first) % 3]);
}

/** Whole blocks of lanes and steps, as a kernel that skips zeros would cut them. */
function pruned(lanes: Lane, domain: Domain, random: Random, k: number): Lane {
  const width = random.pick([1, 4, 16]);
  const length = random.pick([4, 32, 256].filter((steps) => steps === 4 || steps < k));
  const first = random.integer(0, 2);
  return (lane) =>
    inStretches(
      lanes(lane),
      zeroOf(domain, random),
      length,
      (at) => KINDS[(at + Math.floor(lane / width) + first) % 3],
    );
}

/** A few steps of every lane, and a few values besides, keep their size. The rest become far smaller. */
function outliers(lanes: Lane, domain: Domain, random: Random): Lane {
  const factor = 2 ** -random.integer(5, domain.format.integer ? 5 : 12);
  const channel = random.integer(0, 7);
  return (lane) => {
    const draw = lanes(lane);
    return (step) => {
      const value = draw(step);
      return step % 37 === channel || random.uniform() < 0.02 ? value : domain.fit(value * factor);
    };
  };
}

/** Integers that are near the least become the least, so that −128 meets −128 in every step of some cells. */
function extremes(lanes: Lane, { format, least }: Domain): Lane {
  if (!format.integer || least >= 0) return lanes;
  return (lane) => {
    const draw = lanes(lane);
    return (step) => {
      const value = draw(step);
      return value <= 0.7 * least ? least : value;
    };
  };
}

export function withPattern(family: Family, side: Side, lanes: Lane, domain: Domain, random: Random, k: number): Lane {
  if (family === `zero-${side}`) return () => () => domain.fit(0);
  const patterns: Partial<Record<Family, typeof pruned>> = { runs, pruned, outliers, extremes };
  return patterns[family]?.(lanes, domain, random, k) ?? lanes;
}
