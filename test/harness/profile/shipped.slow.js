// The shipped kernels are well tuned, so they must be counted and get no advice.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { shippedKernels } from '#src/fused/shipped.js';
import { profileOf } from '../../support/profiles.js';

for (const { name } of shippedKernels()) {
  test(name, async () => {
    const { reason, counts, advice } = await profileOf(name);
    assert.not(reason, reason);
    assert.ok((counts.loads ?? counts.storageBytes) > 0);
    assert.equal(advice, []);
  });
}

test('nor does a kernel for one row get any on a square product', async () => {
  assert.equal((await profileOf('wgsl_f32_1x16_vector', [{ m: 64, n: 64, k: 64 }])).advice, []);
});

test.run();
