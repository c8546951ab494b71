// The cases that every variant of an engine gets, on the device and in the interpreter.

import type { HostKernel } from '../../../src/manifest/host.js';
import { numberFactors } from '../../cases/data/traits.js';
import { type Level, specialLevels } from '../../cases/levels.js';
import type { Case } from '../../model/case.js';
import { SUBGROUP_SIZES } from '../../sanitize/wgsl/cases.js';
import { formulaOf } from '../direct/traits.js';
import type { Sighting } from './survey.js';

function withTraits(testCase: Case, suite: string, traits: Level): Case {
  const given = Object.fromEntries(Object.entries(traits).map(([key, value]) => [key, String(value)]));
  return { ...testCase, suite, traits: { data: 'exact', ...testCase.traits, ...given } };
}

export const asVariant = (testCase: Case, traits: Level = {}): Case => withTraits(testCase, 'variants', traits);

export const asInterpreted = (testCase: Case, suite = 'sanitized', traits: Level = {}): Case =>
  withTraits(testCase, suite, { run: 'sanitized', ...traits });

export const isRagged = ({ testCase: { m, n, k } }: Sighting): boolean =>
  m > 1 && n > 1 && k > 32 && (m % 2) + (n % 2) + (k % 2) > 1;

/** Of many variants, each takes its `turn` at one kind of number in `every`. */
export interface Share {
  turn: number;
  every: number;
}

const kindsOfNumber = (kernel: HostKernel, { turn, every }: Share) =>
  specialLevels(numberFactors(formulaOf(kernel)).all).filter((_, index) => (index + turn) % every === 0);

/** The kinds of number, and a pool that an earlier call has left dirty. A larger call may need another pipeline. */
export function conditionCases(kernel: HostKernel, { testCase }: Sighting, bakesSizes: boolean, share: Share): Case[] {
  const earlier = [{ before: 'other' }, ...(bakesSizes ? [] : [{ before: 'larger' }])];
  return [...kindsOfNumber(kernel, share), ...earlier].map((traits) => asVariant(testCase, traits));
}

/**
 * For the sightings of one variant, the least work first: that least shape, and a ragged one at each subgroup size.
 * While `work` lasts, its deepest cheap shape follows, those that are `favoured`, and the kinds of number.
 */
export function interpretedCases(
  kernel: HostKernel,
  sightings: Sighting[],
  favoured: Sighting[],
  work: number,
  share: Share,
): Case[] {
  const [first] = sightings;
  const ragged = sightings.find((one) => isRagged(one) && one.work < Math.max(4 * first.work, 2 ** 17)) ?? first;
  const [least, greatest] = kernel.contract.subgroups ?? [0, Infinity];
  const sizes = first.usesSubgroups ? SUBGROUP_SIZES.filter((size) => size >= least && size <= greatest) : [];
  const deepest = sightings
    .filter((one) => one.work < Math.max(2 * first.work, 2 ** 19))
    .reduce((a, b) => (b.testCase.k > a.testCase.k ? b : a), first);
  const needed = [{ one: first }, { one: ragged }, ...sizes.map((subgroup) => ({ one: ragged, traits: { subgroup } }))];
  const wanted = [
    ...[deepest, ...favoured.filter((one) => sightings.includes(one))].map((one) => ({ one })),
    ...kindsOfNumber(kernel, share).map((traits) => ({ one: ragged, traits })),
  ];
  let left = work;
  const affordable = wanted.filter(({ one }) => {
    const fits = one.work <= left;
    if (fits) left -= one.work;
    return fits;
  });
  return [...needed, ...affordable].map(({ one, traits }: { one: Sighting; traits?: Level }) =>
    asInterpreted(one.testCase, 'sanitized', traits),
  );
}
