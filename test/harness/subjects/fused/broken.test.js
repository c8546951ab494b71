// Broken fused kernels fail, with the right grid, and the run goes on.

import { assertKernel, checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejection } from '../../../support/assertions.js';

const manifest = (name) => new URL(`../../../kernels/fused/${name}.kernel.json`, import.meta.url);
const check = async (name, options) =>
  (await checkKernels(manifest(name), { seed: 1, quick: true, ...options })).kernels[0];

test('wasm: a repeated row shrinks to two cells, and the second is marked', async () => {
  const { status, failures } = await check('second_row_repeats');
  const [{ kind, m, n, k, grid, diagnosis }] = failures;
  assert.equal([status, failures.length, kind, m, n, k], ['fail', 1, 'mismatch', 2, 1, 1]);
  const { found, expected, wrong } = grid.window;
  assert.equal(
    [found, wrong],
    [
      [expected[0], expected[0]],
      [false, true],
    ],
  );
  assert.match(diagnosis, 'row 1 of a tile');
  assert.match(diagnosis, 'm ≥ 2');
});

test('WGSL: a dropped step leaves 0 where one product belongs', async () => {
  const [{ kind, m, n, k, grid, diagnosis }] = (await check('last_step_dropped', { suites: ['matmul'] })).failures;
  assert.equal([kind, m, n, k, grid.window.found, grid.window.wrong], ['mismatch', 1, 1, 1, [0], [true]]);
  assert.match(diagnosis, 'The last k step is dropped.');
});

test('assertKernel throws with the grid and the replay command', async () => {
  const { message } = await rejection(
    assertKernel(manifest('second_row_repeats'), { seed: 1, cases: ['matmul/m=2,n=2,k=1'] }),
  );
  for (const part of [/found +expected/, /^ 1 +\[-?\d+\] +\[-?\d+\]/m, /replay: npx tilecheck test .* --seed 1 --case/])
    assert.match(message, part);
});

test('an abort fails its case with its message and line, and later cases run', async () => {
  const { cases, failed, failures } = await check('aborts', { cases: [1, 2, 3].map((k) => `matmul/m=1,n=1,k=${k}`) });
  assert.equal([cases, failed, failures[0].kind, failures[0].places[0].line], [3, 1, 'trap', 13]);
  assert.match(failures[0].message, 'two steps');
});

test('an endless loop fails its case and the run goes on, until the second', async () => {
  const ids = ['m=1,n=1,k=3', 'm=1,n=1,k=1', 'm=2,n=1,k=3', 'm=1,n=1,k=2'].map((shape) => `matmul/${shape}`);
  const { cases, failed, failures, notes } = await check('spins', { cases: ids, timeout: 0.3 });
  assert.equal([cases, failed, failures[0].kind, notes], [3, 2, 'timeout', ['stopped after 3 of 4 cases']]);
});

test('a load past the packed panel is found, though no value changes', async () => {
  const [{ kind, places }] = (await check('reads_past_panel', { suites: ['memory'] })).failures;
  assert.equal([kind, places[0].line], ['stray-read', 13]);
});

test.run();
