// A case is plain data, and its id spells all of it: `suite/m=1,n=3,k=1,data=exact`.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';
import type { Sizes } from '../../src/kernel/sizes.js';

/**
 * Every condition beyond the shape. An absent trait means the simplest choice, so that a failure shrinks by losing
 * traits and is explained by which it needs.
 */
export type Traits = Readonly<Record<string, string>>;

export interface Case extends Shape {
  suite: string;
  traits: Traits;
}

/** The most seeds in one run. */
export const MOST_REPEATS = 10_000_000;

export const suiteOf = (id: string): string => id.slice(0, id.indexOf('/'));

export function caseId({ suite, m, n, k, traits }: Case): string {
  const rest = Object.keys(traits)
    .sort()
    .map((key) => `,${key}=${traits[key]}`);
  return `${suite}/m=${m},n=${n},k=${k}${rest.join('')}`;
}

export function parseCaseId(id: string): Case {
  const match = /^([\w-]+)\/m=(\d+),n=(\d+),k=(\d+)((?:,[\w.-]+=[^,=\s]+)*)$/.exec(id);
  if (!match) throw new UsageError(`"${id}" is not a case id. One looks like matmul/m=1,n=3,k=1,data=exact`);
  const pairs = match[5].split(',').slice(1);
  const traits = Object.fromEntries(pairs.map((pair) => pair.split('=')));
  return { suite: match[1], m: Number(match[2]), n: Number(match[3]), k: Number(match[4]), traits };
}

export const batchOf = (testCase: Case): number => Number(testCase.traits.batch ?? 1);

export const sizesOf = ({ m, n, k, traits }: Case): Sizes => ({ m, n, k, batch: Number(traits.batch ?? 1) });

/** The value of each number that a manifest lets vary. Its trait is `vary.NAME`, and the first value if that is absent. */
export const variedOf = (
  vary: Readonly<Record<string, readonly number[]>>,
  traits: Readonly<Record<string, unknown>>,
) => Object.fromEntries(Object.entries(vary).map(([name, [first]]) => [name, Number(traits[`vary.${name}`] ?? first)]));

/** A trait's value, which is the first choice if it is absent. */
export function choiceOf<T extends string>(testCase: Case, key: string, choices: readonly T[]): T {
  const value = testCase.traits[key] ?? choices[0];
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw new UsageError(`${key}=${value} is not known. It is one of ${choices.join(', ')}`);
  return choice;
}
