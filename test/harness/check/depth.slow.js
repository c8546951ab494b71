// Kernels whose faults lie on paths that only some sizes, data or drivers take, and right ones that look like them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KERNELS } from '../../support/direct-kernels.js';
import { verdictOf } from '../../support/verdict.js';

const expected = JSON.parse(readFileSync(join(KERNELS, 'depth/expected.json'), 'utf8'));

for (const [name, verdict] of Object.entries(expected)) {
  test(`${name}: ${verdict}`, async () => {
    const found = await verdictOf(join(KERNELS, 'depth', `${name}.kernel.json`), 1);
    assert.is(found.verdict, verdict, found.why);
  });
}

test.run();
