// Diagnoses the cause and the place of wrong values, from several failing cases.
//
// One small case fits many stories by chance, so a hypothesis stands only if it reproduces the wrong values of the
// smallest case, of that case on other data, and of larger ones.

import { OLD_C } from '../hypotheses/numbers.js';
import { type Clues, MOST_PRODUCTS } from '../hypotheses/values.js';
import { describeWhere } from '../hypotheses/where.js';
import { batchOf, type Case } from '../model/case.js';
import type { Inquiry } from './inquiry.js';

const OTHER_SEEDS = 4;
const LARGER_CASES = 10;
const FEWEST_CONFIRMATIONS = 3;

export const workOf = (one: Case): number => batchOf(one) * one.m * one.n * (one.k + 1);

function spreadOver<T>(items: readonly T[], count: number): T[] {
  const takenBefore = (index: number) => Math.floor((index * count) / items.length);
  return items.filter((_, index) => takenBefore(index + 1) > takenBefore(index));
}

export async function describeValues(inquiry: Inquiry, smallest: Case, first: Clues, failing: readonly Case[]) {
  const varied = (traits: Case['traits']) => ({ ...smallest, traits: { ...smallest.traits, ...traits } });
  const finiteC = varied({ old: 'finite' });
  // On another machine a relaxed instruction goes wrong in another way.
  const affordable = failing
    .filter((one) => workOf(one) <= 4 * MOST_PRODUCTS && one.traits.relaxed === smallest.traits.relaxed)
    .sort((left, right) => workOf(left) - workOf(right));
  // Full significands tell apart losses of precision that other data leave within the bound.
  const variants = await inquiry.admitted([finiteC, ...['precise-a', 'precise-b'].map((data) => varied({ data }))]);
  const samples = [
    ...[...variants, ...spreadOver(affordable, LARGER_CASES)].map((testCase) => ({ testCase, seed: inquiry.run.seed })),
    ...Array.from({ length: OTHER_SEEDS }, (_, index) => ({ testCase: smallest, seed: inquiry.run.seed + index + 1 })),
  ];
  const failsOnExactData = failing.some(({ traits }) => ['exact', 'positive'].includes(traits.data ?? 'exact'));
  let standing = (first.fitting ?? []).filter(({ structural }) => failsOnExactData || !structural);
  let confirmations = 0;
  let finiteCPasses = false;
  const positions = [first.positions];
  for (const { testCase, seed } of samples) {
    if (inquiry.timeIsUp) return [];
    const seen = await inquiry.lookAt(testCase, { seed, only: standing.map(({ key }) => key) });
    if (testCase === finiteC) finiteCPasses = seen !== undefined && !seen.verdict.fault;
    if (!seen?.clues) continue;
    const { fitting } = seen.clues;
    positions.push(seen.clues.positions);
    if (!fitting) continue;
    standing = standing.filter(({ key }) => fitting.some((fit) => fit.key === key));
    confirmations++;
  }
  const says = confirmations >= FEWEST_CONFIRMATIONS ? (standing[0]?.says ?? '') : '';
  const leak =
    'The old contents of C leak in: a NaN there reaches the result, and a finite value does not, as if it were multiplied by 0.';
  return [says === OLD_C && finiteCPasses ? leak : says, describeWhere(positions)];
}

/** Of a fused kernel's op list, the first op after which the result is wrong. */
export async function describeDivergence(inquiry: Inquiry, smallest: Case): Promise<string> {
  const tokens = smallest.traits.ops?.split('+') ?? [];
  // A prefix may lack the operand that such a trait sets.
  if (tokens.length < 3 || Object.keys(smallest.traits).some((key) => key.startsWith('x.'))) return '';
  const prefixes: Case[] = tokens.map((token, index) => {
    const ops = [...tokens.slice(0, index + 1), ...(token.startsWith('store') ? [] : ['store'])].join('+');
    return { ...smallest, traits: { ...smallest.traits, ops } };
  });
  const diverged = await inquiry.first(prefixes, () => true);
  const index = diverged ? prefixes.indexOf(diverged) : -1;
  return index < 0 ? '' : `The first op to diverge is ${tokens[index]} (op ${index + 1} of ${tokens.length}).`;
}
