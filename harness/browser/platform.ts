// The platform on which the checks and the benchmark run in a browser.

import { IsolatedBench } from '../bench/isolated-bench.js';
import type { BenchPlatform } from '../bench/run.js';
import type { BenchSession } from '../bench/session.js';
import { type Worker as IsolatedWorker, Remote } from '../isolation/channel.js';
import { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { JudgeSession } from '../isolation/session.js';

const MOST_JOBS = 4;

function spawnWorker(name: 'judge' | 'bench'): IsolatedWorker {
  const worker = new Worker('worker.js', { type: 'module', name });
  return {
    post: (message) => worker.postMessage(message),
    listen: (handler) => worker.addEventListener('message', ({ data }) => handler(data)),
    onExit: (handler) =>
      worker.addEventListener('error', ({ message }) => handler(`the worker failed: ${message ?? 'it did not load'}`)),
    kill: () => worker.terminate(),
  };
}

export function browserPlatform(tilecheck: string): BenchPlatform {
  const { userAgent, hardwareConcurrency, platform } = navigator;
  const engine = /(Edg|Firefox|(?:Headless)?Chrome)\/[\d.]+/.exec(userAgent)?.[0] ?? userAgent;
  return {
    startJudge: () => new IsolatedJudge(new Remote<JudgeSession>(() => spawnWorker('judge'))),
    startBench: () => new IsolatedBench(() => new Remote<BenchSession>(() => spawnWorker('bench'))),
    environment: () => ({ tilecheck, engine, processor: `${hardwareConcurrency} cores`, platform }),
    jobs: Math.min(hardwareConcurrency, MOST_JOBS),
  };
}
