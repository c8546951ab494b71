// Puts a fused kernel's suites together.

import type { Backend } from '../../../src/backend.js';
import { ceilDiv, roundUp } from '../../../src/integers.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { createRandom } from '../../../src/tensor/random.js';
import { harnessSeconds } from '../../cases/cost.js';
import { numberFactors } from '../../cases/data/traits.js';
import type { Level } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { checkTileWork } from '../../cases/sizes.js';
import type { CaseSpace } from '../../cases/space.js';
import { modelShapes } from '../../files/shapes.js';
import type { Case } from '../../model/case.js';
import type { CasePlan, PlanOptions } from '../../model/subject.js';
import { sharedSuites, sharedTraits } from '../shared-checks/index.js';
import { searchSpaceOf } from '../shared-checks/search-space.js';
import { formulaOfOps, PLAIN_OPS } from './formula.js';
import { largeWithOps } from './large-ops.js';
import { LAYOUTS } from './layouts.js';
import { separateOps } from './op-lists.js';
import { FUSED_SUITES, hasCostlyCases, layoutFactors } from './suites.js';

/** Where cases are costly, a quick run leaves out the suites with many op lists. */
const QUICK_SUITES = ['matmul', 'chains', 'memory'];

/** What a software driver takes to start a workgroup and pass its barriers. */
const WORKGROUP_SECONDS = 5e-5;

/** A bound can hide a dropped step, and a clamp anything, so every shape also runs plain and exact. */
function withPlainTwins(cases: Case[]): Case[] {
  const twins = cases.filter(({ suite }) => suite === 'matmul').map((one) => ({ ...one, traits: { data: 'exact' } }));
  return [...twins, ...cases];
}

export function planFused(
  kernel: KernelInfo,
  backend: Backend,
  options: PlanOptions,
  checks: (space: CaseSpace) => Level[],
): CasePlan {
  const { seed, quick, suites, shapes } = options;
  const askedForModels = suites?.includes('models') || shapes !== undefined;
  const whole = askedForModels && !quick && !(backend.kind === 'wgsl' && backend.adapter.software);
  const all = { ...FUSED_SUITES, memory: checks, ...sharedSuites, large: largeWithOps };
  const isSlow = (name: string) => name === 'state' || (hasCostlyCases(kernel) && !QUICK_SUITES.includes(name));
  const skipped = (name: string) => quick && (name === 'models' ? !shapes : isSlow(name));
  const chosen = Object.entries(all).filter(([name]) => (suites ? suites.includes(name) : !skipped(name)));
  const { mr, nr, kr } = kernel.tile;
  if (chosen.some(([name]) => name !== 'models')) checkTileWork(kernel.name, [mr, nr, kr]);
  const sizer = new Sizer(kernel);
  const formula = formulaOfOps(kernel, PLAIN_OPS);
  const onGpu = backend.kind === 'wgsl' && !backend.adapter.software;
  const secondsOf = (one: Case) => {
    const padded = roundUp(one.m, mr) * roundUp(one.n, nr) * roundUp(one.k + 1, kr);
    const onDriver = 2e-3 + padded * 2e-9 + ceilDiv(one.m, mr) * ceilDiv(one.n, nr) * WORKGROUP_SECONDS;
    // The paths for large shapes are mostly the library's, which every fused kernel shares, so each gets half the time.
    return 2 * (harnessSeconds(one, formula) + (backend.kind === 'wgsl' && !onGpu ? onDriver : 0));
  };
  const notes: string[] = [];
  const space = {
    kernel,
    sizer,
    traits: { ...LAYOUTS, ...sharedTraits(kernel) },
    layouts: layoutFactors(kernel, 'a', 'b', 'c', 'align'),
    formula,
    numbers: numberFactors(formula),
    costs: { secondsOf, canRun: () => true, onGpu, note: (text: string) => notes.push(text) },
    quick,
    models: { shapes: shapes ?? modelShapes(), whole },
  };
  const cases = chosen.flatMap(([suite, levelsOf]) =>
    withPlainTwins(
      levelsOf({ ...space, random: createRandom(seed, suite) }).map((level) => sizer.caseOf(suite, level)),
    ),
  );
  // Cases that would share their numbers are numbered in order, so these go last and renumber no other.
  const isSeparate = ({ traits }: Case) =>
    Number(separateOps(kernel).some((op) => traits.ops?.split('+').includes(op)));
  cases.sort((left, right) => isSeparate(left) - isSeparate(right));
  const ranModels = chosen.some(([name]) => name === 'models');
  if (ranModels && !whole) notes.push('model shapes ran with fewer tiles');
  return { cases, notChecked: [], notes, space: searchSpaceOf({ ...space, random: createRandom(seed) }) };
}
