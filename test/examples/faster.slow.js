// The paths from a naive kernel to a fast one.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertKernel } from '#harness/node/index.js';

test('every step passes', async () => {
  const { kernels } = await assertKernel('examples/faster', { seed: 1, quick: true, suites: ['matmul'] });
  assert.is(kernels.length, 8);
});

test.run();
