// The simplest condition that separates failing cases from passing ones.
//
// Where few cases of a run fail, most failing cases come from shrinking one of them, and share its accidents. So each
// condition that is chosen is then attacked with cases that do not meet it, and the choice is made again if one fails.

import { roundDown } from '../../src/integers.js';
import { type Case, caseId } from '../model/case.js';
import { atLeast, type Condition, conditionsOf, measureOf, SMALL_SIZE } from './conditions.js';
import { cheapestFirst, secondsOf } from './cost.js';
import { type Inquiry, symptomOf } from './inquiry.js';
import { Sizing } from './sizing.js';

const MOST_CONDITIONS = 3;
/** A condition is stated only if failures that ignored it would all meet it less often than this. */
const BY_CHANCE = 1e-3;
/** With this many failing cases of the run itself, a condition needs no further test. */
const FAIR_SAMPLE = 50;
/** A threshold that gives way this often depends on another axis, and is not stated. */
const MOST_RETREATS = 3;
/** For one case that attacks a condition, unless the smallest failing case takes half of that. */
const ATTACK_SECONDS = 0.1;

/** The cases that could have shown the fault as the failing ones did, and whose own shape is all that ran. */
function comparable(failing: readonly Case[], passing: readonly Case[]): [readonly Case[], readonly Case[]] {
  const alone = ({ traits }: Case) => !traits.before;
  const sets = failing.some(alone) ? [failing.filter(alone), passing.filter(alone)] : [failing, passing];
  const meansOf = ({ traits }: Case) => `${traits.run}/${traits.bind}`;
  const means = new Set(sets[0].map(meansOf));
  return [sets[0], sets[1].filter((one) => means.has(meansOf(one)))];
}

/** Greedily, by the passing cases that each rules out. With `tested`, those chosen will be attacked. */
function choose(candidates: readonly Condition[], failures: number, passing: readonly Case[], tested: boolean) {
  const chosen: Condition[] = [];
  let unexplained = passing;
  while (chosen.length < MOST_CONDITIONS && candidates.length > 0 && unexplained.length > 0) {
    const remaining = candidates.map(({ holds }) => unexplained.filter(holds));
    const counts = remaining.map(({ length }) => length);
    const best = counts.indexOf(Math.min(...counts));
    const removed = unexplained.length - counts[best];
    // Hypergeometric: the failures placed at random among the cases that are still unexplained.
    let chance = 1;
    for (let drawn = 0; drawn < failures; drawn++)
      chance *= (counts[best] + failures - drawn) / (unexplained.length + failures - drawn);
    const separates = counts[best] === 0 && chosen.length === 0;
    const isTelling = chance < BY_CHANCE || (tested && candidates[best].isRare);
    if (!separates && !(isTelling && removed >= 0.1 * unexplained.length)) break;
    chosen.push(candidates[best]);
    unexplained = remaining[best];
  }
  return chosen;
}

/** A large threshold is known only to lie at or below the least case that failed, so it is rounded down. */
function cautious(condition: Condition, sizing: Sizing, passing: readonly Case[], isRagged: boolean): Condition {
  if (!condition.threshold) return condition;
  const { axes, least } = condition.threshold;
  const power = 2 ** Math.floor(Math.log2(least));
  const isSharp = passing.some((one) => measureOf(axes, one) === least - 1) && (!isRagged || least - power <= 1);
  if (least <= SMALL_SIZE || isSharp) return condition;
  const digit = 10 ** (Math.floor(Math.log10(least)) - 1);
  return atLeast(sizing, axes, Math.min(roundDown(0.97 * least, digit), isRagged ? power : least));
}

/** `condition` is empty if none stands out. Without `mayRun`, no further case is run. */
export async function describeWhen(inquiry: Inquiry, symptom: string, mayRun: boolean, dirty = 'the old C') {
  const sizing = new Sizing(inquiry.kernel);
  const tested = mayRun && inquiry.planned(symptom).length < FAIR_SAMPLE;
  const withstood = new Set<string>();
  const retreats = new Map<string, number>();
  const subjectOf = ({ says, threshold }: Condition) => threshold?.axes.join() ?? says.replace(/ (is|=|≤) .*/, '');
  for (;;) {
    const [failing, passing] = comparable(inquiry.cases(symptom), inquiry.cases());
    const candidates = conditionsOf(failing, passing, sizing, dirty).filter(
      (one) =>
        !tested ||
        withstood.has(one.says) ||
        (!inquiry.timeIsUp && (retreats.get(subjectOf(one)) ?? 0) < MOST_RETREATS),
    );
    const chosen = choose(candidates, failing.length, passing, tested);
    const next = tested ? chosen.find(({ says }) => !withstood.has(says)) : undefined;
    if (!next) return sentenceOf(chosen, sizing, failing, passing);
    const [cheapest] = cheapestFirst(failing);
    const attacks = next.against(cheapest, Math.max(ATTACK_SECONDS, 2 * secondsOf(cheapest)));
    const distinct = new Map(attacks.filter((one) => !next.holds(one)).map((one) => [caseId(one), one]));
    const refuted = await inquiry.first([...distinct.values()], (fault) => symptomOf(fault) === symptom);
    if (refuted) retreats.set(subjectOf(next), (retreats.get(subjectOf(next)) ?? 0) + 1);
    else if (!inquiry.timeIsUp) withstood.add(next.says);
  }
}

function sentenceOf(chosen: readonly Condition[], sizing: Sizing, failing: readonly Case[], passing: readonly Case[]) {
  const meeting = (conditions: readonly Condition[]) =>
    passing.filter((one) => conditions.every(({ holds }) => holds(one)));
  const stated = chosen.map((one) => cautious(one, sizing, passing, meeting(chosen).length > 0));
  const condition = stated.map(({ says }) => says).join(' and ');
  const unexplained = meeting(stated).length;
  const such = failing.length + unexplained;
  const counts = `${failing.length} of ${such} such cases, 0 of ${passing.length - unexplained} others`;
  if (condition) return { condition, sentence: `Fails only when ${condition} (${counts}).` };
  if (passing.length === 0) return { condition, sentence: such > 1 ? 'No comparable case passes.' : '' };
  return { condition, sentence: `Fails in ${failing.length} of ${such} comparable cases.` };
}
