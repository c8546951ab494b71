// Any kernel that the judge can run, ready to be timed with its own layout and epilogue.

import type { KernelInfo } from '../../src/kernel/info.js';
import { judgeObservation } from '../judge/judge.js';
import type { Host, Job, Subject, Trial } from '../model/subject.js';
import { openSubject } from '../subjects/open-subject.js';
import { owning, type Prepared } from './prepared.js';

/** `jobsOf` gives a job for each set of inputs, or one job that serves as both. */
export function prepareSubject(
  kernel: KernelInfo,
  host: Host,
  seed: number,
  jobsOf: (subject: Subject) => Job[],
): Promise<Prepared> {
  return owning(async (own) => {
    const subject = own(await openSubject(kernel, host));
    const jobs = jobsOf(subject);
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
