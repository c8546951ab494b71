// Cases with every size and trait drawn together, for faults that need three conditions or a size that nobody chose.
// Each axis is log-uniform, and the draws favour what fast paths test for.

import { range } from '../../../src/integers.js';
import { type Factor, type Level, merge } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { spend } from '../../cases/spend.js';
import type { SharedCheck } from './check.js';
import { plainScalars } from './fast-paths.js';

const LONGEST_BITS = 12;
const DRAWS = 400;
const SECONDS = { wasm: 0.6, wgsl: 0.6 };
/** No case takes more of the time than this share, beyond what the smallest takes. */
const GREATEST_SHARE = 1 / 40;

export function drawLevel(space: CaseSpace): Level {
  const { sizer, layouts, numbers, random } = space;
  const chance = (share: number) => random.uniform() < share;
  const size = (bits: number) => {
    if (chance(0.12)) return 1;
    return chance(0.3) ? 2 ** random.integer(1, bits) : Math.round(2 ** (bits * random.uniform()));
  };
  const m = size(LONGEST_BITS);
  const n = chance(0.12) ? m : size(LONGEST_BITS);
  const k = chance(0.12) ? random.pick([m, n]) : size(LONGEST_BITS);
  const draw = (factors: readonly Factor[], simplest: number) =>
    factors.map((factor) => (chance(simplest) ? factor[0] : random.pick(factor)));
  return {
    ...merge(
      sizer.at({ m, n, k, batch: size(3) }),
      ...draw(layouts, random.pick([0.3, 0.85])),
      ...draw(numbers.all, 0.5),
    ),
    ...(chance(0.25) && plainScalars(space)),
  };
}

function levels(space: CaseSpace): Level[] {
  const { kernel, sizer, costs, quick } = space;
  const seconds = SECONDS[kernel.backend];
  const most = costs.secondsOf(sizer.caseOf('', {})) + seconds * GREATEST_SHARE;
  const drawn = range(quick ? 0 : DRAWS).map(() => drawLevel(space));
  return spend(space, [drawn.filter((level) => costs.secondsOf(sizer.caseOf('', level)) <= most)], seconds);
}

export const drawn: SharedCheck = { suite: 'drawn', levels, choosesShapes: true };
