// The page's side of `test --browser`: it runs the job at once and sends each event back.

import { type RunChecksOptions, runChecks } from '../check/run.js';
import { plainError } from '../isolation/channel.js';
import { entryOf, type Job, type PageEvent } from './job.js';
import { browserPlatform } from './platform.js';

const PROGRESS_MS = 250;

export async function runHeadless(job: Job, options: NonNullable<Job['run']>): Promise<void> {
  let sent: Promise<unknown> = Promise.resolve();
  const send = (event: PageEvent) => {
    sent = sent.then(() => fetch('events', { method: 'POST', body: JSON.stringify(event) }));
  };
  let reportedAt = 0;
  const onKernel: RunChecksOptions['onKernel'] = (kernel) => send({ type: 'kernel', kernel });
  const onProgress: RunChecksOptions['onProgress'] = ({ name }, ...counts) => {
    if (performance.now() - reportedAt < PROGRESS_MS) return;
    reportedAt = performance.now();
    send({ type: 'progress', name, counts });
  };
  const live = { ...options, onKernel, onProgress };
  try {
    const report = await runChecks(job.kernels.map(entryOf), live, browserPlatform(job));
    send({ type: 'report', report });
  } catch (error) {
    send({ type: 'error', error: plainError(error) });
  }
}
