// The live page's Benchmark.

import type { Shape } from '../../../src/kernel/info.js';
import { benchBlocks, benchVerdict } from '../../bench/report/html.js';
import { type BenchOptions, runBench } from '../../bench/run.js';
import { entryOf, type Job } from '../job.js';
import { browserPlatform } from '../platform.js';
import { type Ending, type Progress, STOPPED } from './view.js';

const SECONDS = 0.2;

export interface BenchSettings {
  seed: number;
  shapes: Shape[];
  threads: number[];
}

export async function runBenchmark(
  job: Job,
  { seed, shapes, threads }: BenchSettings,
  progress: Progress,
  signal: AbortSignal,
): Promise<Ending> {
  const runnable = job.kernels.filter(({ error }) => !error);
  // As on the command line, it is the first of several named kernels.
  const [first, second] = runnable.filter(({ optional }) => !optional);
  const options: BenchOptions = {
    autos: [],
    autoTypes: [],
    backends: [...new Set(runnable.map(({ info }) => info.backend))],
    shapes: shapes.length > 0 ? shapes : undefined,
    threads,
    peers: false,
    baseline: second && { kernel: first.info, withPeers: false },
    seconds: SECONDS,
    seed,
    onProgress: (doing) => progress.doing(doing),
  };
  const measured = await runBench(job.kernels.map(entryOf), options, browserPlatform(job, signal));
  const verdict = signal.aborted ? STOPPED : benchVerdict(measured);
  // A page has no exit code to say that something was not timed, so `ok` must.
  const report = { ...measured, ok: verdict.status === 'pass' };
  return { ...verdict, blocks: benchBlocks(report), download: { name: 'tilecheck-bench.json', report } };
}
