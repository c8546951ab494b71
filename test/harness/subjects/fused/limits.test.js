// The library's backend has more workgroup memory than the default, and the checks do not.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createBackend, loadKernel } from '#src/node/index.js';
import { kLoopTemplate } from '#src/wgsl/k-loop-template.js';
import { assertFails, writeFiles } from '../../../support/direct-kernels.js';

test('the library takes room for roomy kernels, unless the limit is named', async () => {
  for (const [limits, expected] of [
    [undefined, 32768],
    [{ maxComputeWorkgroupStorageSize: 16384 }, 16384],
  ]) {
    const backend = await createBackend('wgsl', { limits });
    assert.is(backend.limits.maxComputeWorkgroupStorageSize, expected);
    backend.dispose();
  }
});

test('a k loop that passes the default workgroup memory fails', async () => {
  const tile = { mr: 8, nr: 8, kr: 1 };
  const loop = kLoopTemplate(tile).replace(/fn k_loop.*\{/, '$& if (all(place == vec2(0u))) { spare[0] = k; }');
  const files = {
    'k.wgsl': `var<workgroup> spare: array<u32, 5000>;\n${loop}`,
    'k.kernel.json': { abi: 'fused', source: 'k.wgsl', tile },
  };
  await assertFails(await loadKernel(writeFiles(files)), 'limit', { quick: true });
});

test.run();
