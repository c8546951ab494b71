// The conditions that all failing cases meet, each with the cases that would prove it false.

import { roundUp } from '../../src/integers.js';
import { AXES, type Axis } from '../../src/kernel/sizes.js';
import { ascending } from '../cases/sizes.js';
import { type Case, sizesOf } from '../model/case.js';
import { secondsOf } from './cost.js';
import { opWordsOf } from './op-lists.js';
import type { Sizing } from './sizing.js';

export interface Condition {
  says: string;
  holds(testCase: Case): boolean;
  /** Cases like this failing one, but that may not meet the condition. None takes more than `seconds`. */
  against(failing: Case, seconds: number): Case[];
  /** Few cases meet it, so it needs no more evidence than that it withstands the cases against it. */
  isRare?: boolean;
  /** Present if it is a least length, area or volume. */
  threshold?: { axes: readonly Axis[]; least: number };
}

const PRODUCTS: readonly (readonly Axis[])[] = [
  ['m', 'n'],
  ['n', 'k'],
  ['m', 'k'],
  ['batch', 'm'],
  ['m', 'n', 'k'],
  ['batch', 'm', 'n'],
];

/** Up to here the suites sweep the sizes densely. */
export const SMALL_SIZE = 1024;

/** A product is stated only if it is this many times what its parts imply. */
const BEYOND_ITS_PARTS = 1.5;

/** What another axis gains, beyond making up for what one loses: the most that the time allows. */
const GAINS = [64, 8, 1.25];

export const measureOf = (axes: readonly Axis[], one: Case): number =>
  axes.reduce((product, axis) => product * sizesOf(one)[axis], 1);

/** Cases under the threshold whose other axes make up for it, since the true limit may be on an area or a volume. */
function traded(sizing: Sizing, axes: readonly Axis[], least: number, one: Case, seconds: number): Case[] {
  const sizes = sizesOf(one);
  const axis = axes.reduce((longest, other) => (sizes[other] > sizes[longest] ? other : longest));
  const below = Math.ceil((least * sizes[axis]) / measureOf(axes, one)) - sizing.unit(one, axis);
  if (!(below >= 1)) return [];
  const others = AXES.filter((other) => !axes.includes(other));
  const smaller = [Math.ceil(below / 16), 2 ** Math.floor(Math.log2(below - 1)) + 1, below];
  return ascending(smaller).flatMap((size) => {
    const cut = sizing.resized(one, axis, size);
    const grown = others.flatMap((other) => {
      const more = (gain: number) =>
        roundUp(sizes[other] * ((gain * sizes[axis]) / size - 1), sizing.period(one, other));
      const tries = GAINS.map((gain) => sizing.resized(cut, other, sizes[other] + more(gain)));
      return tries.find((tried) => secondsOf(tried) <= seconds && sizesOf(tried)[other] > sizes[other]) ?? [];
    });
    return grown.length > 0 ? grown : [cut];
  });
}

export function atLeast(sizing: Sizing, axes: readonly Axis[], least: number): Condition {
  return {
    says: `${axes.join('·')} ≥ ${least}`,
    holds: (one) => measureOf(axes, one) >= least,
    against: (one, seconds) => traded(sizing, axes, least, one, seconds),
    isRare: least > 16,
    threshold: { axes, least },
  };
}

function sizeConditions(failing: readonly Case[], sizing: Sizing): Condition[] {
  return AXES.flatMap((axis) => {
    const width = sizing.widths[axis];
    const sizes = ascending(failing.map((one) => sizesOf(one)[axis]));
    const [least, greatest] = [sizes[0], sizes[sizes.length - 1]];
    const on = (says: string, holds: (size: number) => boolean, period = greatest): Condition => ({
      says: `${axis} ${says}`,
      holds: (one) => holds(sizesOf(one)[axis]),
      against(one) {
        const size = sizesOf(one)[axis];
        const others = [size + 1, size + 2, size + 3, roundUp(size + 1, period || 1), greatest + 1, 2 * period + size];
        return others.map((other) => sizing.resized(one, axis, other));
      },
    });
    const ragged = (divisor: number) => on(`mod ${divisor} ≠ 0`, (size) => size % divisor !== 0, divisor);
    const remainders = ascending([width, 2, 4, 2 * width])
      .filter((divisor) => divisor > 1)
      .flatMap((divisor) => [
        on(`mod ${divisor} = ${least % divisor}`, (size) => size % divisor === least % divisor, divisor),
        ragged(divisor),
      ]);
    return [
      on(`= ${least}`, (size) => size === least),
      // Of two that fit equally, the earlier is stated, and an edge of the tile is the likelier cause.
      ...(width > 2 ? [ragged(width)] : []),
      ...remainders,
      ...(least > 1 ? [atLeast(sizing, [axis], least)] : []),
      on(`≤ ${greatest}`, (size) => size <= greatest),
    ];
  });
}

