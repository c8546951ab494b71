// `test --browser`: runs the checks in a headless browser, and follows them from here.

import { randomUUID } from 'node:crypto';
import { UnavailableError } from '../../../src/errors.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import type { RunChecksOptions } from '../../check/run.js';
import { revive } from '../../isolation/channel.js';
import type { Report } from '../../model/report.js';
import type { PageEvent } from '../job.js';
import { findChrome, startChrome } from './chrome.js';
import { jobOf, startServer } from './server.js';

/** A page that has crashed says nothing. One that is only slow has timeouts of its own, the longest of ten minutes. */
const SILENCE_MS = 11 * 60 * 1000;

export async function runInBrowser(entries: readonly KernelEntry[], live: RunChecksOptions): Promise<Report> {
  const program = findChrome();
  const { onProgress, onKernel, ...options } = live;
  const job = { ...(await jobOf(entries)), run: options };
  let finish: (outcome: Report | Error) => void = () => {};
  const finished = new Promise<Report | Error>((resolve) => {
    finish = resolve;
  });
  const silence = setTimeout(() => finish(new UnavailableError('The browser stopped answering.')), SILENCE_MS).unref();

  function onEvent(event: PageEvent): void {
    silence.refresh();
    if (event.type === 'report') finish(event.report);
    else if (event.type === 'kernel') onKernel?.(event.kernel);
    else if (event.type === 'error') finish(revive(event.error));
    else onProgress?.(event, ...event.counts);
  }

  // Only the browser started here knows the path, so nothing else on the machine can hand in a report.
  const root = `/${randomUUID()}/`;
  const server = await startServer({ host: '127.0.0.1', port: 0, root, job: async () => job, onEvent });
  const chrome = startChrome(program, server.url);
  const early = chrome.ended.then((words) => new UnavailableError(`${program} ended before the run did. ${words}`));
  const outcome = await Promise.race([finished, early]);
  chrome.stop();
  server.close();
  await chrome.ended;
  if (outcome instanceof Error) throw outcome;
  return outcome;
}
