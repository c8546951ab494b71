// Runs one case on a subject and says whether it was right.

import { KernelError } from '../../src/errors.js';
import { isCarried } from '../cases/cost.js';
import { generateProblem } from '../cases/data/generate.js';
import { problemOfData } from '../files/data-cases.js';
import type { DataSet } from '../files/npz.js';
import { type Case, caseId, choiceOf } from '../model/case.js';
import type { Trace } from '../model/coverage.js';
import type { Expectation } from '../model/problem.js';
import type { Job, Observation, Subject } from '../model/subject.js';
import { MOST_AT_ONCE } from '../model/values.js';
import type { Verdict } from '../model/verdict.js';
import { bandsOf } from '../reference/bands.js';
import { withBlockTerms } from '../reference/block-terms.js';
import { clearsAll, expectLarge, isLarge } from '../reference/checksums.js';
import { expectByColumns, isUndecoded } from '../reference/columns.js';
import { expect } from '../reference/expect.js';
import { FORMATS } from '../reference/formats.js';
import { cellCount } from '../reference/operands.js';
import { periodOf, repeatedJob } from '../subjects/repeated-job.js';
import { SHARED_CHECKS } from '../subjects/shared-checks/index.js';
import { compareCells } from './compare.js';

export interface JudgeOptions {
  seed: number;
  /** A user's own operands, in place of generated ones. */
  data?: DataSet;
  trace?: Trace;
  /** Called as the kernel starts, with the multiplications that it may take time for, and with nothing as it ends. */
  onRunning?(work?: number, furtherSeconds?: number): unknown;
}

/** A verdict with all that led to it. */
export interface Examination {
  verdict: Verdict;
  job: Job;
  observation?: Observation;
  /** For a wrong output: what it should have been, unless it is large, and the wrong cells. */
  mismatch?: { expected?: Expectation; wrong: number[] };
}

/** With `sparing`, the job has no expectation where checksums may make it needless. */
export function jobFor(subject: Subject, testCase: Case, { seed, data }: JudgeOptions, sparing = false): Job {
  choiceOf(testCase, 'old', ['nan', 'finite']);
  const formula = subject.formula(testCase);
  const period = data ? undefined : periodOf(testCase);
  if (period) return repeatedJob(formula, testCase, seed, period);
  const stored = data
    ? problemOfData(data, formula, testCase, seed)
    : generateProblem(formula, subject.drawnAs?.(testCase) ?? testCase, seed);
  if (isUndecoded(stored)) return { testCase, problem: stored, expected: expectByColumns(stored) };
  const problem = withBlockTerms(stored);
  if (sparing && !data && isCarried(formula, testCase)) return { testCase, problem, expected: [] };
  return { testCase, problem, expected: isLarge(problem) || cellCount(problem) > MOST_AT_ONCE ? [] : expect(problem) };
}