function productConditions(failing: readonly Case[], sizing: Sizing): Condition[] {
  const leastOf = (axes: readonly Axis[]) =>
    failing.reduce((least, one) => Math.min(least, measureOf(axes, one)), Infinity);
  const implied = (axes: readonly Axis[]) =>
    Math.max(...axes.map((axis) => leastOf([axis]) * leastOf(axes.filter((other) => other !== axis))));
  return PRODUCTS.filter((axes) => leastOf(axes) > Math.max(BEYOND_ITS_PARTS * implied(axes), SMALL_SIZE)).map((axes) =>
    atLeast(sizing, axes, leastOf(axes)),
  );
}

function describeTrait(key: string, values: readonly string[]): string {
  const list = values.join(' or ');
  if (key.startsWith('x.')) return `${key.slice(2)} = ${list}`;
  if (key.startsWith('vary.')) return `${key.slice(5)} = ${list}`;
  if (/^(ld|stride)/.test(key) && values.length > 1) return `${key} is larger than dense`;
  if (key === 'before' && values.length > 2) return 'another call comes first';
  if (key !== 'clamp') return `${key} is ${list}`;
  if (values.includes('low') === values.includes('high')) return 'a clamp bites';
  return `the ${values.includes('low') ? 'lower' : 'upper'} clamp bites`;
}

const withTrait = ({ traits, ...rest }: Case, key: string, value?: string): Case => {
  const { [key]: _, ...others } = traits;
  return { ...rest, traits: value ? { ...others, [key]: value } : others };
};

/** Only departures from the simplest choice count. A choice that merely hides a fault does not explain it. */
function traitConditions(failing: readonly Case[], passing: readonly Case[], dirty: string): Condition[] {
  const ops = opWordsOf(failing[0]).map(
    (op): Condition => ({
      says: `the ops include ${op}`,
      holds: (one) => opWordsOf(one).includes(op),
      against: () => [],
    }),
  );
  const others = Object.keys(failing[0].traits).flatMap((key): Condition[] => {
    const valuesIn = (cases: readonly Case[]) => [...new Set(cases.map(({ traits }) => traits[key]))].sort();
    const values = valuesIn(failing);
    if (['ops', 'batch', 'draw'].includes(key) || values.some((value) => !value || value === 'exact')) return [];
    // A sampled shape may be far too large to run in any other way.
    const instead = values.includes('sampled') ? [] : valuesIn(passing);
    const against = (one: Case) => instead.map((value) => withTrait(one, key, value));
    const holds = ({ traits }: Case) => values.includes(traits[key]);
    return [{ says: describeTrait(key, values), holds, against, isRare: /^(x|vary)\./.test(key) }];
  });
  const holdsNaN: Condition = {
    says: `${dirty} holds NaN`,
    holds: ({ traits }) => traits.old !== 'finite',
    against: (one) => [withTrait(one, 'old', 'finite')],
  };
  return [...ops, ...others, holdsNaN];
}

/** `dirty` names the memory whose earlier contents matter, if any do. */
export function conditionsOf(failing: readonly Case[], passing: readonly Case[], sizing: Sizing, dirty: string) {
  const all = [
    ...sizeConditions(failing, sizing),
    ...traitConditions(failing, passing, dirty),
    ...productConditions(failing, sizing),
  ];
  return all.filter(({ holds }) => failing.every(holds));
}
