// Kernels whose verdict would depend on the driver, judged on the interpreter alone.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadKernel } from 'tilecheck';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { kLoopTemplate } from '#src/wgsl/k-loop-template.js';
import { KERNELS, SEED, variant, withJudge, writeFiles } from '../../../support/direct-kernels.js';

/** The first fault, or else the warnings, each as its kind or name and its line. */
async function outcomeOf(manifest) {
  return withJudge(await loadKernel(manifest), async (judge) => {
    const plan = await judge.ask('plan', { seed: SEED, quick: false, suites: ['sanitized', 'memory'] });
    const ids = plan.ids.filter((id) => id.includes('run=sanitized') && !id.includes('data=exact'));
    assert.ok(ids.length >= 8);
    const verdicts = await judge.judge(ids, { seed: SEED, stopAtFirstFailure: true });
    const { fault } = verdicts.at(-1);
    const warnings = [plan, ...verdicts].flatMap((one) => one.warnings ?? []);
    const told = (fault ? [fault] : warnings).map(
      ({ kind, name, places }) => `${kind ?? name} ${places?.[0].line ?? ''}`,
    );
    return [...new Set(told)].join(', ').trim();
  });
}

const OUTCOMES = {
  'depth/bare_tanh': 'portability 12',
  'depth/loop_var_not_reset': 'loop-variable 14',
  'depth/optional_extensions': 'wgsl-extension 5, wgsl-extension 6',
  'depth/quants_as_f16': 'nan-bits 11',
  'portability/sum_through_pack': 'mismatch',
  'portability/gelu_with_pow': 'portability 14',
  'portability/tanh_mended_late': 'portability 13',
  'portability/tanh_in_f16': 'portability 14',
  'portability/bytes_as_subnormals': 'portability 15',
  'portability/bytes_in_floats': 'nan-bits 14',
  'portability/writable_a': 'writable-input 3',
  'portability/loop_array_tail': 'loop-variable 13',
  'portability/loop_array_filled': '',
  'portability/tanh_discarded': '',
  'portability/tanh_clamped': '',
  'portability/textbook_silu': '',
};

for (const [name, outcome] of Object.entries(OUTCOMES)) {
  test(`${name}: ${outcome || 'passes'}`, async () => {
    assert.is(await outcomeOf(join(KERNELS, `${name}.kernel.json`)), outcome);
  });
}

test('of two calls of tanh, the one whose result is used gets the blame', async () => {
  const edit = [
    'tanh_discarded.wgsl',
    'abs(y) > 10.0));',
    'abs(y) > 10.0));\n  C[id.y * d.n + id.x] += 0.0 * tanh(y);',
  ];
  assert.is(await outcomeOf(variant('portability/tanh_discarded', { edit })), 'portability 15');
});

test('operands with a narrow range still take tanh past its limit', async () => {
  const edit = ['tanh_mended_late.wgsl', 'select(sign(x), y, abs(y) <= 1.0)', 'y'];
  const keys = { contract: { range: { a: [-1, 1], b: [-1, 1] } } };
  assert.is(await outcomeOf(variant('portability/tanh_mended_late', { edit, keys })), 'portability 13');
});

/** Of seeds 1 to 10, on how many the ladder alone fails a kernel that trusts tanh where `guard` holds. */
async function seedsThatFail(guard, keys, edit = (text) => text) {
  const path = variant('portability/tanh_mended_late', {
    edit: ['tanh_mended_late.wgsl', 'abs(y) <= 1.0', guard],
    keys,
  });
  const source = path.replace('.kernel.json', '.wgsl');
  writeFileSync(source, edit(readFileSync(source, 'utf8')));
  return withJudge(await loadKernel(path), async (judge) => {
    const plan = await judge.ask('plan', { seed: SEED, quick: false, suites: ['sanitized'] });
    const ids = plan.ids.filter((id) => id.includes('data=ladder'));
    assert.is(ids.length, 1);
    let count = 0;
    for (let seed = 1; seed <= 10; seed++) {
      const [{ fault }] = await judge.judge(ids, { seed });
      if (fault) assert.equal([fault.kind, fault.places[0].line], ['portability', 13]);
      if (fault) count++;
    }
    return count;
  });
}

const CODED_WEIGHTS = {
  fields: { q: { type: 'i32', over: { p: 'k', j: 'n' }, range: [-8, 7] } },
  decode: { b: 'q[p, j] / 64' },
  bindings: { A: 'a', B: 'q', C: 'c', d: ['m', 'n', 'k'] },
};
const decoding = (text) =>
  text.replace('B: array<f32>', 'B: array<i32>').replace('B[p * d.n + id.x]', '(f32(B[p * d.n + id.x]) / 64.0)');

const LATE_GUARDS = {
  'by a tenth': ['abs(x) < 100.0'],
  'by a hundredth': ['abs(x) < 89.0'],
  'on one side': ['x > -90.0 && x < 20.0'],
  'with narrow operands': ['abs(x) < 90.0', { contract: { range: { a: [-1, 1], b: [-1, 1] } } }],
  'with one row': ['abs(x) < 90.0', { shape: { m: 1 } }],
  'with decoded weights': ['abs(x) < 90.0', CODED_WEIGHTS, decoding],
};

for (const [how, kernel] of Object.entries(LATE_GUARDS))
  test(`a guard that is late ${how} is found on every seed`, async () => assert.is(await seedsThatFail(...kernel), 10));

test('a guard that is just in time passes', async () => assert.is(await seedsThatFail('abs(x) < 87.9'), 0));

const TILE = { mr: 8, nr: 8, kr: 1 };
const TEMPLATE = kLoopTemplate(TILE);
const lineOf = (text) => TEMPLATE.slice(0, TEMPLATE.indexOf(text)).split('\n').length;

function fused(from = '', to = '') {
  assert.ok(TEMPLATE.includes(from));
  const manifest = { abi: 'fused', source: 'own.wgsl', tile: TILE };
  return outcomeOf(writeFiles({ 'own.wgsl': TEMPLATE.replace(from, to), 'own.kernel.json': manifest }));
}

test('the k loop that `new` writes has no warning', async () => {
  assert.is(await fused(), '');
});

test('a fused k loop is held to the same', async () => {
  assert.is(await fused('a * b[c]', 'quantizeToF16(a) * b[c]'), 'mismatch');
  assert.is(await fused('b[c] = ', 'b[c] += '), `loop-variable ${lineOf('var b:')}`);
  assert.is(await fused('b[c] = ', '(&b)[c] = '), `wgsl-extension ${lineOf('b[c] = ')}`);
});

test.run();
