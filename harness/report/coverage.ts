// A kernel's coverage as its report gives it, with the warning for what never ran.

import { groupBy } from '../group-by.js';
import type { Branch, BranchLists, Coverage } from '../model/coverage.js';
import type { Warning } from '../model/verdict.js';

const MOST_SHOWN = 5;

export const countsOf = ({ reached, unreached }: BranchLists): Coverage => ({
  branches: reached.length + unreached.length,
  reached: reached.length,
});

/** A branch has run if it ran in any shard. */
export function unite(parts: readonly BranchLists[]): BranchLists {
  const reached = new Set(parts.flatMap((part) => part.reached));
  const unreached = parts.flatMap((part) => part.unreached).filter(({ id }) => !reached.has(id));
  return { reached: [...reached], unreached: groupBy(unreached, ({ id }) => id).map(([first]) => first) };
}

function codeWarning(branches: readonly Branch[]): Warning {
  const lined = branches.flatMap(({ place }) => place ?? []);
  lined.sort((left, right) => left.file.localeCompare(right.file, 'en') || (left.line ?? 0) - (right.line ?? 0));
  const places = groupBy(lined, ({ file, line }) => [file, line]).map(([first]) => first);
  const offsets = branches.flatMap(({ what }) => what ?? []).sort();
  const some = (items: readonly unknown[]) =>
    `${items.slice(0, MOST_SHOWN).join(', ')}${items.length > MOST_SHOWN ? ', …' : ''}`;
  const sentences = [
    `${branches.length} ${branches.length === 1 ? 'branch' : 'branches'} never ran, so the pass does not cover that code.`,
    places.length > MOST_SHOWN && `The first ${MOST_SHOWN} of ${places.length} lines are shown.`,
    offsets.length > 0 && `See ${some(offsets)}. Build with -g for lines, and to leave out the compiler's own copies.`,
    'Remove the code, let the manifest admit a call that reaches it, or search for longer with --explore.',
  ];
  const message = sentences.filter(Boolean).join(' ');
  return { name: 'unreached-code', message, ...(places.length > 0 && { places: places.slice(0, MOST_SHOWN) }) };
}

function clampWarning(clamps: readonly Branch[]): Warning {
  const [{ place }] = clamps;
  const which = clamps.map(({ what }) => what).join(' or by ');
  const message = `No result was ever changed by ${which}, so a kernel without it would pass too. Widen the operands' ranges, or remove the step.`;
  return { name: 'unreached-code', message, ...(place && { places: [place] }) };
}

export function unreachedWarnings({ unreached }: BranchLists): Warning[] {
  const clamps = unreached.filter(({ id }) => id.startsWith('clamp '));
  const code = unreached.filter((branch) => !clamps.includes(branch));
  return [...(code.length > 0 ? [codeWarning(code)] : []), ...(clamps.length > 0 ? [clampWarning(clamps)] : [])];
}
