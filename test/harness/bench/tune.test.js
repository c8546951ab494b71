// The search for a faster kernel, and the file in which winners are kept.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tuneProduct } from '#harness/bench/tune.js';
import { machineOf, saveTuning, tuningNote, withTuning } from '#src/node/tuning.js';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { wasmFamily } from '#src/wasm/family.js';
import { scratchFolder } from '../../support/folders.js';

const types = { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' };
const shape = { m: 64, n: 64, k: 64 };
const folder = scratchFolder();

const chosen = async (path, product) =>
  (await wasmFamily.choose(withTuning(createWasmBackend(), path), product, types)).name;

test('the library follows the winner on near shapes only, and on this machine only', async () => {
  const path = join(folder, 'near.json');
  saveTuning('another machine', [{ types, shape, kernel: 'wasm_f32_3x12' }], path);
  assert.is.not(await chosen(path, shape), 'wasm_f32_3x12');
  saveTuning(machineOf(), [{ types, shape, kernel: 'wasm_f32_4x8' }], path);
  saveTuning(machineOf(), [{ types, shape, kernel: 'wasm_f32_4x4' }], path);
  assert.is(await chosen(path, { m: 100, n: 50, k: 64 }), 'wasm_f32_4x4');
  assert.is.not(await chosen(path, { ...shape, m: 1 }), 'wasm_f32_4x4');
  assert.is.not(await chosen(path, { ...shape, k: 4096 }), 'wasm_f32_4x4');
  const { machines } = JSON.parse(readFileSync(path, 'utf8'));
  assert.equal(
    Object.values(machines).map(({ length }) => length),
    [1, 1],
  );
});

test('a damaged or foreign file is ignored, and set aside rather than overwritten', () => {
  const path = join(folder, 'bad.json');
  for (const text of ['{"tuning":', 'null', '{"tuning":2,"machines":{}}', '{"tuning":1,"machines":{"x":[null]}}']) {
    writeFileSync(path, text);
    assert.match(tuningNote(path), 'is ignored');
    assert.is(readFileSync(saveTuning('x', [], path), 'utf8'), text);
    assert.is(tuningNote(path), undefined);
  }
});

test('the fastest candidate that the judge accepts wins', async () => {
  const speeds = { wasm_f32_4x4: 1, wasm_f32_3x12: 0.5, wasm_f32_6x8_relaxed: 1.99 };
  let tried = 0;
  const result = await tuneProduct(
    { backend: 'wasm', types, shape },
    {
      seed: 1,
      runComparison: async ({ entries }) =>
        entries.map(({ name }) => ({ status: 'timed', ms: [speeds[name] ?? 2], chosen: 'wasm_f32_4x8' })),
      check: async ({ name }) => (name === 'wasm_f32_3x12' ? 'wrong' : undefined),
      isOver: () => tried++ >= 6,
    },
  );
  assert.equal([result.kernel, result.gain], ['wasm_f32_4x4', 2]);
  assert.equal(result.rejected, [{ kernel: 'wasm_f32_3x12', why: 'wrong' }]);
});

test.run();
