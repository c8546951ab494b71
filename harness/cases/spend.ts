// Chooses among many large shapes those that a run can afford.

import { AXES } from '../../src/kernel/sizes.js';
import type { Level } from './levels.js';
import type { CaseSpace } from './space.js';

/**
 * Each list holds the shapes for one purpose, the most telling first. The lists take turns, so that none is starved by
 * another, and within a turn the cheapest go first. `taken` carries the shapes that earlier calls chose.
 */
export function spend(
  { sizer, costs }: CaseSpace,
  lists: readonly (readonly Level[])[],
  seconds: number,
  taken = new Set<string>(),
): Level[] {
  const chosen: Level[] = [];
  for (let turn = 0; lists.some((list) => turn < list.length); turn++) {
    const offers = lists
      .flatMap((list) => list.slice(turn, turn + 1))
      .map((level) => {
        const testCase = sizer.caseOf('', level);
        return { level, testCase, cost: costs.secondsOf(testCase) };
      });
    for (const { level, testCase, cost } of offers.sort((left, right) => left.cost - right.cost)) {
      const shape = AXES.map((axis) => level[axis]).join();
      if (cost > seconds || taken.has(shape) || !costs.canRun(testCase)) continue;
      taken.add(shape);
      chosen.push(level);
      seconds -= cost;
    }
  }
  return chosen;
}
