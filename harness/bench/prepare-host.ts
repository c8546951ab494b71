// A host kernel as an entry. It has two times: its work on the device, and the whole call.

import type { HostKernel } from '../../src/manifest/host.js';
import { judgeObservation } from '../judge/judge.js';
import type { Host, Job } from '../model/subject.js';
import { TimedEngine } from '../subjects/host/timing/timed-engine.js';
import type { Timer } from './measure.js';

export async function prepareHost(kernel: HostKernel, host: Host, seed: number, jobs: Job[]) {
  const engine = await TimedEngine.open(kernel, await host.hostRuntime?.());
  const timeCall: Timer = (repeats, inputs) => engine.timeCalls(jobs[inputs % jobs.length], repeats);
  const timeDevice: Timer = async (repeats, inputs) =>
    (await engine.timeDevice(jobs[inputs % jobs.length], repeats)) ?? 0;
  // The first call builds pipelines, and may do other work that no later call does.
  await timeCall(1, 0);
  const usesDevice = (await timeDevice(1, 0)) > 0;
  const verify = async () => {
    for (const job of jobs) {
      const { fault } = judgeObservation(job, await engine.observe(job), seed).verdict;
      if (fault) return fault.message;
    }
    return undefined;
  };
  return { time: usesDevice ? timeDevice : timeCall, timeCall, verify };
}
