// Checks a list of kernels and makes the report.

import { UsageError } from '../../src/errors.js';
import { range } from '../../src/integers.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import { share } from '../isolation/share.js';
import { labelAmong } from '../model/labels.js';
import { concluded } from '../model/outcome.js';
import type { Environment, KernelReport, Report } from '../model/report.js';
import { checkSelectionRan, checkSuiteNames, isLeftOut } from './accounting.js';
import { type CheckOptions, checkKernel, type KernelEntry } from './check-kernel.js';
import { casesIn } from './shard.js';

export interface Platform {
  startJudge(): IsolatedJudge;
  environment(): Environment;
  /** Kernels to check at once. */
  jobs: number;
  /** In place of `checkKernel`, for a platform with rules of its own. */
  check?: typeof checkKernel;
}

export interface RunChecksOptions extends Omit<CheckOptions, 'select'> {
  jobs?: number;
  /** Called as each kernel ends. */
  onKernel?(report: KernelReport): void;
}

export const freshSeed = (): number => crypto.getRandomValues(new Uint32Array(1))[0] >>> 1;

function checkExplore({ explore, cases, data }: CheckOptions): void {
  if (explore === undefined) return;
  if (!(Number.isFinite(explore) && explore > 0))
    throw new UsageError(`explore must be a number of seconds above 0, not ${explore}.`);
  if (cases || data)
    throw new UsageError('explore goes on after the suites, so it cannot go with given cases or data.');
}

export async function runChecks(
  entries: readonly KernelEntry[],
  options: RunChecksOptions,
  platform: Platform,
): Promise<Report> {
  const { seed, repeat = 1, shard } = options;
  checkSuiteNames(options);
  checkExplore(options);
  if (!Number.isSafeInteger(seed + (repeat - 1)))
    throw new UsageError(`${repeat} seeds from ${seed} go past the greatest seed, ${Number.MAX_SAFE_INTEGER}.`);
  const names = entries.map(({ info }) => info.name);
  const planned = new Set<string>();
  const select = (kernel: KernelInfo, ids: string[]) => {
    if (options.suites || options.cases || options.data) for (const id of ids) planned.add(id);
    return shard ? casesIn(shard, kernel, ids) : ids;
  };
  const results: KernelReport[] = [];
  let stopped = false;
  const judges = range(Math.min(options.jobs ?? platform.jobs, entries.length)).map(() => platform.startJudge());
  const workers = share(judges, entries, async (judge, entry, index) => {
    const result = await (platform.check ?? checkKernel)(judge, entry, { ...options, select });
    // Another kernel's error has ended this worker, which says nothing of this kernel.
    if (stopped) return;
    results[index] = Object.assign(result, { label: labelAmong(names, result.name, result.manifest) });
    if (!isLeftOut(result, options)) options.onKernel?.(result);
  });
  try {
    await Promise.all(workers);
  } finally {
    stopped = true;
    for (const judge of judges) judge.close();
  }
  checkSelectionRan(results, planned, options);
  const kernels = results.filter((result) => !isLeftOut(result, options));
  const adapter = kernels.find((kernel) => kernel.adapter)?.adapter;
  return concluded({ schema: 1, seed, environment: { ...platform.environment(), adapter }, kernels, shard });
}

export const checkOne = async (entry: KernelEntry, options: CheckOptions, platform: Platform): Promise<KernelReport> =>
  (await runChecks([entry], options, platform)).kernels[0];
