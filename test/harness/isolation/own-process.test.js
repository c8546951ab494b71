// Kernels that run in the caller's own process, which was not started with V8's flags.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { scratchFolder } from '../../support/folders.js';
import { sample } from '../../support/repository.js';

// Node 20's baseline compiler gets this instruction wrong.
const SOURCE = `export function tile(k: i32, a: usize, b: usize, c: usize): void {
  v128.store(c, i32x4.splat(0));
  for (let p = 0; p < k; p += 4)
    v128.store(c, i32x4.relaxed_dot_i8x16_i7x16_add_s(v128.load32_splat(a + p), v128.load(b + p * 4), v128.load(c)));
}`;

test('a right relaxed dot passes with `pack`', async () => {
  const manifest = join(scratchFolder(), 'seven_bit_relaxed_dot.kernel.json');
  writeFileSync(manifest, sample('good/seven_bit_relaxed_dot.kernel.json'));
  writeFileSync(manifest.replace('.kernel.json', '.ts'), SOURCE);
  const { kernels } = await checkKernels(manifest, { pack: {}, seed: 1, cases: ['matmul/m=1,n=4,k=8'] });
  assert.equal([kernels[0].status, kernels[0].failures], ['pass', []]);
});

test.run();
