// The live page's Test.

import { emptyReport } from '../../check/check-kernel.js';
import { type RunChecksOptions, runChecks } from '../../check/run.js';
import { counted } from '../../counted.js';
import { labelAmong } from '../../model/labels.js';
import { type Findings, outcomeOf } from '../../model/outcome.js';
import type { KernelReport, Report } from '../../model/report.js';
import { html } from '../../report/html/markup.js';
import { kernelBlocks, reportBlocks } from '../../report/html/report.js';
import { entryOf, type Job } from '../job.js';
import { browserPlatform } from '../platform.js';
import { type Ending, type Progress, STOPPED } from './view.js';

const FILE = 'tilecheck-test.json';

export type TestSettings = Pick<RunChecksOptions, 'seed' | 'quick'>;

/** How far a kernel has come. */
type Counts = [done: number, total: number, failed: number];

const keyOf = (name: string, manifest?: string) => manifest ?? name;

function endingOf(report: Report): Ending {
  const shown = { blocks: reportBlocks(report), download: { name: FILE, report } };
  const missed = counted(report.kernels.filter(({ status }) => status === 'unavailable').length, 'kernel');
  if (outcomeOf(report) === 1) return { status: 'fail', says: 'Did not pass.', ...shown };
  if (!report.ok) return { status: 'unavailable', says: `No verdict: ${missed} did not run.`, ...shown };
  const remarks = [
    report.kernels.some(({ status }) => status === 'unavailable') && `${missed} cannot run here.`,
    report.kernels.some(({ warnings }) => warnings.length > 0) && 'See the warnings.',
  ];
  return { status: 'pass', says: ['Passed.', ...remarks.filter(Boolean)].join(' '), ...shown };
}

function whyUnfinished([done, total, failed]: Counts = [0, 0, 0]): string {
  if (done === 0) return 'the run was stopped before its first case';
  return `the run was stopped after ${done} of ${total} cases${failed > 0 ? `, of which ${failed} failed` : ''}`;
}

export async function runTest(
  job: Job,
  settings: TestSettings,
  progress: Progress,
  signal: AbortSignal,
): Promise<Ending> {
  const platform = browserPlatform(job, signal);
  const keys = job.kernels.map(({ info }) => keyOf(info.name, info.origin?.manifest));
  const finished = new Map<string, KernelReport>();
  const started = new Map<string, Counts>();
  const findings = (kernels: KernelReport[]): Findings => ({
    schema: 1,
    seed: settings.seed,
    environment: platform.environment(),
    kernels,
  });
  const tally = () =>
    html`<p>${finished.size} of ${counted(keys.length, 'kernel')} finished, with seed ${settings.seed}.</p>`;
  const shareOf = (key: string) => {
    const [done, total] = started.get(key) ?? [0, 1];
    return finished.has(key) ? 1 : done / total;
  };

  const options: RunChecksOptions = {
    ...settings,
    onProgress({ name, origin }, ...counts) {
      if (signal.aborted) return;
      const [done, total, failed] = counts;
      started.set(keyOf(name, origin?.manifest), counts);
      const share = keys.reduce((sum, key) => sum + shareOf(key), 0) / keys.length;
      progress.doing(`${done} of ${total} cases${failed > 0 ? `, ${failed} failed` : ''}: ${name}`, share);
    },
    onKernel(kernel) {
      if (signal.aborted) return;
      finished.set(keyOf(kernel.name, kernel.manifest), kernel);
      progress.results([tally(), ...kernelBlocks(findings(keys.flatMap((key) => finished.get(key) ?? [])))]);
    },
  };
  const checking = runChecks(job.kernels.map(entryOf), options, platform);
  await Promise.allSettled([checking]);
  if (!signal.aborted) return endingOf(await checking);

  const names = job.kernels.map(({ info }) => info.name);
  const kernels = job.kernels.map(({ info }, index): KernelReport => {
    const label = labelAmong(names, info.name, info.origin?.manifest);
    const reason = whyUnfinished(started.get(keys[index]));
    return finished.get(keys[index]) ?? { ...emptyReport({ info }), label, status: 'unavailable', reason };
  });
  const report: Report = { ...findings(kernels), ok: false, notes: ['The run was stopped.'] };
  return { ...STOPPED, blocks: [tally(), ...kernelBlocks(report)], download: { name: FILE, report } };
}
