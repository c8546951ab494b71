// Checks that a result does not depend on the calls before it.

import type { KernelInfo } from '../../../src/kernel/info.js';
import { type Axis, nearestSize, type Sizes, sizeRulesOf } from '../../../src/kernel/sizes.js';
import type { DirectKernel, DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { isMatrix } from '../../../src/manifest/direct/spec.js';
import { ELEMENT_TYPES } from '../../../src/tensor/element-type.js';
import { generateProblem } from '../../cases/data/generate.js';
import { isDataTrait } from '../../cases/data/traits.js';
import { type Level, product, specialLevels, traitFactors } from '../../cases/levels.js';
import { type CaseSpace, pastBlocks, underAllConditions } from '../../cases/space.js';
import { type Case, choiceOf, sizesOf } from '../../model/case.js';
import { rolesOf } from '../../model/problem.js';
import type { Job, Observation, Subject, Trial } from '../../model/subject.js';
import type { Fault } from '../../model/verdict.js';
import type { SharedCheck } from './check.js';

/** What comes first on the same instance: this call, other numbers, NaNs at three sizes, or this call many times. */
const EARLIER_CALLS = ['none', 'same', 'other', 'poison', 'larger', 'smaller', 'many'] as const;

type Earlier = (typeof EARLIER_CALLS)[number];

/** No run has this seed, so an earlier call never has the case's own numbers. */
const OTHER_SEED = -1;

/** Enough for a counter of 8 bits to wrap, and for a small leak to fill a page. */
const MANY_CALLS = 600;

const DESCRIPTIONS: Readonly<Record<Earlier, string>> = {
  none: '',
  same: 'the same call',
  other: 'a call with other values at the same addresses',
  poison: 'a call with NaNs and extreme values',
  larger: 'a larger call with NaNs and extreme values',
  smaller: 'a smaller call with NaNs and extreme values',
  many: 'many calls',
};

function sizesBefore(kernel: KernelInfo, earlier: Earlier, sizes: Sizes): Sizes {
  const [shape, { tile }] = [sizeRulesOf(kernel), kernel];
  const resized = (axis: Axis, width: number) => {
    if (earlier === 'larger') return nearestSize(shape[axis], sizes[axis] + width + 1);
    return earlier === 'smaller' ? nearestSize(shape[axis], Math.max(1, Math.floor(sizes[axis] / 2))) : sizes[axis];
  };
  return { m: resized('m', tile.mr), n: resized('n', tile.nr), k: resized('k', 2 * tile.kr), batch: sizes.batch };
}

function earlierJob(kernel: KernelInfo, job: Job, earlier: Earlier): Job {
  if (earlier === 'same' || earlier === 'many') return job;
  // A source that is built for each case has the sizes and the scalars in it, so they must stay.
  const sameBuild = kernel.abi === 'direct' && passesOf(kernel as DirectKernel).some(({ template }) => template);
  const { m, n, k } = sameBuild ? job.testCase : sizesBefore(kernel, earlier, sizesOf(job.testCase));
  const kept = Object.entries(job.testCase.traits).filter(([key]) => !isDataTrait(key));
  const data = earlier === 'other' ? 'fractional' : 'large';
  const testCase: Case = { ...job.testCase, m, n, k, traits: { ...Object.fromEntries(kept), data, clamp: 'mixed' } };
  const problem = generateProblem(job.problem.formula, testCase, OTHER_SEED);
  for (const [name, role] of rolesOf(problem.formula)) {
    const [values, { type, range }] = [problem.values[name], problem.formula.operands[name]];
    if (!values) continue;
    const holdsNaN = ELEMENT_TYPES[type].kind === 'float' && type !== 'e2m1' && !range;
    if (earlier !== 'other' && holdsNaN && isMatrix(role)) values.fill(Number.NaN);
    if (sameBuild && role === 'scalar') values.set(job.problem.values[name]);
  }
  return { testCase, problem, expected: [] };
}

function cellsThatDiffer(left: Observation, right: Observation): number {
  const [before, after] = [left.outputs.c.values, right.outputs.c.values];
  let count = 0;
  for (let cell = 0; cell < before.length; cell++) if (!Object.is(before[cell], after[cell])) count++;
  return count;
}

async function runEach(subject: Subject, jobs: Job[]): Promise<Observation[]> {
  const observations: Observation[] = [];
  for (const job of jobs) {
    const trial = await subject.prepare({ ...job, timed: undefined });
    observations.push(await trial.run().finally(() => trial.dispose()));
    if (observations.at(-1)?.faults.length) break;
  }
  return observations;
}

async function runAfterEarlierCall(trial: Trial, job: Job, subject: Subject): Promise<Observation> {
  const { contract }: KernelInfo & Partial<Pick<DirectSpec, 'contract'>> = subject.kernel;
  const runInTurn = trial.runInTurn ?? ((jobs) => runEach(subject, jobs));
  let earlier = choiceOf(job.testCase, 'before', EARLIER_CALLS);
  const [alone] = (await trial.runInTurn?.([job])) ?? [await trial.run()];
  if (alone.faults.length > 0 || !alone.outputs.c) return alone;
  const runAfter = async (first: Job) => {
    const jobs = [...new Array<Job>(earlier === 'many' ? MANY_CALLS : 1).fill(first), job];
    // Only the case's own call has values to judge. An earlier one may even have another shape.
    const observations = (await runInTurn(jobs)).map((one, turn) =>
      jobs[turn] === job ? one : { ...one, outputs: {} },
    );
    const telling = (one: Observation, turn: number) =>
      one.faults.length > 0 || (jobs[turn] === job && cellsThatDiffer(alone, one) > 0);
    return observations.find(telling) ?? observations[observations.length - 1];
  };
  const first = earlierJob(subject.kernel, job, earlier);
  let later = await runAfter(first);
  if (later.faults[0]?.kind === 'trap' && first !== job && contract?.nan !== 'propagate') {
    // A kernel that promises nothing of NaNs may refuse them.
    earlier = 'other';
    later = await runAfter(earlierJob(subject.kernel, job, earlier));
  }
  const after = `after ${DESCRIPTIONS[earlier]}`;
  const [fault] = later.faults;
  if (fault) return { ...later, faults: [{ ...fault, message: `during or ${after}, ${fault.message}` }] };
  const differing = cellsThatDiffer(alone, later);
  if (differing === 0) return later;
  const blame: Fault = { kind: 'state', message: `the result ${after} is not that of a first call` };
  // A subject that has found the cause itself knows its line.
  if (later.blame?.kind === 'state') return later;
  if (contract?.repeatable === false) return { ...later, blame };
  const excuse = contract ? '. If only the rounding varies, "repeatable": false in the contract allows that' : '';
  const message = `${blame.message}: ${differing} of ${later.outputs.c.values.length} cells differ${excuse}`;
  return { ...later, faults: [{ kind: 'state', message }] };
}

function levels(space: CaseSpace): Level[] {
  const { kernel, sizer, traits } = space;
  // Rounding shows a change in the order of a sum, which exact data would hide.
  const long = { ...sizer.ragged(), k: sizer.fit('k', 261), data: 'fractional', before: 'same' };
  const many = traits.before.includes('many') && kernel.tile.mr * kernel.tile.nr <= 256 ? [{ before: 'many' }] : [];
  const earlier = specialLevels(traitFactors(traits, ['before'], ['many']));
  // What a call leaves behind seldom depends on its layout or its numbers, so a quick run varies only the sizes.
  const conditions = space.quick
    ? product(earlier, [sizer.ragged(), sizer.whole(), ...pastBlocks(space)])
    : underAllConditions(space, earlier);
  return [...conditions, long, ...product([sizer.ragged()], many)];
}

const followsCall = ({ traits: { before = 'none' } }: Case) => before !== 'none';

export const state: SharedCheck = {
  suite: 'state',
  levels,
  // A shader keeps nothing between dispatches, so on WGSL only the order of its sums can vary.
  // An engine does keep buffers, but its calls are too slow to make many.
  traits: ({ backend, abi }) => ({
    before: abi === 'host' ? EARLIER_CALLS.slice(0, -1) : backend === 'wasm' ? EARLIER_CALLS : ['none', 'same'],
  }),
  calls: (testCase) => (testCase.traits.before === 'many' ? MANY_CALLS : followsCall(testCase) ? 4 : 1),
  wrap: (trial, job, subject) =>
    followsCall(job.testCase) ? { ...trial, run: () => runAfterEarlierCall(trial, job, subject) } : trial,
};
