// Diagnoses the cause and the place of wrong values, from several failing cases.
//
// One small case fits many stories by chance, so a hypothesis stands only if it reproduces the wrong values of the
// smallest case, of that case on other data, and of larger ones.

import { range } from '../../src/integers.js';
import type { DirectSpec } from '../../src/manifest/direct/kernel.js';
import { OLD_C } from '../hypotheses/numbers.js';
import { type Clues, MOST_PRODUCTS } from '../hypotheses/values.js';
import { describeWhere } from '../hypotheses/where.js';
import type { Case } from '../model/case.js';
import { cheapestFirst, isCostly, spreadOver, withinSeconds, workOf } from './cost.js';
import type { Inquiry } from './inquiry.js';
import { endingInStore, opsOf } from './op-lists.js';
import { Sizing } from './sizing.js';

const OTHER_SEEDS = 4;
const LARGER_CASES = 10;
const FEWEST_CONFIRMATIONS = 3;
/** For the failing cases of the run itself, where all are large. */
const LARGE_SECONDS = 0.2;

const varied = (one: Case, traits: Case['traits']): Case => ({ ...one, traits: { ...one.traits, ...traits } });

/** Names the memory beside C that holds dirt, if the case passes when that is cleared and C is as it was. */
export async function dirtThatMatters(inquiry: Inquiry, smallest: Case) {
  const { scratch = {}, zeroed = [], storage } = inquiry.kernel as Partial<DirectSpec>;
  const names = Object.keys(scratch).filter((name) => !zeroed.includes(name));
  if (names.length === 0 && !storage) return undefined;
  // A race comes and goes by itself, so one pass is not enough.
  for (const later of range(FEWEST_CONFIRMATIONS)) {
    const options = { seed: inquiry.run.seed + later, only: [] };
    const cleared = await inquiry.lookAt(varied(smallest, { scratch: 'clear' }), options);
    if (!cleared || cleared.verdict.fault) return undefined;
  }
  const gaps = 'the padding between the fields';
  if (names.length === 0)
    return { memory: gaps, says: 'The result depends on bits that no field covers: it is right when they are 0.' };
  const memory = `the scratch ${names.join(' or ')}${storage ? `, or ${gaps},` : ''}`;
  const says = `The result depends on what ${memory} held before the call, and is right when that is 0: some of it is read and not written first.`;
  return { memory, says };
}

/** Further cases and seeds that may fail as the smallest does. */
async function samplesFor(inquiry: Inquiry, smallest: Case, symptom: string, hasHypothesis: boolean) {
  const { seed } = inquiry.run;
  // On another machine a relaxed instruction goes wrong in another way.
  const alike = (cases: Case[]) =>
    cheapestFirst(cases.filter(({ traits }) => traits.relaxed === smallest.traits.relaxed));
  const planned = alike(inquiry.planned(symptom));
  const affordable = planned.filter((one) => workOf(one) <= 4 * MOST_PRODUCTS);
  const [costly, sizing] = [isCostly(smallest), new Sizing(inquiry.kernel)];
  const larger =
    costly || affordable.length === 0 ? withinSeconds(planned, LARGE_SECONDS) : spreadOver(affordable, LARGER_CASES);
  // Shrinking leaves the wrong cells in the last row and column, wherever the fault puts them.
  const wider = (['m', 'n'] as const).reduce(
    (one, axis) => sizing.resized(one, axis, one[axis] + 2 * sizing.period(one, axis) - 1),
    smallest,
  );
  // At a power of two, the last k step lies in the second half of a block of any length.
  const deeper = sizing.resized(smallest, 'k', 2 ** Math.ceil(Math.log2(smallest.k + 1)));
  const grown = larger.length < LARGER_CASES ? [wider, ...(hasHypothesis ? [deeper] : [])] : [];
  // Full significands tell apart losses of precision that other data leave within the bound.
  const otherNumbers: Case['traits'][] = [{ old: 'finite' }, { data: 'precise-a' }, { data: 'precise-b' }];
  const variants = costly ? [] : otherNumbers.map((traits) => varied(smallest, traits));
  const seeds = costly ? Number(hasHypothesis) : OTHER_SEEDS;
  const others = await inquiry.admitted([...variants, ...grown, ...larger]);
  return [
    ...others.map((testCase) => ({ testCase, seed, isFiniteC: testCase === variants[0] })),
    ...range(seeds).map((later) => ({ testCase: smallest, seed: seed + later + 1, isFiniteC: false })),
  ];
}

/** What is wrong and where, each if it can be told. */
export async function describeValues(inquiry: Inquiry, smallest: Case, first: Clues, symptom: string) {
  const failsOnExactData = inquiry
    .cases(symptom)
    .some(({ traits }) => ['exact', 'positive'].includes(traits.data ?? 'exact'));
  let standing = (first.fitting ?? []).filter(({ structural }) => failsOnExactData || !structural);
  let confirmations = 0;
  let finiteCPasses = false;
  const positions = [first.positions];
  for (const { testCase, seed, isFiniteC } of await samplesFor(inquiry, smallest, symptom, standing.length > 0)) {
    if (inquiry.timeIsUp) return [];
    const seen = await inquiry.lookAt(testCase, { seed, only: standing.map(({ key }) => key) });
    if (isFiniteC) finiteCPasses = seen !== undefined && !seen.verdict.fault;
    if (!seen?.clues) continue;
    const { fitting, partial } = seen.clues;
    positions.push(seen.clues.positions);
    if (!fitting || (partial && !first.partial)) continue;
    standing = standing.filter(({ key }) => fitting.some((fit) => fit.key === key));
    confirmations++;
  }
  const says = confirmations >= FEWEST_CONFIRMATIONS ? (standing[0]?.says ?? '') : '';
  const leak =
    'The old contents of C leak in: a NaN there reaches the result, and a finite value does not, as if it were multiplied by 0.';
  const where = positions.every((one) => one !== undefined) ? describeWhere(positions) : '';
  return [says === OLD_C && finiteCPasses ? leak : says, where];
}

/** Of a fused kernel's op list, the first op after which the result is wrong. */
export async function describeDivergence(inquiry: Inquiry, smallest: Case): Promise<string> {
  const ops = opsOf(smallest);
  // A prefix may lack the operand that such a trait sets.
  if (ops.length < 3 || Object.keys(smallest.traits).some((key) => key.startsWith('x.'))) return '';
  const prefixes = ops.map((_, index) => endingInStore(smallest, ops.slice(0, index + 1)));
  const diverged = await inquiry.first(prefixes, () => true);
  const index = diverged ? prefixes.indexOf(diverged) : -1;
  return index < 0 ? '' : `The first op to diverge is ${ops[index]} (op ${index + 1} of ${ops.length}).`;
}
