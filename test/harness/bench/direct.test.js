// Direct kernels on shapes so large that their operands repeat a few drawn lanes.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { canRepeatLanes, rotatedJob } from '#harness/bench/jobs.js';
import { startBench } from '#harness/bench/node/start-bench.js';
import { entryOf } from '#harness/bench/plan.js';
import { benchSession } from '#harness/bench/session.js';
import { benchCase } from '#harness/bench/workload.js';
import { nodeHost } from '#harness/node/host.js';
import { expect } from '#harness/reference/expect.js';
import { formulaOf } from '#harness/subjects/direct/traits.js';
import { loadShipped } from '#src/fused/shipped.js';
import { loadKernel } from '#src/node/index.js';
import { loadedFunction } from '../../support/described.js';
import { variant } from '../../support/direct-kernels.js';

const LARGE = { m: 736, n: 732, k: 8 };

async function outcomesOf(shape, paths) {
  const entries = [];
  for (const path of paths) entries.push(entryOf(await loadKernel(path), shape));
  for (const entry of entries) assert.ok(canRepeatLanes(entry.candidate.kernel, benchCase(entry)));
  const bench = startBench();
  return bench.run({ entries, seed: 1, seconds: 0.01, minRounds: 1 }).finally(() => bench.close());
}

test('the repeated expectation is what the reference gives for the whole operands', () => {
  const epilogue = [
    { op: 'row-add', operand: 'shift' },
    { op: 'col-add', operand: 'bias' },
    { op: 'add-unicast', operand: 'c' },
    { op: 'scalar-max', operand: 'lo' },
  ];
  const kernel = loadedFunction({ epilogue, args: ['a', 'b', 'c', 'shift', 'bias', 'lo'] });
  const { problem, expected } = rotatedJob(formulaOf(kernel), benchCase(entryOf(kernel, LARGE)), 1);
  const [whole] = expect(problem);
  assert.is(whole.value.length, LARGE.m * LARGE.n);
  for (const key of ['value', 'low', 'high'])
    assert.ok(whole[key].every((one, cell) => one === expected[0][key][cell]));
});

test('a wasm kernel that is wrong only beyond the drawn lanes gets no time', async () => {
  const edited = (from, to) => variant('good/clamp_f32_2x4', { edit: ['clamp_f32_2x4.ts', from, to] });
  const [right, ...wrong] = await outcomesOf(LARGE, [
    variant('good/clamp_f32_2x4'),
    edited('a + row * lda * 4', 'a + (row % 254) * lda * 4'),
    edited('bias + col * 4', 'bias + (col % 508) * 4'),
    edited('if (row + 1 < m) storeLanes', 'if (row + 1 < m && row * n + col != 734 * n + 728) storeLanes'),
  ]);
  assert.is(right.status, 'timed', right.why);
  for (const { why } of wrong) assert.match(why, 'wrong result');
  assert.match(wrong[2].why, '4 of 538752 cells never written');
});

test('nor does a shader that is wrong in its last cell', async () => {
  const edit = ['staged_f32_8x8.wgsl', 'acc + Bias[row]', 'acc + Bias[row] + f32(row == 735u && col == 731u)'];
  const [right, wrong] = await outcomesOf(
    LARGE,
    [{}, { edit }].map((how) => variant('good/staged_f32_8x8', how)),
  );
  assert.is(right.status, 'timed', right.why);
  assert.match(wrong.why, '1 of 538752 cells wrong');
});

test('weights in blocks repeat, and a kernel that takes them for another format gets no time', async () => {
  const shape = { m: 2, n: 1100, k: 512 };
  const formats = ['examples/own-format/as_q4_1.kernel.json', variant('formats/q4_bias_trick')];
  const mistaken = variant('formats/q4_bias_trick', { keys: { types: { b: 'iq4_nl' } } });
  const outcomes = await outcomesOf(shape, [...formats, mistaken]);
  assert.equal(
    outcomes.map(({ status }) => status),
    ['timed', 'timed', 'failed'],
  );
  assert.match(outcomes[2].why, 'cells wrong');
});

test("a manifest's own fields are drawn whole", async () => {
  const kernel = await loadKernel('examples/own-format/blocks.kernel.json');
  assert.not.ok(canRepeatLanes(kernel, benchCase(entryOf(kernel, { ...LARGE, k: 32 }))));
});

test('beside a direct kernel, a fused one is timed on one set of inputs and verified on both', async () => {
  const shape = { m: 8, n: 8, k: 8 };
  const [fused, direct] = [await loadShipped('wasm_f32_4x8'), await loadKernel(variant('good/clamp_f32_2x4'))];
  const plansTimed = async (...kernels) => {
    const counts = new Map();
    const openBackend = async (kind, needs) => {
      const backend = await nodeHost.openBackend(kind, needs);
      const time = backend.time.bind(backend);
      backend.time = (launches, repeats) => {
        counts.set(launches, (counts.get(launches) ?? 0) + 1);
        return time(launches, repeats);
      };
      return backend;
    };
    const comparison = { entries: kernels.map((kernel) => entryOf(kernel, shape)), seed: 1, seconds: 0.01 };
    const outcomes = await benchSession({ ...nodeHost, openBackend }).comparison(comparison, { note() {}, allow() {} });
    for (const { status, why } of outcomes) assert.is(status, 'timed', why);
    return [...counts.values()].map((count) => (count > 1 ? 'often' : 'once'));
  };
  assert.equal(await plansTimed(fused), ['often', 'often']);
  assert.equal(await plansTimed(fused, direct), ['often', 'once']);
});

test.run();
