// Times a kernel that has passed its checks against its old version, and adds the outcome to its report.

import { UnavailableError, UsageError } from '../../../src/errors.js';
import type { KernelInfo, Shape } from '../../../src/kernel/info.js';
import { startBench } from '../../bench/node/start-bench.js';
import { type CheckOptions, loadedEntry } from '../../check/check-kernel.js';
import { checkOne } from '../../check/run.js';
import { blamesKernel } from '../../isolation/channel.js';
import { parseCaseId } from '../../model/case.js';
import type { Failure, KernelReport, Timing } from '../../model/report.js';
import type { Fault } from '../../model/verdict.js';
import { nodePlatform } from '../../node/platform.js';
import { measureSlowdown } from '../slowdown.js';
import { timingCases } from '../timing-cases.js';

export interface SpeedOptions extends Pick<CheckOptions, 'seed' | 'timeout'> {
  /** The loss to accept, in percent. */
  threshold: number;
  shapes?: readonly Shape[];
  /** The command that repeats this comparison. */
  replay: string;
}

export interface SpeedResult extends Pick<KernelReport, 'notes' | 'failures'> {
  timings: Timing[];
}

const percent = (ratio: number) => `${ratio < 1 ? '-' : '+'}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;

const describeTiming = ({ m, n, k, ratio, least, greatest }: Timing) =>
  `${percent(ratio)} time at ${m}×${n}×${k} against the base (${percent(least)} to ${percent(greatest)})`;

const notTimed = (why: string): SpeedResult => ({ notes: [`not timed, since ${why}`], failures: [], timings: [] });

const check = (kernel: KernelInfo, options: CheckOptions) => checkOne(loadedEntry(kernel), options, nodePlatform);

async function timingsOf(old: KernelInfo, now: KernelInfo, ids: string[], options: SpeedOptions): Promise<Timing[]> {
  const bench = startBench();
  const ratiosOf = async (isSwapped: boolean) => {
    const ratios: number[] = [];
    for (const id of ids) {
      const kernels = isSwapped ? ([now, old] as const) : ([old, now] as const);
      const ratio = await bench.ratio({ kernels, suspect: isSwapped ? 0 : 1, id, seed: options.seed });
      ratios.push(isSwapped ? 1 / ratio : ratio);
    }
    return ratios;
  };
  // Closing the worker after each run gives the next run a new process.
  const measure = (run: number) => ratiosOf(run % 2 === 1).finally(() => bench.close());
  const intervals = await measureSlowdown(measure, 1 + options.threshold / 100);
  return ids.map(parseCaseId).map(({ m, n, k }, index) => ({ m, n, k, ...intervals[index] }));
}

/** A wrong kernel is never timed: an old one that skipped work would make its own repair look slow. */
export async function compareSpeed(
  old: KernelInfo,
  now: KernelInfo,
  adapter: KernelReport['adapter'],
  options: SpeedOptions,
): Promise<SpeedResult> {
  const { seed, timeout, threshold, replay } = options;
  if (old.backend !== now.backend) return notTimed(`it was a ${old.backend} kernel at the base`);
  const cases = timingCases(old, now, adapter, options.shapes);
  if (cases.length === 0) return notTimed('it takes no shape that it took at the base');
  const { failures } = await check(now, { seed, timeout, cases });
  if (failures.length > 0) return { notes: [], failures, timings: [] };
  const flawOfOld = async (only: Partial<CheckOptions>) => {
    try {
      const { status, reason, failures } = await check(old, { seed, timeout, ...only });
      return status === 'pass' ? undefined : (reason ?? `it fails with ${failures[0].kind}`);
    } catch (error) {
      if (error instanceof UsageError) return error.message;
      throw error;
    }
  };
  const flaw = await flawOfOld({ cases });
  if (flaw) return notTimed(`at the base ${flaw}`);

  const failure = (id: string, fault: Fault, diagnosis = ''): Failure => {
    const { m, n, k } = parseCaseId(id);
    return { case: id, ...fault, m, n, k, count: 1, diagnosis, seed, replay };
  };
  let timings: Timing[];
  try {
    timings = await timingsOf(old, now, cases, options);
  } catch (error) {
    if (error instanceof UnavailableError) return notTimed(error.message);
    if (!blamesKernel(error)) throw error;
    const message = `it or its base broke down when called repeatedly for timing: ${error.message}`;
    return { notes: [], failures: [failure(cases[0], { kind: error.kind, message })], timings: [] };
  }
  const limit = 1 + threshold / 100;
  const notes = timings.map((timing) => {
    const open = timing.least <= limit && timing.greatest > limit && timings.every(({ least }) => least <= limit);
    return describeTiming(timing) + (open ? `; the noise leaves a loss past ${threshold}% open` : '');
  });
  const worst = timings.reduce((one, other) => (other.least > one.least ? other : one));
  if (worst.least <= limit) return { notes, failures: [], timings };
  const hiddenFlaw = await flawOfOld({ quick: true });
  if (hiddenFlaw)
    return { notes: [...notes, `the loss is accepted, since at the base ${hiddenFlaw}`], failures: [], timings };
  const diagnosis = `Its results are right, but the loss passes the threshold of ${threshold}% beyond the measured noise. If that is intended, raise --threshold for this change.`;
  const slower = failure(cases[timings.indexOf(worst)], { kind: 'slower', message: describeTiming(worst) }, diagnosis);
  return { notes, failures: [slower], timings };
}
