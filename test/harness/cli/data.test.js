// `--data`: sums that overflow, expected results, and large outputs.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bandsOf } from '#harness/reference/bands.js';
import { expect } from '#harness/reference/expect.js';
import { range } from '#src/integers.js';
import { tilecheck } from '../../support/cli.js';
import { dataFolder, filled, oneCell } from '../../support/data.js';

const FORTY_TWO = '(f32.const 42)';

test('a run in which every sum overflows is no pass', async () => {
  const data = ['--data', dataFolder({ a: filled([1, 1], 1e30), b: filled([1, 1], 1e30) })];
  const huge = [1e30, 1e31];
  const runs = [
    [oneCell(FORTY_TWO), ...data],
    ['wasm_f32_4x4', ...data],
    [oneCell(FORTY_TWO, { contract: { range: { a: huge, b: huge } } }), '--case', 'matmul/m=1,n=1,k=1'],
  ];
  for (const args of runs) {
    const { code, stdout, stderr } = await tilecheck(['test', ...args]);
    assert.is(code, 3, stdout + stderr);
    assert.match(stdout, 'no cell could be judged');
  }
});

test('the cells that do not overflow are judged, and the others counted', async () => {
  const a = { type: 'f32', lengths: [2, 1], values: Float32Array.of(1e30, 1) };
  const data = dataFolder({ a, b: filled([1, 1], 1e30) });
  const { code, stdout } = await tilecheck(['test', 'wasm_f32_4x4', '--data', data]);
  assert.is(code, 0);
  assert.match(stdout, '1 of 2 sums overflow');
});

test('an expected result in the file is refused, by its name or by its shape', async () => {
  for (const [name, m] of Object.entries({ c: 1, expected: 1, 'c.expected': 2, z: 2 })) {
    const data = dataFolder({ a: filled([m, 4], 1), b: filled([4, 3], 1), [name]: filled([m, 3], 7) });
    const { code, stderr } = await tilecheck(['test', 'wasm_f32_4x4', '--data', data]);
    assert.is(code, 2, name);
    assert.match(stderr, `${name} is no input of this kernel, and looks like an expected result`);
  }
});

test('a large output has the same reference in bands as whole', () => {
  const f32 = { type: 'f32' };
  const steps = [
    { op: 'matmul', a: 'a', b: 'b' },
    { op: 'store', c: 'c' },
  ];
  const formula = { backend: 'wasm', acc: 'f32', steps, operands: { a: f32, b: f32, c: f32 } };
  const numbers = (count) => Float64Array.from(range(count), (index) => Math.fround(Math.sin(index)));
  for (const [batch, m, n] of [
    [2, 300, 500],
    [1, 2, 140000],
  ]) {
    const values = { a: numbers(batch * m * 2), b: numbers(batch * 2 * n) };
    const problem = { batch, m, n, k: 2, formula, values, blocks: {} };
    const [whole] = expect(problem);
    const bands = bandsOf(problem, 'c');
    const differs = (_, cell) => {
      const band = bands(cell);
      return ['value', 'low', 'high'].some((key) => band[key][cell - band.first] !== whole[key][cell]);
    };
    assert.is(whole.value.findIndex(differs), -1);
  }
});

test('a wrong kernel fails on an output that is judged in bands', async () => {
  const a = { type: 'f32', lengths: [1100, 1], values: Float32Array.from(range(1100)) };
  const data = dataFolder({ a, b: filled([1, 1000], 3) });
  const broken = 'test/kernels/fused/second_row_repeats.kernel.json';
  const { stdout } = await tilecheck(['test', broken, 'wasm_f32_4x4', '--data', data, '--jobs', '1', '--json']);
  assert.equal(
    JSON.parse(stdout).kernels.map(({ status }) => status),
    ['fail', 'pass'],
  );
});

test.run();
