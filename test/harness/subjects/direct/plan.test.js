// Conditions that must meet in some case on every seed, not only by chance in `mixed`.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseCaseId } from '#harness/model/case.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { SEED, variant, withJudge } from '../../../support/direct-kernels.js';

const kernel = await loadKernel(variant('forms/dgemm', { keys: { shape: { k: { min: 0 } } } }));
const { ids } = await withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED }));
const cases = ids.map(parseCaseId).filter(({ suite }) => suite !== 'mixed' && suite !== 'models');

const MEETINGS = {
  'alpha = 1, beta = 0 and k = 0': ({ k, traits }) => k === 0 && traits['x.alpha'] === '1' && traits['x.beta'] === '0',
  'whole blocks and beta = 0': ({ m, n, k, traits }) => m === 64 && n === 64 && k === 64 && traits['x.beta'] === '0',
  'whole blocks of k and an odd n': ({ n, k }) => k === 256 && n % 4 === 3,
  'whole blocks and new data at the same addresses': ({ m, k, traits }) =>
    m === 64 && k === 64 && traits.before === 'other',
};

for (const [name, meets] of Object.entries(MEETINGS)) test(`a case has ${name}`, () => assert.ok(cases.some(meets)));

test.run();
