// What the suites do not reach: operands that share a buffer, very long op lists, and narrow stores at their limits.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withTightLimits } from '#harness/subjects/fused/tight-limits.js';
import { input, lowerProgram, packB, runOps } from '#src/index.js';
import { range } from '#src/integers.js';
import { openWgslBackend } from '#src/node/dawn.js';
import { roundTo } from '#src/tensor/codec.js';
import { SMALL_FLOATS } from '#src/tensor/small-float.js';
import { cutIntoPasses } from '#src/wgsl/lower/passes.js';
import { rejection, sameValues } from '../../support/assertions.js';

const backend = await openWgslBackend();
test.after(() => backend.dispose());

const kernel = 'wgsl_f32_4x4_register';
const tensor = (lengths, values, on = backend) => input(lengths).custom(values).device(on);
const valuesOf = async (view) => [...(await view.read()).values];

test('A, B, a bias and two outputs may lie in one buffer', async () => {
  const all = tensor([5, 2, 2], [1, 2, 3, 4, 5, 6, 7, 8, 10, 20, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0]);
  const [a, b, bias, first, second] = range(5).map((index) => all.select(0, index));
  const ops = [
    { op: 'matmul', a, b },
    { op: 'store', c: first },
    { op: 'col-add', x: bias.select(0, 0) },
    { op: 'store', c: second },
  ];
  await runOps(backend, { m: 2, n: 2, ops }, { kernel });
  assert.equal(await valuesOf(all), [1, 2, 3, 4, 5, 6, 7, 8, 10, 20, -1, -1, 19, 22, 43, 50, 29, 42, 53, 70]);
});

test('an input that is the output transposed is read before it is overwritten', async () => {
  const c = tensor([6, 6], range(36));
  await runOps(
    backend,
    {
      m: 6,
      n: 6,
      ops: [
        { op: 'load-tile', tile: c.transpose() },
        { op: 'store', c },
      ],
    },
    { kernel },
  );
  assert.equal(
    await valuesOf(c),
    range(36).map((index) => (index % 6) * 6 + Math.floor(index / 6)),
  );
});

test('sums that the next pass replaces are neither carried nor, if never stored, computed', () => {
  const matrix = () => ({ buffer: {} });
  const [carried, c] = [matrix(), matrix()];
  const filler = (count) => Array(count).fill({ op: 'tanh' });
  const store = { op: 'store', c };
  const ends = (ops) =>
    cutIntoPasses({ m: 1, n: 1, ops }, backend.limits, () => carried).map(({ ops }) => [ops[0], ops.at(-1)]);
  const [tanh, clear] = [{ op: 'tanh' }, { op: 'clear' }];
  assert.equal(ends([...filler(31), store, clear, store]), [
    [tanh, store],
    [clear, store],
  ]);
  assert.equal(ends([...filler(32), clear, store]), [[clear, store]]);
  const [[, saved], [loaded]] = ends([...filler(32), tanh, store]);
  assert.ok(saved.c === carried && loaded.tile === carried);
});

test('seventy operands fit eight bindings, and a plan sees their later contents', async () => {
  const xs = range(70).map((index) => tensor([3], [index, 1, -index]));
  const c = tensor([1, 3], [0, 0, 0]);
  const before = backend.bytesInUse;
  const ops = [...xs.map((x) => ({ op: 'col-add', x })), { op: 'store', c }];
  const plan = await lowerProgram(backend, { m: 1, n: 3, ops }, { kernel });
  await plan.run();
  assert.equal(await valuesOf(c), [2415, 70, -2415]);
  backend.write(xs[20].buffer, 4, new Uint8Array(Float32Array.of(1001).buffer));
  await plan.run();
  assert.equal(await valuesOf(c), [2415, 1070, -2415]);
  plan.dispose();
  assert.is(backend.bytesInUse, before);
});

test('a stride that puts every element past a binding is split down to single cells', async () => {
  const tight = withTightLimits(backend);
  const spread = (lengths, strides, values) => input(lengths).strides(strides).custom(values).device(tight);
  const a = spread([2, 2], [700, 300], [1, 2, 3, 4]);
  const c = spread([2, 2], [300, 700], [0, 0, 0, 0]);
  const b = await packB(tight, spread([2, 2], [300, 700], [5, 6, 7, 8]), { kernel });
  await runOps(tight, {
    m: 2,
    n: 2,
    ops: [
      { op: 'matmul', a, b },
      { op: 'store', c },
    ],
  });
  assert.equal(await valuesOf(c), [19, 22, 43, 50]);
});

for (const [type, greatestBits] of [
  ['f16', 0x7bff],
  ['bf16', 0x7f7f],
]) {
  test(`a store to ${type} rounds every midpoint, and the f32 on each side of it, to nearest even`, async () => {
    const table = SMALL_FLOATS[type].values();
    // WGSL may flush an f32 subnormal, which is what a bf16 subnormal starts as.
    const leastBits = type === 'f16' ? 0 : 0x80;
    const values = range(greatestBits + 1 - leastBits).flatMap((index) => {
      const bits = leastBits + index;
      const step = bits < greatestBits ? table[bits + 1] - table[bits] : table[bits] - table[bits - 1];
      const [middle] = new Uint32Array(Float32Array.of(table[bits] + step / 2).buffer);
      const near = new Float32Array(Uint32Array.of(middle - 1, middle, middle + 1).buffer);
      return [...near, -near[1]];
    });
    const c = input([1, values.length]).type(type).zeros().device(backend);
    const ops = [
      { op: 'load-tile', tile: tensor([1, values.length], values) },
      { op: 'store', c },
    ];
    await runOps(backend, { m: 1, n: values.length, ops }, { kernel: 'wgsl_f32_4x256_register' });
    sameValues(
      await valuesOf(c),
      values.map((value) => roundTo(type, value)),
      type,
      { signedZero: true },
    );
  });
}

test('a binding too small for the steps of one block is refused, and no block is cut apart', async () => {
  const tight = withTightLimits(backend);
  const [a, c] = [input([1, 513]).fill(1).device(tight).slice(1, 1, 513), input([1, 1]).zeros().device(tight)];
  const b = input([512, 1]).type('q4_k').columnMajor().fill(1).device(tight);
  const ops = [
    { op: 'matmul', a, b },
    { op: 'store', c },
  ];
  const error = await rejection(() => lowerProgram(tight, { m: 1, n: 1, ops }));
  assert.match(error.message, /binding of 1024 bytes is too small/);
});

test.run();
