import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hintFor } from '#harness/explain/hints.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { thinPlans } from '../../support/diagnosis.js';
import { SEED, variant, withJudge } from '../../support/direct-kernels.js';

async function hint(name, change) {
  const kernel = await loadKernel(variant(name, change));
  return withJudge(kernel, async (judge) => {
    thinPlans(judge, 7);
    const { ids } = await judge.ask('plan', { seed: SEED, quick: true });
    const verdicts = await judge.judge(ids, { seed: SEED });
    assert.ok(verdicts.some(({ fault }) => fault));
    return hintFor(judge, kernel, verdicts, { seed: SEED });
  });
}

const plainArgs = (...args) => ({ keys: { args: [...args, 0] } });

const HINTS = [
  [
    'good/staged_f32_8x8',
    { keys: { dispatch: ['ceil(m / 8)', 'ceil(n / 8)'] } },
    '"dispatch": ["ceil(n / 8)", "ceil(m / 8)"]',
  ],
  [
    'forms/plain',
    plainArgs('m', 'k', 'n', 'a', 'lda', 'b', 'ldb', 'c', 'ldc'),
    'another order: "args": ["m", "n", "k",',
  ],
  ['forms/plain', { keys: { layout: { b: 'col-major' } } }, '"layout": {"b": "row-major"}'],
  ['forms/plain', plainArgs('m', 'n', 'k', 'a', 'lda * 4', 'b', 'ldb * 4', 'c', 'ldc * 4'), 'strides in elements'],
  ['forms/rotated', plainArgs('m', 'n', 'k', 'a', 'lda', 'b', 'c', 'ldc', 16, ['lo', 'hi']), '"k * 4", "a", "lda * 4"'],
  ['good/dot_i8_1x4', { keys: { layout: { a: 'packed', b: 'packed' } } }, 'a and b packed with "group": 4'],
  ['forms/plain', { fault: 6, keys: { contract: {} } }, '"precision": {"b": "bf16"}'],
  ['forms/worked', { fault: 5 }, '"align": 16'],
  ['faulty/signed_relaxed_dot', {}, '"range": {"b": [0, 127]} }, but then values of b outside 0 to 127'],
  ['formats/silu_fast_exp', { keys: { contract: {} } }, '"activationError": 0.00'],
  [
    'formats/malloc_scratch',
    { keys: { contract: {} }, edit: ['malloc_scratch.ts', 'k * 4)', 'k * 4 + 200000)'] },
    '"heap": 1048576',
  ],
  ['formats/zero_block_quantize', { keys: { contract: {} } }, '"precision": {"a": "q8_0"}'],
  [
    'formats/row_zero_points',
    { keys: { args: ['n', 'm', 'k', 'x', 'rows', 'w', 'total', 'c'] } },
    '["m", "n", "k", "x",',
  ],
];

for (const [name, change, expected] of HINTS) {
  test(`${name} passes with ${expected}`, async () => assert.match(String(await hint(name, change)), expected));
}

test('a fault that no manifest mends gets no hint', async () => {
  assert.is(await hint('forms/rotated', { fault: 2 }), undefined);
});

test.run();
