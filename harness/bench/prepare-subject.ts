// Any kernel that the judge can run, ready to be timed: in practice a direct one, with its own layout and epilogue.

import { jobFor, judgeObservation } from '../judge/judge.js';
import type { Subject, Trial } from '../model/subject.js';
import type { Contender, Entry } from './comparison.js';
import { INPUT_SETS } from './measure.js';
import { benchCase } from './workload.js';

/** It takes over the subject. */
export async function openThroughSubject(subject: Subject, entry: Entry, seed: number): Promise<Contender> {
  const trials: Trial[] = [];
  const dispose = () => {
    for (const owned of [...trials, subject]) owned.dispose();
  };
  try {
    const jobs = INPUT_SETS.map((inputs) => jobFor(subject, benchCase(entry), { seed: seed + inputs }));
    for (const job of jobs) trials.push(await subject.prepare(job));
    return {
      time: (repeats, inputs) => trials[inputs].time(repeats),
      async verify() {
        for (const inputs of INPUT_SETS) {
          const { fault } = judgeObservation(jobs[inputs], await trials[inputs].run(), seed).verdict;
          if (fault) return fault.message;
        }
        return undefined;
      },
      dispose,
    };
  } catch (error) {
    dispose();
    throw error;
  }
}
