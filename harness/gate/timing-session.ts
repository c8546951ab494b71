// Times two kernels against each other, inside a worker.

import type { BackendKind } from '../../src/backend.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { measureInterleaved, summarize, type Timer } from '../bench/measure.js';
import { generateProblem } from '../cases/data/generate.js';
import type { CallContext } from '../isolation/channel.js';
import { parseCaseId } from '../model/case.js';
import type { Host, Subject, Trial } from '../model/subject.js';
import { openSubject } from '../subjects/open-subject.js';

export interface TimingRequest {
  kernels: readonly [KernelInfo, KernelInfo];
  ids: readonly string[];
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

/** Interference only ever adds time, so the ratio comes from the half of the pairs that took the least together. */
async function timeRatio(timers: readonly Timer[], backend: BackendKind): Promise<number> {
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
  const calmest = pairs.sort((left, right) => left[0] * left[1] - right[0] * right[1]).slice(0, pairs.length / 2);
  return summarize(calmest.map(([first, second]) => second / first)).median;
}

async function ratioOn(subjects: readonly Subject[], id: string, request: TimingRequest, context: CallContext) {
  const testCase = parseCaseId(id);
  const trials: Trial[] = [];
  try {
    for (const subject of subjects) {
      const problem = generateProblem(subject.formula(testCase), testCase, request.seed);
      trials.push(await subject.prepare({ testCase, problem, expected: [] }));
    }
    const timers = trials.map(
      (trial): Timer =>
        (repeats) =>
          trial.time(repeats),
    );
    await context.allow(SECONDS_FOR_A_CASE);
    return await timeRatio(timers, request.kernels[0].backend);
  } finally {
    for (const trial of trials) trial.dispose();
  }
}

export function timingSession(host: Host) {
  return {
    /** For each case, the second kernel's time over the first's. */
    async ratios(request: TimingRequest, context: CallContext): Promise<number[]> {
      const subjects: Subject[] = [];
      try {
        for (const kernel of request.kernels) subjects.push(await openSubject(kernel, host));
        const ratios: number[] = [];
        for (const id of request.ids) ratios.push(await ratioOn(subjects, id, request, context));
        return ratios;
      } finally {
        for (const subject of subjects) subject.dispose();
      }
    },
  };
}

export type TimingSession = ReturnType<typeof timingSession>;

export default timingSession;
