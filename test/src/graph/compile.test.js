import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compile, graph } from '#src/graph/index.js';
import { input } from '#src/tensor/index.js';
import { refuses, sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';
import { evaluate } from './helpers.js';

const backends = await openBackends();
const [wasm] = backends;
const x = graph.input('x', 'f32', [2, 3]);
const w = graph.input('w', 'f32', [3, 4]);

async function planOf(outputs, options) {
  const compiled = await compile(wasm, outputs, options);
  compiled.dispose();
  return compiled.plan.split('\n').filter((line) => !line.endsWith('= input'));
}

test('the steps after a product fold into its op list, unless told not to', async () => {
  const layer = x
    .matmul(w)
    .add(graph.input('bias', 'f32', [4]))
    .max(0)
    .sqrt();
  assert.equal(await planOf(layer), [
    '%3: f32[2, 4] = matmul(x, w) → col-add(bias) → scalar-max(0) → store',
    '%4: f32[2, 4] = sqrt(%3)',
    'return %4',
  ]);
  assert.equal(await planOf(layer, { fuse: false }), [
    '%2: f32[2, 4] = matmul(x, w) → store',
    '%4: f32[2, 4] = add(%2, bias)',
    '%5: f32[] = fill(0)',
    '%6: f32[2, 4] = max(%4, %5)',
    '%7: f32[2, 4] = sqrt(%6)',
    'return %7',
  ]);
});

test('a shared product is computed once, and an inexact division is not folded', async () => {
  const shared = x.matmul(w).div(8);
  assert.equal(await planOf([shared, shared.neg()]), [
    '%2: f32[2, 4] = matmul(x, w) → scalar-mul(0.125) → store',
    '%3: f32[2, 4] = neg(%2)',
    'return %2, %3',
  ]);
  assert.match((await planOf(x.matmul(w).div(3))).join(), '= div(');
});

test('a graph may be deeper than the call stack', async () => {
  let node = graph.ones('i32', [1, 1]).matmul(graph.ones('i32', [1, 1]));
  for (let step = 0; step < 15001; step++) node = node.neg();
  assert.is((await evaluate(wasm, node)).at(0, 0), -1);
});

test('bad graphs are refused as they are built', async () => {
  await refuses(() => x.add(w), 'cannot broadcast f32[2, 3] with f32[3, 4]');
  await refuses(() => x.add(graph.ones('f16', [3])), 'one type');
  await refuses(() => x.add([1, 2, 3]), 'needs a graph node');
  await refuses(() => x.matmul(x), 'the left has 3 columns and the right has 2 rows');
  await refuses(() => x.matmul(graph.ones('f32', [3])), 'two axes');
  await refuses(() => graph.ones('f32', [2, 2, 2]).matmul(graph.ones('f32', [3, 2, 2])), 'batch');
  await refuses(() => x.axpby(w, x), 'existing f32[2, 3]');
  await refuses(() => x.axpby(w, graph.ones('f32', []), { alpha: 2 }), 'productScale');
  await refuses(() => graph.ones('f64', [2]), 'one of f32, i32, f16, bf16');
  await refuses(() => graph.ones('f32', [-2]), 'whole numbers');
  await refuses(() => graph.ones('i32', [2]).mul(0.5), 'but got 0.5');
  await refuses(() => graph.arange('i32', [4], 0, 1), 'steps of 0.25');
  await refuses(() => graph.randn('f32', [4], 0, -1), 'standard deviation');
  await refuses(() => compile(wasm, {}), 'needs a graph node');
});

test('rank and element type are checked by the compiler', () => {
  const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
  const project = fileURLToPath(new URL('types', import.meta.url));
  const { status, stdout } = spawnSync(process.execPath, [tsc, '--project', project], { encoding: 'utf8' });
  assert.is(status, 0, stdout);
});

for (const backend of backends) {
  test(`${backend.kind}: inputs come flat, nested or from the device, and last until replaced`, async () => {
    const compiled = await compile(backend, { sum: x.add(graph.input('y', 'f32', [])), x });
    const device = input([2, 3]).columnMajor().arange(10).device(backend);
    const runs = await Promise.all([
      compiled.run({ x: [0, 1, 2, 3, 4, 5], y: 1 }),
      compiled.run({
        x: [
          [5, 4, 3],
          [2, 1, 0],
        ],
      }),
      compiled.run({ x: device, y: 2 }),
    ]);
    sameValues(
      runs.flatMap(({ sum }) => [...sum.values]),
      [1, 2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1, 2, 12, 22, 32, 42, 52],
    );
    sameValues(runs[0].x.values, [0, 1, 2, 3, 4, 5]);
    assert.ok(Number.isFinite(await compiled.time(2)));
    compiled.dispose();
    device.dispose();
  });

  test(`${backend.kind}: a fused op list rounds to bf16 once, and unfused steps round each time`, async () => {
    const node = graph
      .fill('bf16', [1, 1], 16)
      .matmul(graph.fill('bf16', [1, 1], 16))
      .add(1)
      .sub(256);
    assert.is((await evaluate(backend, node)).at(0, 0), 1);
    assert.is((await evaluate(backend, node, {}, { fuse: false })).at(0, 0), 0);
  });

  test(`${backend.kind}: axpby ignores an existing tensor whose scale is 0`, async () => {
    const two = graph.fill('f32', [2, 2], 2);
    const node = two.axpby(two, graph.input('old', 'f32', [2, 2]), { existingScale: 0 });
    for (const fuse of [true, false]) {
      sameValues((await evaluate(backend, node, { old: [NaN, Infinity, 1, 1] }, { fuse })).values, [8, 8, 8, 8]);
    }
  });

  test(`${backend.kind}: bad inputs and use after dispose are refused, and leak nothing`, async () => {
    const before = backend.bytesInUse;
    await refuses(() => compile(backend, x.add(graph.input('x', 'f32', [3]))), "Two inputs are named 'x'");
    const compiled = await compile(backend, x.neg());
    const other = backends.find((candidate) => candidate !== backend);
    const [half, foreign] = [input([2, 3]).type('f16').zeros().device(backend), input([2, 3]).zeros().device(other)];
    await refuses(() => compiled.run({ x: [1, 2] }), "'x' has 2 values");
    await refuses(() => compiled.run({ x: input([3, 2]).zeros().host() }), 'lengths [3, 2]');
    await refuses(() => compiled.run({ z: [1] }), /no input .z.*"x"/);
    await refuses(() => compiled.run({ x: half }), 'must be f32[2, 3]');
    await refuses(() => compiled.run({ x: foreign }), 'another backend');
    await refuses(() => compiled.run(), 'no values yet: x');
    for (const owned of [half, foreign]) owned.dispose();
    await refuses(() => compiled.run({ x: half }), 'disposed');
    compiled.dispose();
    await refuses(() => compiled.run(), 'disposed');
    assert.is(backend.bytesInUse, before);
  });
}

test.after(() => {
  for (const backend of backends) backend.dispose();
});

test.run();
