// The benchmark on real kernels. Nothing here depends on how fast they are.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startBench } from '#harness/bench/node/start-bench.js';
import { entryOf, microComparison, productComparisons } from '#harness/bench/plan.js';
import { Workload } from '#harness/bench/workload.js';
import { expect } from '#harness/reference/expect.js';
import { loadShipped, shippedKernels } from '#src/fused/shipped.js';
import { loadKernel } from '#src/node/index.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

const bench = (...args) =>
  tilecheck(['bench', '--time', '0.01', ...args], { env: { TILECHECK_PEERS: scratchFolder() } });

async function outcomesOf(entries) {
  const isolated = startBench();
  return isolated.run({ entries, seed: 1, seconds: 0.01, timeout: 1 }).finally(() => isolated.close());
}

test('a product is timed, verified and held to the peak', async () => {
  const { code, stdout } = await bench('auto', 'wasm_f32_4x8', '--backend', 'wasm', '--shape', '33x47x65', '--json');
  assert.is(code, 0);
  const { results } = JSON.parse(stdout);
  assert.equal(
    results.map(({ kernel, m, verified }) => [kernel, m, verified]),
    [
      ['auto', 33, true],
      ['wasm_f32_4x8', 33, true],
    ],
  );
  for (const { gflops, peakFraction } of results) assert.ok(gflops > 0 && peakFraction > 0);
});

test('a kernel that is wrong only on other shapes still gets no time', async () => {
  const { code, stdout } = await bench(
    'test/kernels/faulty/third_lane_repeats.kernel.json',
    '--shape',
    '2x4x8',
    '--json',
  );
  assert.is(code, 1);
  const [{ gflops, verified, problem }] = JSON.parse(stdout).results;
  assert.equal([gflops, verified], [null, false]);
  assert.match(problem, 'mismatch');
});

test('bad usage exits with 2, and missing peers with 3', async () => {
  assert.is((await bench('auto', '--type', 'f33')).code, 2);
  assert.is((await bench('auto', '--shape', '0x1x1')).code, 2);
  const { code, stderr } = await bench('auto', '--peers');
  assert.is(code, 3);
  assert.match(stderr, 'tilecheck peers');
});

test('a wrong or hanging entry fails alone, and every part of a right one is timed', async () => {
  const [wrong, hanging] = await Promise.all(
    ['third_lane_repeats', 'k_zero_spins'].map((name) => loadKernel(`test/kernels/faulty/${name}.kernel.json`)),
  );
  const parts = microComparison(await loadShipped('wasm_f32_4x8'), false);
  const faulty = [entryOf(wrong, { m: 2, n: 3, k: 8 }), entryOf(hanging, { m: 2, n: 4, k: 0 })];
  const [first, second, ...rest] = await outcomesOf([...faulty, ...parts]);
  assert.match(first.why, 'wrong result');
  assert.match(second.why, 'no result after');
  assert.equal(
    rest.map(({ status }) => status),
    Array(7).fill('timed'),
  );
});

test("the result for one set of inputs is wrong for the other, even after a right kernel's", async () => {
  const workload = new Workload(entryOf(await loadShipped('wasm_i8_4x8'), { m: 3, n: 4, k: 5 }), 1);
  const right = workload.problems.map((problem) => expect(problem)[0].value);
  assert.is(await workload.check(async (inputs) => right[inputs]), undefined);
  assert.match(await workload.check(async () => right[0]), 'cells wrong');
});

test('--bias-clamp times and verifies a product that has them', async () => {
  const { code, stdout } = await bench('auto', '--backend', 'wasm', '--shape', '9x20x33', '--bias-clamp', '--json');
  assert.is(code, 0);
  assert.ok(JSON.parse(stdout).results[0].verified);
  assert.is((await bench('auto', '--bias-clamp', '--peers')).code, 2);

  const selection = {
    kernels: [],
    autos: ['auto'],
    autoTypes: ['f32'],
    shapes: [{ m: 9, n: 20, k: 33 }],
    threads: [1],
  };
  const [plain, clamped] = [false, true].map(
    (biasClamp) => new Workload(productComparisons({ ...selection, biasClamp }, 'wasm', false)[0][0], 1),
  );
  assert.match(await clamped.check(async (inputs) => expect(plain.problems[inputs])[0].value), 'cells wrong');
});

test('--bias-clamp times products whose rows and columns repeat', async () => {
  const shapes = ['--shape', '740x730x12', '--shape', '1x3000x256'];
  const { stdout } = await bench('auto', '--backend', 'wasm', '--type', 'f32,i8', '--bias-clamp', ...shapes, '--json');
  const rows = JSON.parse(stdout).results.map(({ type, n, verified }) => `${type} ${n} ${verified}`);
  assert.equal(rows.sort(), ['f32 3000 true', 'f32 730 true', 'i8 3000 true', 'i8 730 true']);
});

test('operands that repeat their drawn lanes are checked in every cell', async () => {
  const [m, n, k] = [740, 730, 12];
  const workload = new Workload(entryOf(await loadShipped('wasm_f32_4x8'), { m, n, k }), 1);
  const { rows, columns } = workload;
  assert.ok(2 * rows.drawn < m && 2 * columns.drawn < n);
  const { a: inputs, b } = workload.wholeOperands();
  const right = inputs.map((a) => {
    const c = new Float64Array(m * n);
    for (let i = 0; i < m; i++)
      for (let p = 0; p < k; p++) for (let j = 0; j < n; j++) c[i * n + j] += a[i * k + p] * b[p * n + j];
    return c;
  });
  const faultAfter = (change) => workload.check(async (set) => change(right[set]));
  assert.is(await faultAfter((c) => c), undefined);
  for (const cell of [0, columns.drawn, rows.drawn * n, m * n - 1])
    assert.match(await faultAfter((c) => c.with(cell, 0.5)), /^1 of/);
  const earlier = [
    (cell) => (cell % n < columns.drawn ? cell : cell - columns.drawn),
    (cell) => cell % (rows.drawn * n),
  ];
  for (const source of earlier)
    assert.match(await faultAfter((c) => c.map((_, cell) => c[source(cell)])), 'cells wrong in rows');
});

test('block weights are repeated too', async () => {
  const kernel = shippedKernels().find(({ backend, types }) => backend === 'wasm' && types.b === 'q4_0');
  const [outcome] = await outcomesOf([entryOf(await loadShipped(kernel.name), { m: 1, n: 601, k: 928 })]);
  assert.is(outcome.status, 'timed', outcome.why);
});

test.run();