/** Judges what a trial observed. */
export function judgeObservation(job: Job, observation: Observation, seed: number, ownData = false): Examination {
  const { problem, testCase } = job;
  const verdict: Verdict = {
    id: caseId(testCase),
    fault: observation.faults[0],
    notChecked: observation.notChecked,
    warnings: observation.warnings,
  };
  const examination: Examination = { verdict, job, observation };
  const lengths = problem.batch > 1 ? [problem.batch, problem.m, problem.n] : [problem.m, problem.n];
  let judged = 0;
  for (const step of problem.formula.steps) {
    if (step.op !== 'store') continue;
    const operand = String(step.c);
    const output = observation.outputs[operand];
    if (!output) {
      if (verdict.fault || verdict.notChecked?.length || observation.sampled) continue;
      throw new Error(`${verdict.id} gave no ${operand} and no reason`);
    }
    const { type } = problem.formula.operands[operand];
    const isSpared = job.expected.length === 0 && !isLarge(problem);
    if (isSpared && clearsAll(problem, output.values, seed)) {
      judged += output.values.length;
      continue;
    }
    if (isSpared && cellCount(problem) <= MOST_AT_ONCE) job.expected = expect(problem);
    const expected = job.expected.find((one) => one.operand === operand);
    const sampled = !expected && isLarge(problem);
    const intervals = sampled ? expectLarge(problem, output.values, seed) : (expected ?? bandsOf(problem, operand));
    const options = { untouched: output.untouched, widest: ownData ? FORMATS[type].greatest : Infinity };
    const comparison = compareCells(operand, output.values, intervals, lengths, options);
    const { cells, wrong, wrongCount, boundUsed, unbounded, grid } = comparison;
    judged += cells - unbounded;
    // A narrowing store's interval is a whole step of its type, which says nothing of the kernel's accuracy.
    if (type === problem.formula.acc) verdict.boundUsed = Math.max(verdict.boundUsed ?? 0, boundUsed);
    if (unbounded > 0) {
      const some = ownData ? `${unbounded} of ${cells}` : 'some';
      const why = `${some} sums overflow their type, so their cells have no bound; narrow the ranges or the data`;
      verdict.notChecked = [...(verdict.notChecked ?? []), { name: 'overflow', why }];
    }
    if (!grid) continue;
    const inPlace = operand in problem.values;
    const unwritten = !inPlace && comparison.unwritten === wrongCount;
    const of = operand === 'c' ? '' : ` of ${operand}`;
    const atLeast = sampled ? 'at least ' : '';
    const count = `${atLeast}${wrongCount} of ${cells} cells${of} ${unwritten ? 'never written' : 'wrong'}`;
    const [{ blame }, context] = [observation, observation.context?.()];
    verdict.grid = grid;
    verdict.fault ??= blame
      ? { ...blame, message: `${count}: ${blame.message}` }
      : {
          kind: unwritten ? 'unwritten' : 'mismatch',
          ...context,
          message: context ? `${count}. ${context.message}` : count,
        };
    return { ...examination, mismatch: { expected, wrong } };
  }
  const overflow = verdict.notChecked?.find(({ name }) => name === 'overflow');
  if (judged === 0 && !verdict.fault && (overflow || ownData))
    verdict.unjudged = (overflow ?? verdict.notChecked?.[0])?.why;
  for (const variant of verdict.fault ? [] : (observation.variants ?? [])) {
    const other = judgeObservation(job, variant, seed, ownData);
    const { fault } = other.verdict;
    if (fault && !variant.warning) return other;
    if (fault && variant.warning)
      verdict.warnings = [...(verdict.warnings ?? []), { places: fault.places, ...variant.warning }];
  }
  return examination;
}

export async function examine(subject: Subject, testCase: Case, options: JudgeOptions): Promise<Examination> {
  // An engine's trial reads the expectation.
  const job = jobFor(subject, testCase, options, subject.kernel.abi !== 'host');
  const { batch, m, n, k, formula } = job.problem;
  const products = batch * m * n * (k + 8 * formula.steps.length);
  const calls = SHARED_CHECKS.reduce((count, check) => count * (check.calls?.(testCase) ?? 1), 1);
  const timed = async <T>(work: () => Promise<T>, filledBytes = 0, seconds = 0) => {
    try {
      await options.onRunning?.(calls * (products * subject.slowdown(testCase) + filledBytes), seconds);
      return await work();
    } finally {
      await options.onRunning?.();
    }
  };
  let observation: Observation;
  try {
    const timedJob = { timed, trace: options.trace, ...job };
    const prepared = await subject.prepare(timedJob);
    const trial = SHARED_CHECKS.reduce((inner, check) => check.wrap?.(inner, timedJob, subject) ?? inner, prepared);
    try {
      observation = await timed(() => trial.run(), trial.filledBytes, trial.seconds);
    } finally {
      trial.dispose();
    }
  } catch (error) {
    if (!(error instanceof KernelError)) throw error;
    const { kind, message, places } = error;
    return { verdict: { id: caseId(testCase), fault: { kind, message, places } }, job };
  }
  return judgeObservation(job, observation, options.seed, options.data !== undefined);
}
