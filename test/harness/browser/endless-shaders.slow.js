// A shader that never ends must not reach a browser's GPU, where nothing could stop it.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { variant } from '../../support/direct-kernels.js';
import { endlessShader, shader, writeKernels } from './tiny-kernels.js';

test('direct, fused and host shaders fail at their loops, and the right one after them passes', async () => {
  const strays = shader('for (var q = size.z; q >= 0u; q--) { C[q] = 0.0; }');
  const folder = writeKernels({ endless: endlessShader(), strays, then_right: shader() });
  const fused = variant('fused/last_step_dropped', { edit: ['last_step_dropped.wgsl', 'k; p++', 'k; p += 0u'] });
  const host = variant('host/engine', {
    edit: [
      'shaders.js',
      'p < d.k; p++) { sum += A[id.x / d.n * d.k + p]',
      'p < d.k; p += 0u) { sum += A[id.x / d.n * d.k + p]',
    ],
  });
  const cases = ['matmul/m=1,n=1,k=3,data=exact', 'matmul/m=2,n=2,k=4,data=exact'].flatMap((id) => ['--case', id]);
  const flags = ['--browser', '--json', '--timeout', '2', ...cases];
  const { stdout, stderr } = await tilecheck(['test', fused, host, folder, ...flags]);
  assert.ok(stdout, stderr);
  const { kernels } = JSON.parse(stdout);
  assert.equal(
    kernels.map(({ status, failures }) => failures[0]?.kind ?? status),
    ['timeout', 'timeout', 'timeout', 'stray-write', 'pass'],
  );
  for (const { failures } of kernels.slice(0, 3)) assert.match(failures[0].places[0].frame, /> +\d+ \| +for \(/);
  assert.is(kernels[2].failures[0].places[0].line, 8);
});

test.run();
