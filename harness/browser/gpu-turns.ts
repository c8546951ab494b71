// Keeps one shader's hang from failing another, in a browser, where all share one GPU.
//
// A loop that never ends is nearly always found in the sanitizer first. One that does so only at large sizes holds up
// the GPU, and any shader beside it would time out too. So shaders take turns, and none runs after such a timeout.

import { UnavailableError } from '../../src/errors.js';
import type { checkKernel } from '../check/check-kernel.js';
import type { KernelReport } from '../model/report.js';

type Check = typeof checkKernel;

/** The sanitizer's timeouts have the line of their loop. */
const hungOnGpu = ({ failures }: KernelReport) => failures.some(({ kind, places }) => kind === 'timeout' && !places);

export function inTurns(check: Check): Check {
  let last: Promise<unknown> = Promise.resolve();
  let culprit: string | undefined;
  const refuse = () =>
    Promise.reject(new UnavailableError(`it was not run, since ${culprit} may still be running on the GPU`));
  return (judge, entry, options) => {
    if (entry.info.backend !== 'wgsl') return check(judge, entry, options);
    const turn = last.then(async () => {
      const report = await check(judge, culprit ? { ...entry, load: refuse } : entry, options);
      if (hungOnGpu(report)) culprit = report.name;
      return report;
    });
    last = Promise.allSettled([turn]);
    return turn;
  };
}
