// Checks that a result does not depend on the calls before it.

import type { DirectSpec } from '../../src/kernel/direct/kernel.js';
import { isMatrix } from '../../src/kernel/direct/spec.js';
import type { Sizes } from '../../src/kernel/sizes.js';
import { nearestSize } from '../../src/kernel/sizes.js';
import { ELEMENT_TYPES } from '../../src/tensor/element-type.js';
import { type Case, choiceOf } from '../cases/case.js';
import { generateProblem } from '../cases/data/generate.js';
import { isDataTrait } from '../cases/data/traits.js';
import type { Job, Observation } from '../check/subject.js';
import type { Fault } from '../check/verdict.js';
import { EARLIER_CALLS, sizesOf } from './traits.js';

type Earlier = (typeof EARLIER_CALLS)[number];

/** No run has this seed, so an earlier call never has the case's own numbers. */
const OTHER_SEED = -1;

/** Enough for a counter of 8 bits to wrap, and for a small leak to fill a page. */
export const MANY_CALLS = 600;

const DESCRIPTIONS: Readonly<Record<Earlier, string>> = {
  none: '',
  same: 'the same call',
  other: 'a call with other values at the same addresses',
  poison: 'a call with NaNs and extreme values',
  larger: 'a larger call with NaNs and extreme values',
  smaller: 'a smaller call with NaNs and extreme values',
  many: 'many calls',
};

function sizesBefore({ shape, tile }: DirectSpec, earlier: Earlier, sizes: Sizes): Sizes {
  const resized = (axis: keyof Sizes, width: number) => {
    if (earlier === 'larger') return nearestSize(shape[axis], sizes[axis] + width + 1);
    return earlier === 'smaller' ? nearestSize(shape[axis], Math.max(1, Math.floor(sizes[axis] / 2))) : sizes[axis];
  };
  return { m: resized('m', tile.mr), n: resized('n', tile.nr), k: resized('k', 2 * tile.kr), batch: sizes.batch };
}

/** With `sameBuild` it keeps the sizes and the scalars, which are in the kernel's source. */
function earlierJob(spec: DirectSpec, job: Job, earlier: Earlier, sameBuild: boolean): Job {
  if (earlier === 'same' || earlier === 'many') return job;
  const { m, n, k } = sameBuild ? job.testCase : sizesBefore(spec, earlier, sizesOf(job.testCase));
  const kept = Object.entries(job.testCase.traits).filter(([key]) => !isDataTrait(key));
  const data = earlier === 'other' ? 'fractional' : 'large';
  const testCase: Case = { ...job.testCase, m, n, k, traits: { ...Object.fromEntries(kept), data, clamp: 'mixed' } };
  const problem = generateProblem(job.problem.formula, testCase, OTHER_SEED);
  for (const [name, values] of Object.entries(problem.values)) {
    const { type, role, range } = spec.operands[name];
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

/**
 * Makes the calls on one new instance, with each operand at one address throughout, and observes each in turn. It may
 * stop at the first that has a fault.
 */
export type RunInTurn = (jobs: Job[]) => Promise<Observation[]> | Observation[];

export async function runAfterEarlierCall(
  spec: DirectSpec,
  job: Job,
  runInTurn: RunInTurn,
  sameBuild = false,
): Promise<Observation> {
  let earlier = choiceOf(job.testCase, 'before', EARLIER_CALLS);
  const [alone] = await runInTurn([job]);
  if (earlier === 'none' || alone.faults.length > 0) return alone;
  const runAfter = async (first: Job) => {
    const jobs = [...new Array<Job>(earlier === 'many' ? MANY_CALLS : 1).fill(first), job];
    const observations = await runInTurn(jobs);
    const telling = (one: Observation, turn: number) =>
      one.faults.length > 0 || (jobs[turn] === job && cellsThatDiffer(alone, one) > 0);
    return observations.find(telling) ?? observations[observations.length - 1];
  };
  const first = earlierJob(spec, job, earlier, sameBuild);
  let later = await runAfter(first);
  if (later.faults[0]?.kind === 'trap' && first !== job && spec.contract.nan !== 'propagate') {
    // A kernel that promises nothing of NaNs may refuse them.
    earlier = 'other';
    later = await runAfter(earlierJob(spec, job, earlier, sameBuild));
  }
  const after = `after ${DESCRIPTIONS[earlier]}`;
  const [fault] = later.faults;
  if (fault) return { ...later, faults: [{ ...fault, message: `during or ${after}, ${fault.message}` }] };
  const differing = cellsThatDiffer(alone, later);
  if (differing === 0) return later;
  const blame: Fault = { kind: 'state', message: `the result ${after} is not that of a first call` };
  if (!spec.contract.repeatable) return { ...later, blame };
  const excuse = 'If only the rounding varies, "repeatable": false in the contract allows that';
  const message = `${blame.message}: ${differing} of ${later.outputs.c.values.length} cells differ. ${excuse}`;
  return { ...later, faults: [{ kind: 'state', message }] };
}
