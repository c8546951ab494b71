// The one way to build cases, for every kind of kernel.
//
// A level sets some sizes and traits, and a factor is a list of levels of which a case takes one, the simplest first.
// Suites cross factors in one of three ways, dearest first: `product` gives every combination, `pairs` makes each two
// levels meet, and `cover` only uses each level once. Two levels that set the same key cannot be merged, since one
// would be lost unseen. To replace a value on purpose, spread it: `{ ...level, k: 0 }`.

import { range } from '../../src/integers.js';
import type { Sizes } from '../../src/kernel/sizes.js';
import type { Random } from '../../src/tensor/random.js';
import { pairwise } from './pairwise.js';

export type Level = Readonly<Partial<Sizes>> & { readonly [trait: string]: string | number | undefined };

export type Factor = readonly Level[];

/** The values of each trait. The first is what its absence means. */
export type TraitTable = Readonly<Record<string, readonly string[]>>;

export const levels = (key: string, values: readonly (string | number)[]): Level[] =>
  values.map((value) => ({ [key]: value }));

export function merge(...parts: readonly Level[]): Level {
  const merged: Record<string, Level[string]> = {};
  for (const part of parts) {
    for (const key in part) {
      if (key in merged) throw new Error(`two levels of one case set ${key}: ${merged[key]} and ${part[key]}`);
      merged[key] = part[key];
    }
  }
  return merged;
}

export const product = (...factors: readonly Factor[]): Level[] =>
  factors.reduce<Level[]>((rows, factor) => rows.flatMap((row) => factor.map((level) => merge(row, level))), [{}]);

export const pairs = (factors: readonly Factor[], random: Random): Level[] =>
  pairwise(factors, random).map((row) => merge(...row));

export function cover(factors: readonly Factor[], random: Random): Level[] {
  const shuffled = factors.map((factor) => random.shuffle(factor));
  const rows = Math.max(...factors.map((factor) => factor.length));
  return range(rows).map((row) => merge(...shuffled.map((factor) => factor[row % factor.length])));
}

/** A factor for each of the named traits that the table has. */
export function traitFactors(table: TraitTable, keys: readonly string[], without: readonly string[] = []): Factor[] {
  const others = (key: string) => table[key].slice(1).filter((value) => !without.includes(value));
  return keys.filter((key) => key in table).map((key) => [{}, ...levels(key, others(key))]);
}

/** Every level but the simplest of each factor. */
export const specialLevels = (factors: readonly Factor[]): Level[] => factors.flatMap((factor) => factor.slice(1));

/** The items that bring a condition that none before them had. */
export function firstWithEach<T>(items: readonly T[], conditionsOf: (item: T) => string[]): T[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    const before = seen.size;
    for (const condition of conditionsOf(item)) seen.add(condition);
    return seen.size > before;
  });
}
