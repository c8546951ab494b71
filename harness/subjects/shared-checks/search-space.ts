// A kernel's case space, as the search for unreached code uses it.

import { ceilDiv, roundUp } from '../../../src/integers.js';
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
const SAMPLE = { seconds: 0.01, tiles: 5 };

function runSeconds({ kernel: { backend, tile }, costs }: CaseSpace, testCase: Case): number {
  const { m, n, k, traits } = testCase;
  const tiles = batchOf(testCase) * ceilDiv(m, tile.mr) * ceilDiv(n, tile.nr);
  const eachTile = tile.mr * tile.nr * (roundUp(k, tile.kr) + INTERPRETED.steps) * INTERPRETED.seconds;
  if (traits.run === 'sampled') return SAMPLE.seconds + Math.min(tiles, SAMPLE.tiles) * eachTile;
  if (traits.run === 'sanitized') return costs.secondsOf(testCase) + tiles * eachTile;
  return costs.secondsOf(testCase) + (backend === 'wgsl' ? GLANCE_SECONDS : 0);
}

const traitsOf = (level: Level): Traits =>
  Object.fromEntries(Object.entries(level).map(([key, value]) => [key, String(value)]));

export function searchSpaceOf(space: CaseSpace, paddings: readonly string[] = []): SearchSpace {
  const { sizer, layouts, numbers, costs } = space;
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
    secondsOf: (one) => (costs.canRun(one) ? runSeconds(space, one) + gapsOf(one) * GAP_SECONDS : Infinity),
  };
}
