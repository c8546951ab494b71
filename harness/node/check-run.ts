// Runs the checks for `test` and `gate`: the whole run or one shard, shown as it goes.

import { digestOf } from '../../src/node/cache.js';
import type { CheckOptions, KernelEntry } from '../check/check-kernel.js';
import { type RunChecksOptions, runChecks } from '../check/run.js';
import type { KernelReport, Report, Shard } from '../model/report.js';
import { nodePlatform } from './platform.js';
import { formatKernel } from '../report/terminal.js';
import { liveOutput, terminalStyle } from '../cli/output.js';
import { print, type ReportFlags } from './publish.js';

export interface RunFlags extends ReportFlags {
  seed?: number;
  jobs?: number;
  shard?: Shard;
  browser?: boolean;
}

export function showKernel(kernel: KernelReport, { json }: ReportFlags): void {
  if (!json) print(formatKernel(kernel, terminalStyle()));
}

function settingsOf(entries: readonly KernelEntry[], options: CheckOptions): Report['settings'] {
  const { repeat = 1, quick = false, suites, cases, shapes, data } = options;
  const bytes = Object.values(data?.arrays ?? {}).map(
    ({ values }) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  );
  return {
    kernels: entries.map(({ info }) => info.name).sort(),
    repeat,
    quick,
    suite: suites?.toSorted(),
    case: cases?.toSorted(),
    shapes: shapes && digestOf(shapes.map(({ m, n, k }) => `${m}x${n}x${k}`).join()),
    data: data && digestOf(...bytes),
  };
}

/** `show` is called as each kernel ends. */
export async function checkLive(
  entries: readonly KernelEntry[],
  options: CheckOptions,
  flags: RunFlags,
  show = (kernel: KernelReport) => showKernel(kernel, flags),
): Promise<Report> {
  const { shard, jobs } = flags;
  // First, so that a run that is cut short can still be repeated.
  if (!flags.json) print(`seed ${options.seed}`);
  if (shard && shard.count > 1 && flags.seed === undefined)
    console.error('note: shards can be merged only if all were given the same --seed.');
  const live: RunChecksOptions = {
    ...options,
    jobs,
    shard,
    ...liveOutput(entries.length, show),
  };
  const report = flags.browser
    ? await (await import('../browser/node/headless.js')).runInBrowser(entries, live)
    : await runChecks(entries, live, nodePlatform);
  const idle = report.kernels.every(({ status, cases }) => status === 'pass' && cases === 0);
  const empty = shard && idle && entries.length > 0;
  const notes = empty ? [`Shard ${shard.index}/${shard.count} is empty: no case falls in it.`] : [];
  return { ...report, notes, settings: settingsOf(entries, options) };
}
