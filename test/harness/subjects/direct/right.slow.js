import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertPasses, KERNELS } from '../../../support/direct-kernels.js';

for (const file of readdirSync(join(KERNELS, 'forms')).filter((name) => name.endsWith('.json'))) {
  const quick = !file.startsWith('requantized');
  test(`${file} passes`, async () => assertPasses(await loadKernel(join(KERNELS, 'forms', file)), { quick }));
}

test.run();
