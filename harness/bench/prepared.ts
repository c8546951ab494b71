// An entry that is compiled and in memory.

import type { KernelInfo } from '../../src/kernel/info.js';
import type { HostKernel } from '../../src/manifest/host.js';
import { judgeObservation } from '../judge/judge.js';
import type { Host, Job, Subject, Trial } from '../model/subject.js';
import { openSubject } from '../subjects/open-subject.js';
import type { Timer } from './measure.js';
import { prepareHost } from './prepare-host.js';

export interface Prepared {
  time: Timer;
  /** A host kernel's whole call. `time` is then its work on the device, or this same timer if it has none there. */
  timeCall?: Timer;
  /** The fault in the outputs of the calls so far, if there is one. */
  verify(): Promise<string | undefined>;
  dispose(): void | Promise<void>;
}

export type Own = <T extends { dispose(): unknown }>(resource: T) => T;

/** The resources that `open` passes to `own` are freed, last first, if it throws or when its result is disposed of. */
export async function owning<T>(open: (own: Own) => Promise<T>): Promise<T & { dispose(): void }> {
  const owned: { dispose(): unknown }[] = [];
  const dispose = () => {
    for (const resource of owned) resource.dispose();
  };
  const own: Own = (resource) => {
    owned.unshift(resource);
    return resource;
  };
  try {
    return { ...(await open(own)), dispose };
  } catch (error) {
    dispose();
    throw error;
  }
}

/** Any kernel, with its own layout and epilogue. `jobsOf` gives a job for each set of inputs, or one for both. */
export function prepareSubject(
  kernel: KernelInfo,
  host: Host,
  seed: number,
  jobsOf: (subject: Subject) => Job[],
): Promise<Prepared> {
  return owning<Omit<Prepared, 'dispose'>>(async (own) => {
    const subject = own(await openSubject(kernel, host));
    const jobs = jobsOf(subject);
    if (kernel.abi === 'host') return prepareHost(kernel as HostKernel, host, seed, jobs);
    const trials: Trial[] = [];
    for (const job of jobs) trials.push(own(await subject.prepare(job)));
    return {
      time: (repeats: number, inputs: number) => trials[inputs % trials.length].time(repeats),
      async verify() {
        for (const [inputs, job] of jobs.entries()) {
          const { fault } = judgeObservation(job, await trials[inputs].run(), seed).verdict;
          if (fault) return fault.message;
        }
        return undefined;
      },
    };
  });
}
