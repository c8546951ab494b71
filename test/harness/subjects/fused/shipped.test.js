// Every shipped kernel that any driver can run, on a sample of each suite. The gate runs them all, in full.

import { shippedKernels } from 'tilecheck';
import { testKernels } from 'tilecheck/harness';
import { test } from 'uvu';

const portable = shippedKernels().filter(({ features }) => !features.includes('shader-f16'));

await testKernels(
  test,
  portable.map(({ name }) => name),
  { seed: 1, quick: true },
);

test.run();
