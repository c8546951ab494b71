// The live page's Benchmark.

import { messageOf } from '../../../src/errors.js';
import type { Shape } from '../../../src/kernel/info.js';
import { kernelProfiles, type Profiler } from '../../bench/kernel-profiles.js';
import { benchBlocks, benchVerdict } from '../../bench/report/html.js';
import { type BenchOptions, runBench } from '../../bench/run.js';
import { Remote } from '../../isolation/channel.js';
import { uncounted } from '../../profile/profile-kernel.js';
import { entryOf, type Job } from '../job.js';
import { browserPlatform, spawnWorker } from '../platform.js';
import type { ProfileSession } from '../profile-session.js';
import { type Ending, type Progress, STOPPED } from './view.js';

const SECONDS = 0.2;

export interface BenchSettings {
  seed: number;
  shapes: Shape[];
  threads: number[];
  explain: boolean;
}

/** A kernel whose worker is lost has no counts, and the rest still get theirs. */
const profilerUntil =
  (signal: AbortSignal): Profiler =>
  async (kernel, shapes) => {
    if (signal.aborted) return uncounted(kernel, 'the run was stopped');
    const remote = new Remote<ProfileSession>(() => spawnWorker('profile', signal));
    return remote
      .call('profile', { kernel, shapes })
      .catch((error) => uncounted(kernel, messageOf(error)))
      .finally(() => remote.close());
  };

export async function runBenchmark(
  job: Job,
  { seed, shapes, threads, explain }: BenchSettings,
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
  const entries = job.kernels.map(entryOf);
  const measured = await runBench(entries, options, browserPlatform(job, signal));
  if (explain && !signal.aborted)
    measured.profiles = await kernelProfiles(entries, options, measured, profilerUntil(signal));
  const verdict = signal.aborted ? STOPPED : benchVerdict(measured);
  // A page has no exit code to say that something was not timed, so `ok` must.
  const report = { ...measured, ok: verdict.status === 'pass' };
  return { ...verdict, blocks: benchBlocks(report), download: { name: 'tilecheck-bench.json', report } };
}
