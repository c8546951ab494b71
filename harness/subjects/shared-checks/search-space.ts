// A kernel's case space, as the search for unreached code uses it.

import { roundUp } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { AXES, nearestSize } from '../../../src/kernel/sizes.js';
import type { Level } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { batchOf, type Case, sizesOf, type Traits } from '../../model/case.js';
import type { SearchSpace } from '../../model/coverage.js';
import { drawLevel } from './drawn.js';

/** Seconds for each element of the gaps between lines. */
const GAP_SECONDS = 4e-9;

/** The interpreter's seconds for each multiplication, idle lanes included, and the steps that a cell costs besides. */
const INTERPRETED = { seconds: 2e-7, steps: 6 };

const GLANCE_SECONDS = 0.004;

function interpretedSeconds({ backend, tile: { mr, nr, kr } }: KernelInfo, testCase: Case): number {
  const { m, n, k, traits } = testCase;
  if (traits.run !== 'sanitized') return backend === 'wgsl' ? GLANCE_SECONDS : 0;
  const cells = batchOf(testCase) * roundUp(m, mr) * roundUp(n, nr);
  return cells * (roundUp(k, kr) + INTERPRETED.steps) * INTERPRETED.seconds;
}

const traitsOf = (level: Level): Traits =>
  Object.fromEntries(Object.entries(level).map(([key, value]) => [key, String(value)]));

export function searchSpaceOf(space: CaseSpace, paddings: readonly string[] = []): SearchSpace {
  const { kernel, sizer, layouts, numbers, costs } = space;
  const gapsOf = ({ m, n, k, traits }: Case) =>
    paddings.reduce((sum, key) => sum + (traits[key] === 'huge' ? 2 ** 16 : Number(traits[key]) || 0), 0) *
    Math.max(m, n, k);
  return {
    choices: [...numbers.all, ...layouts].map((factor) => factor.map(traitsOf)),
    paddings,
    widths: sizer.widths,
    fitted(testCase) {
      const sizes = sizesOf(testCase);
      const fitted = AXES.map((axis) => [axis, nearestSize(sizer.rules[axis], sizes[axis])]);
      return sizer.caseOf(testCase.suite, { ...testCase.traits, ...Object.fromEntries(fitted) });
    },
    draw: (random) => sizer.caseOf('', drawLevel({ ...space, random })),
    secondsOf: (one) =>
      costs.canRun(one) ? costs.secondsOf(one) + interpretedSeconds(kernel, one) + gapsOf(one) * GAP_SECONDS : Infinity,
  };
}
