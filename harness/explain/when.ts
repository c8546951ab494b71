// The simplest condition that separates failing cases from passing ones.

import type { Tile } from '../../src/kernel/info.js';
import { ascending } from '../cases/sizes.js';
import { batchOf, type Case } from '../model/case.js';

interface Condition {
  says: string;
  holds(testCase: Case): boolean;
}

const MOST_CONDITIONS = 3;
/** A condition is stated only if failures that ignored it would all meet it less often than this. */
const BY_CHANCE = 1e-3;

function sizeConditions(failing: readonly Case[], tile: Tile): Condition[] {
  const axes: [string, (testCase: Case) => number, number][] = [
    ['m', ({ m }) => m, tile.mr],
    ['n', ({ n }) => n, tile.nr],
    ['k', ({ k }) => k, tile.kr],
    ['batch', batchOf, 1],
  ];
  return axes.flatMap(([axis, sizeOf, width]) => {
    const sizes = ascending(failing.map(sizeOf));
    const [least, greatest] = [sizes[0], sizes[sizes.length - 1]];
    const on = (says: string, holds: (size: number) => boolean): Condition => ({
      says: `${axis} ${says}`,
      holds: (one) => holds(sizeOf(one)),
    });
    const remainders = ascending([width, 2, 4, 2 * width])
      .filter((divisor) => divisor > 1)
      .flatMap((divisor) => [
        on(`mod ${divisor} = ${least % divisor}`, (size) => size % divisor === least % divisor),
        on(`mod ${divisor} ≠ 0`, (size) => size % divisor !== 0),
      ]);
    return [
      on(`= ${least}`, (size) => size === least),
      // Of two that fit equally, the earlier is stated, and an edge of the tile is the likelier cause.
      ...(width > 2 ? [on(`mod ${width} ≠ 0`, (size) => size % width !== 0)] : []),
      ...remainders,
      on(`≥ ${least}`, (size) => size >= least),
      on(`≤ ${greatest}`, (size) => size <= greatest),
    ];
  });
}

function describeTrait(key: string, values: readonly string[]): string {
  const list = values.join(' or ');
  if (key.startsWith('x.')) return `${key.slice(2)} = ${list}`;
  if (key.startsWith('ld') && values.length > 1) return `${key} is larger than dense`;
  if (key === 'before' && values.length > 2) return 'another call comes first';
  if (key !== 'clamp') return `${key} is ${list}`;
  if (values.includes('low') === values.includes('high')) return 'a clamp bites';
  return `the ${values.includes('low') ? 'lower' : 'upper'} clamp bites`;
}

/** Only departures from the simplest choice count. A choice that merely hides a fault does not explain it. */
function traitConditions(failing: readonly Case[]): Condition[] {
  const opsOf = ({ traits }: Case) => (traits.ops ?? '').split('+').flatMap((token) => [token.split(':')[0], token]);
  const ops = [...new Set(opsOf(failing[0]))]
    .filter((op) => op !== '')
    .map((op): Condition => ({ says: `the ops include ${op}`, holds: (one) => opsOf(one).includes(op) }));
  const others = Object.keys(failing[0].traits).flatMap((key): Condition[] => {
    const values = [...new Set(failing.map(({ traits }) => traits[key]))].sort();
    if (['ops', 'batch', 'draw'].includes(key) || values.some((value) => !value || value === 'exact')) return [];
    return [{ says: describeTrait(key, values), holds: ({ traits }) => values.includes(traits[key]) }];
  });
  return [...ops, ...others, { says: 'the old C holds NaN', holds: ({ traits }) => traits.old !== 'finite' }];
}

/** The cases that could have shown the fault as the failing ones did, and whose own shape is all that ran. */
function comparable(failing: readonly Case[], passing: readonly Case[]): [readonly Case[], readonly Case[]] {
  const alone = ({ traits }: Case) => !traits.before;
  const sets = failing.some(alone) ? [failing.filter(alone), passing.filter(alone)] : [failing, passing];
  const meansOf = ({ traits }: Case) => `${traits.run}/${traits.bind}`;
  const means = new Set(sets[0].map(meansOf));
  return [sets[0], sets[1].filter((one) => means.has(meansOf(one)))];
}

/** `condition` is empty if none stands out. */
export function describeWhen(allFailing: readonly Case[], allPassing: readonly Case[], tile: Tile) {
  const [failing, passing] = comparable(allFailing, allPassing);
  const candidates = [...sizeConditions(failing, tile), ...traitConditions(failing)];
  const necessary = candidates.filter(({ holds }) => failing.every(holds));
  const chosen: Condition[] = [];
  let unexplained = passing;
  while (chosen.length < MOST_CONDITIONS && necessary.length > 0 && unexplained.length > 0) {
    const remaining = necessary.map(({ holds }) => unexplained.filter(holds));
    const counts = remaining.map(({ length }) => length);
    const best = counts.indexOf(Math.min(...counts));
    // Hypergeometric: the failures placed at random among the cases that are still unexplained.
    const [inside, total] = [remaining[best].length + failing.length, unexplained.length + failing.length];
    const chance = failing.reduce((product, _, drawn) => (product * (inside - drawn)) / (total - drawn), 1);
    const separates = remaining[best].length === 0 && chosen.length === 0;
    const matters = unexplained.length - remaining[best].length >= 0.1 * unexplained.length;
    if (!separates && !(chance < BY_CHANCE && matters)) break;
    chosen.push(necessary[best]);
    unexplained = remaining[best];
  }
  const condition = chosen.map(({ says }) => says).join(' and ');
  const [such, others] = [failing.length + unexplained.length, passing.length - unexplained.length];
  const counts = `${failing.length} of ${such} such cases, 0 of ${others} others`;
  if (condition) return { condition, sentence: `Fails only when ${condition} (${counts}).` };
  if (passing.length === 0) return { condition, sentence: such > 1 ? 'No comparable case passes.' : '' };
  return { condition, sentence: `Fails in ${failing.length} of ${such} comparable cases.` };
}
