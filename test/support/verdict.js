// A kernel's verdict alone, without the time that shrinking and diagnosing a failure take.

import { checkKernel } from '#harness/check/check-kernel.js';
import { startJudge } from '#harness/node/platform.js';
import { selectKernels } from '#harness/node/select-kernels.js';

class Failed extends Error {}

/** `pass`, `warn`, `fail` or `unavailable`, and why. Code that never ran is no reason for `warn` here. */
export async function verdictOf(manifest, seed) {
  const [entry] = await selectKernels([manifest]);
  const judge = startJudge();
  const run = judge.judge.bind(judge);
  judge.judge = async (...request) => {
    const verdicts = await run(...request);
    const failed = verdicts.find(({ fault }) => fault);
    if (failed) throw new Failed(`${failed.id} ${failed.fault.kind}: ${failed.fault.message}`);
    return verdicts;
  };
  try {
    const { status, reason, warnings, failures, notChecked } = await checkKernel(judge, entry, { seed, bail: true });
    const why = [
      reason,
      ...failures.map(({ message }) => message),
      ...[...warnings, ...notChecked].map(({ name }) => name),
    ];
    const warns = warnings.some(({ name }) => name !== 'unreached-code');
    return { verdict: warns ? 'warn' : status, why: why.filter(Boolean).join('; ') };
  } catch (error) {
    if (error instanceof Failed) return { verdict: 'fail', why: error.message };
    throw error;
  } finally {
    judge.close();
  }
}
