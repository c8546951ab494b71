// The shapes that a plan searches keep within what the kernel's scratch allows.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseCaseId } from '#harness/model/case.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { variant, withJudge } from '../../../support/direct-kernels.js';

for (const [name, scratch, limit] of [
  ['formats/split_k_two_pass', 'parts', 2 ** 27],
  ['depth/kahan', 'work', 2 ** 30],
]) {
  test(`${name} is planned no large shape whose scratch passes ${limit} bytes`, async () => {
    const kernel = await loadKernel(variant(name, { keys: { scratch: { [scratch]: '2048 * m * n' } } }));
    const { ids } = await withJudge(kernel, (judge) => judge.plan({ seed: 1, quick: false, suites: ['large'] }));
    const bytes = ids.map(parseCaseId).map(({ m, n }) => 2048 * m * n);
    assert.ok(Math.max(...bytes) <= limit && Math.max(...bytes) > limit / 64);
  });
}

test.run();
