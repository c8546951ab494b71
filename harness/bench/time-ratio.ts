// The ratio of two kernels' times on one case, measured finely enough for the gate to see a loss of a few percent.

import type { BackendKind } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { generateProblem } from '../cases/data/generate.js';
import type { CallContext } from '../isolation/channel.js';
import { parseCaseId } from '../model/case.js';
import type { Host, Subject } from '../model/subject.js';
import { calmRatio } from './interval.js';
import { measureInterleaved, type Timer } from './measure.js';
import { owning, type Prepared, prepareSubject } from './prepared.js';

export interface RatioRequest {
  kernels: readonly [KernelInfo, KernelInfo];
  /** Of a host kernel's two times, the one counts by which this kernel does worse. */
  suspect?: 0 | 1;
  id: string;
  seed: number;
}

/**
 * Samples on the processor are so short that most escape the scheduler's pauses. A GPU needs longer ones, and enough
 * of them to outlast the time that it takes to raise its clock.
 */
const SAMPLING = { wasm: { sampleMs: 0.25, pairs: 100 }, wgsl: { sampleMs: 5, pairs: 40 } };
/** Each batch finds its own number of calls in a sample, so that one pause while it does spoils only that batch. */
const PAIRS_IN_A_BATCH = 10;
/** A slow case makes do with fewer batches. */
const ENOUGH_MS = 5000;
/** A kernel that has passed its checks may still hang when it is called over and over. */
const SECONDS_FOR_A_CASE = 300;

async function sampledRatio(timers: readonly Timer[], backend: BackendKind): Promise<number> {
  const { sampleMs, pairs: wanted } = SAMPLING[backend];
  const pairs: [number, number][] = [];
  const started = performance.now();
  while (pairs.length < wanted && performance.now() - started < ENOUGH_MS) {
    const options = { sampleMs, minRounds: PAIRS_IN_A_BATCH, seconds: (2 * sampleMs * PAIRS_IN_A_BATCH) / 1000 };
    const [first, second] = (await measureInterleaved(timers, options)).map((series) => {
      if ('error' in series) throw series.error;
      return series.ms;
    });
    pairs.push(...first.map((ms, round): [number, number] => [ms, second[round]]));
  }
  return calmRatio(pairs);
}

/** Two host kernels are compared by their whole calls, and by their work on the device if both have any. */
function comparableTimers(prepared: readonly Prepared[]): Timer[][] {
  const [usual, calls] = [prepared.map(({ time }) => time), prepared.flatMap(({ timeCall }) => timeCall ?? [])];
  if (calls.length < prepared.length) return [usual];
  return usual.some((time) => calls.includes(time)) ? [calls] : [usual, calls];
}

/** The second kernel's time over the first's. The caller has already checked both on this case. */
export async function timeRatio(host: Host, request: RatioRequest, context: CallContext): Promise<number> {
  const { kernels, suspect = 1, id, seed } = request;
  const testCase = parseCaseId(id);
  const jobsOf = (subject: Subject) => [
    { testCase, problem: generateProblem(subject.formula(testCase), testCase, seed), expected: [] },
  ];
  const { ratio, dispose } = await owning(async (own) => {
    const prepared: Prepared[] = [];
    for (const kernel of kernels) prepared.push(own(await prepareSubject(kernel, host, seed, jobsOf)));
    await context.allow(SECONDS_FOR_A_CASE);
    const ratios: number[] = [];
    for (const timers of comparableTimers(prepared)) ratios.push(await sampledRatio(timers, kernels[0].backend));
    return { ratio: (suspect === 1 ? Math.max : Math.min)(...ratios) };
  });
  dispose();
  return ratio;
}
