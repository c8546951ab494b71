// The platform on which the checks and the benchmark run in a browser.

import type { BackendKind } from '../../src/backend.js';
import type { Comparison, Outcome } from '../bench/comparison.js';
import { IsolatedBench } from '../bench/isolated-bench.js';
import type { BenchPlatform } from '../bench/run.js';
import type { BenchSession } from '../bench/session.js';
import { checkKernel } from '../check/check-kernel.js';
import { type Worker as IsolatedWorker, Remote } from '../isolation/channel.js';
import { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { JudgeSession } from '../isolation/session.js';
import { inTurns } from './gpu-turns.js';
import type { Job } from './job.js';
import type { WorkerName } from './worker.js';

const MOST_JOBS = 4;

export function spawnWorker(name: WorkerName, signal?: AbortSignal): IsolatedWorker {
  signal?.throwIfAborted();
  const worker = new Worker('worker.js', { type: 'module', name });
  return {
    post: (message) => worker.postMessage(message),
    listen: (handler) => worker.addEventListener('message', ({ data }) => handler(data)),
    onExit(handler) {
      const end = (why: string) => {
        worker.terminate();
        handler(why);
      };
      worker.addEventListener('error', ({ message }) => end(`the worker failed: ${message ?? 'it did not load'}`));
      signal?.addEventListener('abort', () => end('the run was stopped'));
    },
    kill: () => worker.terminate(),
  };
}

/** Once it is stopped, the comparison under way and all later ones are not timed, so a report has the earlier ones. */
class StoppableBench extends IsolatedBench {
  constructor(private readonly signal?: AbortSignal) {
    super(() => new Remote<BenchSession>(() => spawnWorker('bench', signal)));
  }

  override open(backend: BackendKind, onUnavailable: (why: string) => void) {
    return super
      .open(backend, onUnavailable)
      .catch((error) => (this.signal?.aborted ? undefined : Promise.reject(error)));
  }

  override async run(comparison: Comparison): Promise<Outcome[]> {
    const running = super.run(comparison);
    await Promise.allSettled([running]);
    const stopped = { status: 'unavailable', why: 'the run was stopped before all its shapes were timed' } as const;
    return this.signal?.aborted ? comparison.entries.map(() => stopped) : running;
  }
}

/** `signal` ends every worker, and lets no other start. */
export function browserPlatform({ version: tilecheck, kernels }: Job, signal?: AbortSignal): BenchPlatform {
  const check: typeof checkKernel = async (judge, entry, options) => {
    const report = await checkKernel(judge, entry, { ...options, inBrowser: true });
    // It may have taken the end of its worker for a crash.
    signal?.throwIfAborted();
    return report;
  };
  const hasOwnShader = kernels.some(({ info }) => info.backend === 'wgsl' && info.origin);
  const { userAgent, hardwareConcurrency, platform } = navigator;
  const engine = /(Edg|Firefox|(?:Headless)?Chrome)\/[\d.]+/.exec(userAgent)?.[0] ?? userAgent;
  return {
    startJudge: () => new IsolatedJudge(new Remote<JudgeSession>(() => spawnWorker('judge', signal))),
    startBench: () => new StoppableBench(signal),
    environment: () => ({ tilecheck, engine, processor: `${hardwareConcurrency} cores`, platform }),
    jobs: Math.min(hardwareConcurrency, MOST_JOBS),
    check: hasOwnShader ? inTurns(check) : check,
  };
}
