// Lines and counts for wasm kernels of other origins.

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT } from '../../support/cli.js';
import { KERNELS } from '../../support/direct-kernels.js';
import { folderWith, gemmManifest } from '../../support/kernels.js';
import { assertCounts, lineAt, profileOf } from '../../support/profiles.js';

test("C's lines come from DWARF", async () => {
  const source = `__attribute__((export_name("gemm")))
    void gemm(int m, int n, int k, const float* a, const float* b, float* c) {
      for (int i = 0; i < m; i++) for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int p = 0; p < k; p++)
          sum += a[i * k + p] * b[p * n + j];
        c[i * n + j] = sum;
      }
    }`;
  const cwd = folderWith({ 'gemm.c': source, 'gemm.kernel.json': gemmManifest('gemm.wasm') });
  // Linked apart, so that clang runs no wasm-opt that it may find.
  execFileSync('clang', ['--target=wasm32', '-O2', '-g', '-c', 'gemm.c'], { cwd });
  execFileSync('clang', ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', '-o', 'gemm.wasm', 'gemm.o'], { cwd });
  const profile = await profileOf(cwd);
  assertCounts(profile, { loads: 2, stores: 0 });
  const [{ place }] = profile.advice;
  assert.equal([place.file.endsWith('gemm.c'), place.line], [true, 6]);
});

test("a fused k loop has the user's line", async () => {
  const profile = await profileOf(join(ROOT, 'examples/fused/two_steps.kernel.json'));
  assertCounts(profile, { loads: 6 / 16, multiplyAddsPerTurn: 16 });
  assert.match(lineAt(profile.loop.place), 'p < k');
});

test('a pass that packs is left out of the k loop', async () => {
  const profile = await profileOf(join(KERNELS, 'passes/wasm_pack.kernel.json'));
  assertCounts(profile, { loads: 2 / 4, stores: 0 });
  assert.match(profile.loop.place.file, 'multiply_panels.ts');
});

test.run();
