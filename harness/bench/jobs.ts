// The operands on which a direct or host kernel is timed: one job for each set of inputs, or one alone if it is large.

import type { KernelInfo } from '../../src/kernel/info.js';
import { scalarFields } from '../../src/manifest/fields/storage.js';
import { createRandom } from '../../src/tensor/random.js';
import { generateProblem } from '../cases/data/generate.js';
import { lanesToDraw } from '../cases/repeats.js';
import { directSpecOf } from '../cases/settings.js';
import { jobFor } from '../judge/judge.js';
import type { Case } from '../model/case.js';
import type { Formula } from '../model/problem.js';
import type { Job, Subject } from '../model/subject.js';
import { bytesOfFields } from '../subjects/direct/operands.js';
import { repeatedJob } from '../subjects/repeated-job.js';

/** The jobs of one comparison, which kernels with the same formula share. */
export type KnownJobs = Map<string, Job[]>;

/** A decoded B takes many times the room of its fields, and only the reference needs it. The fields are written once. */
function lightened(job: Job): Job {
  const { problem, expected } = job;
  const { storage } = problem.formula;
  if (!storage) return job;
  const buffers = Object.fromEntries(
    Object.keys(storage.buffers).map((name) => [name, bytesOfFields(job, storage, name)]),
  );
  const isSpare = expected.length > 0 && storage.decode.b !== undefined;
  const spared = isSpare && { values: { ...problem.values, b: new Float64Array() }, terms: undefined };
  return { ...job, problem: { ...problem, buffers, ...spared } };
}

const drawnSizes = ({ m, n, k }: Case) => ({ m: lanesToDraw(m, n + k), n: lanesToDraw(n, m + k) });

/** Fields may tie one lane to another in any way, except those of a B that lies in blocks, one column after another. */
export function canRepeatLanes(kernel: KernelInfo, testCase: Case): boolean {
  const [spec, drawn] = [directSpecOf(kernel), drawnSizes(testCase)];
  if (spec?.abi !== 'direct' || (drawn.m === testCase.m && drawn.n === testCase.n)) return false;
  const { storage, operands } = spec;
  if (!storage) return true;
  const isAllInB = Object.keys(storage.buffers).join() === 'b' && scalarFields(storage).length === 0;
  return isAllInB && operands.b.block !== undefined && storage.decode.a === undefined;
}

export const rotatedJob = (formula: Formula, testCase: Case, seed: number): Job =>
  repeatedJob(formula, testCase, seed, drawnSizes(testCase), createRandom(seed, 'repeats'));

function drawJobs(subject: Subject, testCase: Case, seed: number): Job[] {
  const formula = subject.formula(testCase);
  // Only the first set of a direct kernel is timed, and a second would have to be staged whole again.
  if (canRepeatLanes(subject.kernel, testCase)) return [rotatedJob(formula, testCase, seed)];
  // An engine's trial reads the expectation, and stored fields are lighter with one.
  const isSparing = subject.kernel.abi !== 'host' && !formula.storage;
  const jobOf = (itsSeed: number) => lightened(jobFor(subject, testCase, { seed: itsSeed }, isSparing));
  const first = jobOf(seed);
  const { values, blocks } = first.problem;
  if (!isSparing || first.expected.length > 0 || Object.keys(blocks).length > 0) return [first, jobOf(seed + 1)];
  // The weights are most of the drawing, so the second set keeps them.
  const problem = generateProblem(formula, subject.drawnAs?.(testCase) ?? testCase, seed + 1, { b: values.b });
  return [first, { testCase, problem, expected: [] }];
}

export function jobsFor(subject: Subject, testCase: Case, seed: number, known: KnownJobs): Job[] {
  const drawnAs = subject.drawnAs?.(testCase);
  const key = JSON.stringify([subject.kernel.abi, subject.formula(testCase), testCase, drawnAs]);
  const jobs = known.get(key) ?? drawJobs(subject, testCase, seed);
  known.set(key, jobs);
  return jobs;
}
