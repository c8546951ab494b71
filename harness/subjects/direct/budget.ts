// What a case costs, and which cases a run keeps when a large tile or a large fixed shape makes them all costly.

import { ceilDiv, roundUp } from '../../../src/integers.js';
import { SHAPE_AXES } from '../../../src/kernel/sizes.js';
import { spanOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec, DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { harnessSeconds } from '../../cases/cost.js';
import { firstWithEach } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { checkTileWork } from '../../cases/sizes.js';
import { batchOf, type Case } from '../../model/case.js';
import type { Formula } from '../../model/problem.js';
import { callFor } from './traits.js';

/** Multiplications in one case and in a whole run, and the elements that a huge stride may span. */
const BUDGETS = {
  wasm: { work: 2 ** 25, total: 2 ** 28, span: 2 ** 26 },
  wgsl: { work: 2 ** 27, total: 2 ** 31, span: 2 ** 22 },
};

/** Past this many multiplications, checking each access of one case would take minutes. */
export const MOST_SANITIZED_WORK = 2 ** 26;

/** Where a workgroup sums a few cells together, a software driver spends this many multiplications on each invocation. */
const INVOCATION_WORK = 512;

/** Only as much of the tile counts as the manifest's `shape` admits. */
export function checkAdmittedTile(spec: DirectSpec): void {
  const { name, shape, tile } = spec;
  const sizer = new Sizer(spec);
  const sides = SHAPE_AXES.map((axis) => Math.min(sizer.widths[axis], shape[axis].max ?? Infinity));
  // Packing pads k to whole groups, however low its `max` is.
  if (sizer.widths.k > tile.kr) sides[2] = sizer.widths.k;
  checkTileWork(name, sides, Math.max(...SHAPE_AXES.map((axis, at) => ceilDiv(sides[at], shape[axis].multipleOf))));
}

/** The multiplications that a case takes, counting the idle lanes of edge tiles. */
export function workOf({ tile: { mr, nr, kr }, invocations = 0 }: DirectSpec, testCase: Case): number {
  const { m, n, k } = testCase;
  const eachTile = Math.max(mr * nr * roundUp(k + 1, kr), (invocations - mr * nr) * INVOCATION_WORK);
  return batchOf(testCase) * ceilDiv(m, mr) * ceilDiv(n, nr) * eachTile;
}

/** How many times the multiplications of the product itself that is. */
export function idleFactor(spec: DirectSpec, testCase: Case): number {
  return workOf(spec, testCase) / (batchOf(testCase) * testCase.m * testCase.n * (testCase.k + 1));
}

/** The work of a case with a few tiles, edges among them. */
export function usualWork(spec: DirectSpec): number {
  const sizer = new Sizer(spec);
  return workOf(spec, sizer.caseOf('', sizer.ragged()));
}

/** Multiplications up to which a wasm case also runs with every access checked, whatever the kernel. */
export const ALWAYS_CHECKED_WORK = 2 ** 22;

/** A software driver suspends every invocation at a barrier, which costs more than a short sum. */
function barrierSeconds(spec: DirectSpec, testCase: Case): number {
  const { tile, invocations = 1, template } = spec as DirectWgslKernel;
  if (!template?.text.includes('Barrier')) return 0;
  return batchOf(testCase) * ceilDiv(testCase.m, tile.mr) * ceilDiv(testCase.n, tile.nr) * invocations * 1e-6;
}

/** With `builds`, each case also compiles the kernel. */
export function secondsOf(
  spec: DirectSpec,
  testCase: Case,
  onGpu: boolean,
  builds: boolean,
  formula?: Formula,
): number {
  const work = workOf(spec, testCase);
  const wasm = work * (work <= ALWAYS_CHECKED_WORK ? 12e-9 : 1e-9) + (builds ? 0.2 : 0);
  const wgsl = 2e-3 + (onGpu ? 0 : Math.max(work * 4e-9, barrierSeconds(spec, testCase))) + (builds ? 0.02 : 0);
  return harnessSeconds(testCase, formula) + { wasm, wgsl }[spec.backend];
}

/** Every size and every trait that an affordable case has stays in some case. The rest fill what is left. */
export function withinBudget(spec: DirectSpec, cases: readonly Case[], fast: boolean): Case[] {
  const budget = BUDGETS[spec.backend];
  const most = Math.max(budget.work * (fast ? 64 : 1), 16 * usualWork(spec));
  const spanOfFar = (testCase: Case) => {
    const far = Object.values(testCase.traits).some((value) => value === 'huge' || value === 'vast');
    return far ? Math.max(...Object.values(callFor(spec, testCase).geometry).map(spanOf)) : 0;
  };
  const affordable = cases.filter(
    (testCase) => workOf(spec, testCase) <= most && spanOfFar(testCase) <= 8 * budget.span,
  );
  const conditionsOf = ({ suite, m, n, k, traits }: Case) =>
    // Numbers that first come in a deep case must still come in a shallow one, where bounds are tight.
    Object.entries({ m, n, k, ...traits }).map((condition) => `${traits.run} ${suite === 'numbers'} ${condition}`);
  const needed = new Set(firstWithEach(affordable, conditionsOf));
  // The reference, unlike a GPU, takes its time over every product.
  const costOf = (testCase: Case) =>
    workOf(spec, testCase) *
    (testCase.traits.run ? 16 : spec.backend === 'wgsl' ? 1 + 4 / idleFactor(spec, testCase) : 1);
  let left = budget.total;
  return affordable.filter((testCase) => {
    if (needed.has(testCase)) return true;
    if (costOf(testCase) > left || spanOfFar(testCase) > budget.span) return false;
    left -= costOf(testCase);
    return true;
  });
}
