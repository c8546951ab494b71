// Kernels held against a baseline, on made-up times.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { contestsOf, runContests } from '#harness/bench/baseline.js';
import { selectCandidates } from '#harness/bench/node/candidates.js';
import { baselineLines } from '#harness/bench/report/tables.js';
import { formatCsv } from '#harness/bench/report/text.js';
import { productResults } from '#harness/bench/score.js';

const types = { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' };
const shape = { m: 8, n: 8, k: 8 };
const entry = (name, more) => ({
  ...{ name, candidate: { kind: 'auto' }, backend: 'wasm', threads: 1, types, shape, part: 'product' },
  ...more,
});

/** `timeOf` gives an entry's time in one process, or nothing if it is wrong there. */
async function standings(entries, timeOf) {
  const orders = [];
  let process = 0;
  const bench = {
    async run(comparison) {
      orders.push(comparison.entries.map(({ name }) => name).join());
      return comparison.entries.map(({ name }) => {
        const ms = timeOf(name, process);
        return ms ? { status: 'timed', ms: [ms, ms, ms] } : { status: 'failed', why: 'wrong result' };
      });
    },
    close: () => process++,
  };
  return { ...(await runContests(bench, contestsOf(entries, 'old'), { seed: 1, seconds: 1 })), orders };
}

test('a clear gain is settled in four processes, and noise gets eight and an interval that holds 1', async () => {
  const entries = ['old', 'fast', 'noisy'].map((name) => entry(name));
  const timeOf = (name, process) => ({ old: 2, fast: 1 + process / 1000, noisy: process % 2 ? 1.6 : 2.4 })[name];
  const { speeds, orders } = await standings(entries, timeOf);
  assert.equal(orders.slice(2), [
    'old,fast,noisy',
    'noisy,fast,old',
    'old,noisy',
    'noisy,old',
    'old,noisy',
    'noisy,old',
  ]);

  const outcome = { status: 'timed', ms: [1], clock: 'host' };
  const results = productResults(
    entries.map((one) => ({ entry: one, outcome, versusBaseline: speeds.get(one) })),
    [],
  );
  const report = { results, micro: [], baseline: 'old' };
  assert.equal(baselineLines(report), [
    'fast is faster than old: 2.00× (1.99 to 2.00) its speed.',
    'noisy cannot be told apart from old: 1.02× (0.78 to 1.33).',
  ]);
  const [head, ...rows] = formatCsv(report)
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  const column = (name) => rows.map((cells) => cells[head.indexOf(name)]);
  assert.equal(column('baselineVerdict'), ['', 'faster', 'indistinguishable']);
  assert.equal(column('versusBaseline'), ['', '1.997', '1.021']);
});

test('a kernel that is wrong in any process has no ratio, and nor has any against a wrong baseline', async () => {
  const entries = ['old', 'new'].map((name) => entry(name));
  for (const wrong of entries) {
    const { speeds, dropped } = await standings(entries, (name, process) =>
      name === wrong.name && process === 3 ? 0 : 1,
    );
    assert.equal([speeds.size, [...dropped.keys()]], [0, [wrong]]);
  }
});

test('each row meets the baseline of its own shape and threads, and tiles of two sizes are compared by rate', async () => {
  const [one, two, rival] = [entry('old'), entry('old', { threads: 2 }), entry('new', { threads: 2 })];
  const elsewhere = entry('new', { shape: { ...shape, m: 9 } });
  assert.equal(contestsOf([one, two, rival, elsewhere], 'old'), [
    { base: one, rivals: [] },
    { base: two, rivals: [rival] },
  ]);
  const tiles = [entry('old', { part: 'tile' }), entry('new', { part: 'tile', shape: { ...shape, m: 16 } })];
  assert.is((await standings(tiles, () => 1)).speeds.get(tiles[1]).ratio, 2);
});

test('the baseline is the first of several, or the one that is given', async () => {
  const chosen = async (names, request = {}) => {
    const { baseline, entries, autoTypes, backends } = await selectCandidates(names, request, () => {});
    return [baseline?.kernel.name ?? baseline?.kernel, entries.length, ...autoTypes, ...backends].join();
  };
  const [small, wide] = ['wasm_f32_4x4', 'wasm_f32_4x8'];
  assert.is(await chosen([small]), ',1,f32,wasm');
  assert.is(await chosen([wide, small]), `${wide},2,f32,wasm`);
  assert.is(await chosen([wide, small], { baseline: small }), `${small},2,f32,wasm`);
  assert.is(await chosen([wide, small], { baseline: false }), ',2,f32,wasm');
  assert.is(await chosen(['auto', small]), 'auto,1,f32,wasm,wgsl');
  assert.is(await chosen(['wasm_i8_4x8'], { baseline: 'auto' }), 'auto,1,i8,wasm');
  assert.match(await chosen([small], { baseline: 'wasm_f32_*' }).catch(String), 'takes one kernel');
  assert.match(await chosen([small], { baseline: small }).catch(String), 'no other kernel');
});

test.run();
