// The sanitizer finds faults that need many turns or many workgroups, and passes the same shaders without them.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertFails, check, SEED, withJudge } from '../../../support/direct-kernels.js';
import { bySubgroup, DEEP_RACES, shader } from './depth-kernels.js';

const EXACT = { only: /^sanitized.*data=exact/ };

for (const [name, kernelOf] of Object.entries(DEEP_RACES)) {
  test(name, async () => {
    const { failed, notChecked } = await check(await kernelOf(false), EXACT);
    assert.equal([failed, notChecked], [undefined, []]);
    const wrong = await kernelOf(true);
    const { id, fault } = await assertFails(wrong, 'race', EXACT);
    const [replayed] = await withJudge(wrong, (judge) => judge.judge([id], { seed: SEED }));
    assert.equal(replayed.fault, fault);
  });
}

const planOf = (kernel, options) => withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED, ...options }));

test('a seed always gives the same sanitized cases', async () => {
  const kernel = await DEEP_RACES['a grid-stride loop that turns only past 65,535 workgroups'](false);
  const { ids } = await planOf(kernel, { suites: ['sanitized'] });
  assert.ok(ids.some((id) => id.includes('run=sampled')));
  assert.equal((await planOf(kernel, { suites: ['sanitized'] })).ids, ids);
});

test('a loop that cannot turn three times within the budget is not checked', async () => {
  const body = `@compute @workgroup_size(16, 16) fn main(@builtin(global_invocation_id) id: vec3u) {
  for (var start = 0u; start < d.k; start += 32768u) { workgroupBarrier(); }
  for (var cell = 0u; cell < 64u; cell++) {
    let row = id.y * 8u + cell / 8u;
    let col = id.x * 8u + cell % 8u;
    if (row < d.m && col < d.n) { C[row * d.n + col] = dot(row, col, 0u, d.k); }
  }
}`;
  const kernel = await shader(body, { dispatch: ['ceil(n / 128)', 'ceil(m / 128)'] });
  const [{ name, why }] = (await planOf(kernel, { suites: ['sanitized'] })).notChecked;
  assert.is(name, 'wgsl-sanitizer');
  assert.match(why, /turns of the loop at .*k\.wgsl:13/);
});

async function subgroupVerdicts(options) {
  return withJudge(await bySubgroup(options), async (judge) => {
    const { ids } = await judge.ask('plan', { seed: SEED, quick: true, suites: ['sanitized'] });
    const verdicts = await judge.judge(
      ids.filter((id) => id.includes('subgroup=')),
      { seed: SEED },
    );
    const warnings = verdicts.flatMap((verdict) => verdict.warnings ?? []).map(({ name }) => name);
    return { fault: verdicts.find(({ fault }) => fault)?.fault, warnings: [...new Set(warnings)] };
  });
}

test('lanes taken from the invocation index: a warning in a row, and a failure in a block', async () => {
  const linear = { lane: 'lane % size', subgroup: 'lane / size' };
  assert.equal(await subgroupVerdicts({ size: '8, 4' }), { fault: undefined, warnings: [] });
  assert.equal(await subgroupVerdicts({ ...linear, size: '1, 32' }), { fault: undefined, warnings: ['linear-lanes'] });
  const { fault } = await subgroupVerdicts({ ...linear, size: '8, 4' });
  assert.is(fault.kind, 'portability');
  assert.match(fault.message, 'local_invocation_index');
});

test('a value from a lane that is not active is a fault only if it is used', async () => {
  assert.equal(await subgroupVerdicts({ total: 'down(sum, id, min(size, 32u))' }), { fault: undefined, warnings: [] });
  // `min` may drop a NaN, so the poison alone would not show.
  for (const stray of [
    'subgroupBroadcast(sum, 40)',
    'min(subgroupBroadcast(0.0, 40), 1.0) - min(subgroupBroadcast(0.0, 0), 1.0)',
  ]) {
    const { fault } = await subgroupVerdicts({ total: `down(sum, id, min(size, 32u)) + ${stray}` });
    assert.is(fault.kind, 'portability');
    assert.match(fault.message, /subgroupBroadcast on line \d+ .* lane 40 /);
  }
});

test('contract.subgroups chooses the sizes, and keeps the kernel off an adapter with others', async () => {
  const total = 'down(sum, id, 32u)';
  assert.is((await subgroupVerdicts({ total })).fault.kind, 'portability');
  const kernel = await bySubgroup({ total, contract: { subgroups: [128, 128] } });
  const { ids, failed, notChecked } = await check(kernel, { quick: true });
  assert.equal([failed, notChecked.map(({ name }) => name)], [undefined, ['wgsl-subgroups']]);
  assert.ok(ids.every((id) => id.startsWith('sanitized/')));
  assert.equal([...new Set(ids.flatMap((id) => id.match(/subgroup=\d+/) ?? []))], ['subgroup=128']);
  const anywhere = await check(await bySubgroup({ contract: { subgroups: [4, 128] } }), { quick: true, only: /^$/ });
  assert.equal([anywhere.notChecked, anywhere.ids.some((id) => id.startsWith('matmul/'))], [[], true]);
});

test.run();
