import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startJudge } from '#harness/node/platform.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, assertPasses, KERNELS, SEED, withJudge, writeFiles } from '../../../support/direct-kernels.js';
import { gemmManifest, gemmSource } from '../../../support/kernels.js';

const { k_zero_spins: hangs, ...expected } = JSON.parse(readFileSync(join(KERNELS, 'faulty/expected.json'), 'utf8'));
const faulty = (name) => loadKernel(join(KERNELS, 'faulty', `${name}.kernel.json`));

for (const file of readdirSync(join(KERNELS, 'good')).filter((name) => name.endsWith('.json'))) {
  test(`${file} passes`, async () => assertPasses(await loadKernel(join(KERNELS, 'good', file)), { quick: true }));
}

for (const [name, kinds] of Object.entries(expected)) {
  test(`${name} fails`, async () => assertFails(await faulty(name), kinds, { quick: true }));
}

test('k_zero_spins fails', async () => {
  const judge = startJudge();
  try {
    await judge.open(await faulty('k_zero_spins'));
    const { ids } = await judge.ask('plan', { seed: SEED, quick: true });
    const { id, fault } = (await judge.judge(ids, { seed: SEED, stopAtFirstFailure: true })).at(-1);
    assert.equal([[fault.kind], /k=0,/.test(id)], [hangs, true]);
  } finally {
    judge.close();
  }
});

test('a fault in an earlier call of another shape is reported as that fault', async () => {
  const id = 'state/m=2,n=3,k=3,before=larger,data=exact';
  const kernel = await loadKernel(
    writeFiles({
      'k.ts': gemmSource().replace('{\n', '{ if (m > 2) store<f32>(c - 4, 0);'),
      'k.kernel.json': gemmManifest('k.ts'),
    }),
  );
  const [{ fault }] = await withJudge(kernel, (judge) => judge.judge([id], { seed: 1 }));
  assert.is(fault.kind, 'stray-write');
  assert.match(fault.message, 'a larger call');
});

test.run();
