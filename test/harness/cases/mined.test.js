// The sizes that are read from a kernel's code, and the cases that they lead to.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mine } from '#harness/cases/mined/constants.js';
import { constantsInText, overflowInText } from '#harness/cases/mined/text.js';
import { parseCaseId } from '#harness/model/case.js';
import { loadShipped } from '#src/fused/shipped.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, SEED, variant, withJudge, writeFiles } from '../../support/direct-kernels.js';
import { gemmManifest, gemmSource } from '../../support/kernels.js';

const load = (source, keys) => loadKernel(writeFiles({ 'k.ts': source, 'k.kernel.json': gemmManifest('k.ts', keys) }));
const wrongIf = (condition, keys) => load(gemmSource(`${condition} ? sum + 1 : sum`), keys);
const planOf = async (kernel, suites) =>
  (await withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED, suites }))).ids.map(parseCaseId);

test('named constants, products and shifts of a text are worked out', () => {
  const found = constantsInText(`// 777
    const BK = 24u; override WIDE: u32 = BK * 5u;
    @group(0) @binding(13) var<workgroup> stage: array<f32, WIDE * 3>;
    fn f() { let x = 1.75 + f32(d.k >> 11u) + f32(1u << 0x11u); }`);
  for (const size of [24, 120, 360, 2 ** 11, 2 ** 17]) assert.ok(found.includes(size), `${size}`);
  for (const other of [777, 13, 75]) assert.not.ok(found.includes(other), `${other}`);
});

test('a 32-bit product of all three sizes is noticed through a call, and a 64-bit one is not', async () => {
  const through = (type) => `function work(x: i32, y: i32, z: i32): ${type} { return <${type}>x * y * z * 2; }`;
  const mined = async (type) => mine(await load(through(type) + gemmSource('work(m, n, k) == 1 ? 0 : sum')));
  assert.equal([(await mined('i32')).overflowsAt, (await mined('i64')).overflowsAt], [2 ** 30, undefined]);
  const cases = await planOf(await load(through('i32') + gemmSource('work(m, n, k) == 1 ? 0 : sum')), ['large']);
  assert.ok(cases.some(({ m, n, k }) => m * n * k > 2 ** 31));
});

test("a shader's product of all three sizes is noticed through a variable, and one of floats is not", () => {
  const texts = [
    'let cells = dims.M * u32(dims.N); if (cells * dims.K * 2u > 9u) {}',
    'f32(d.m) * f32(d.n) * f32(d.k)',
  ];
  assert.equal(texts.map(overflowInText), [2 ** 30, undefined]);
});

for (const condition of ['n == 2311', 'm > 300 && k > 300', 'n * k == 90000']) {
  test(`a kernel that is wrong only if ${condition} fails`, async () => {
    await assertFails(await wrongIf(condition), 'mismatch', { only: /^large/ });
  });
}

test('every kernel meets the longest model axes, and outputs and weights past 2²⁰', async () => {
  const cases = await planOf(await wrongIf('false'), ['large']);
  const meets = [({ m }) => m === 12544, ({ n }) => n === 151936, ({ k }) => k === 14336];
  for (const has of [...meets, ({ m, n }) => m * n > 2 ** 20, ({ n, k }) => n * k > 2 ** 20])
    assert.ok(cases.some(has), String(has));
});

test('an axis that the manifest holds low leaves the size to the others', async () => {
  const cases = await planOf(await wrongIf('false', { shape: { k: { max: 64 } } }), ['large', 'drawn']);
  assert.ok(cases.every(({ k }) => k <= 64) && cases.some(({ n, k }) => n * k > 2 ** 20));
});

test('searches keep within the limits of WebGPU, and give a baked shader large shapes', async () => {
  const cases = await planOf(await loadKernel(variant('depth/baked_swizzle')), ['large', 'drawn']);
  assert.ok(cases.every(({ m, n }) => Math.ceil(Math.max(m, n) / 8) <= 65535));
  assert.ok(cases.some(({ m, n }) => m * n > 2 ** 20));
});

test('a landmark either runs or is named in a note', async () => {
  const kernel = await loadShipped('wgsl_f32_32x32_register');
  const { ids, notes } = await withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED, suites: ['large'] }));
  const runs = ids.map(parseCaseId).some(({ m, n }) => m * n > 65535 * 32 * 32);
  assert.is(/too costly to run here: .*a grid past 65,535 workgroups/.test(notes.join()), !runs);
});

test.run();
