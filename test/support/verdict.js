// A kernel's verdict alone, without the time that shrinking and diagnosing a failure take.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernel } from '#harness/check/check-kernel.js';
import { startJudge } from '#harness/node/platform.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { KERNELS } from './direct-kernels.js';
import { shareOf } from './share.js';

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

/** Holds each kernel of a folder of samples to the verdict in its expected.json. */
export function testSamples(folder) {
  const expected = JSON.parse(readFileSync(join(KERNELS, folder, 'expected.json'), 'utf8'));
  for (const [name, verdict] of shareOf(Object.entries(expected))) {
    test(`${name}: ${verdict}`, async () => {
      const found = await verdictOf(join(KERNELS, folder, `${name}.kernel.json`), 1);
      assert.is(found.verdict, verdict, found.why);
    });
  }
  test.run();
}
