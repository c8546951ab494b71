// The search of a manifest's settings, on made-up times, and how it is saved or refused.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Tunable } from '#harness/bench/node/tunable.js';
import { writeDefines } from '#harness/bench/node/write-defines.js';
import { SettingsSpace, settingLabel } from '#harness/bench/settings-space.js';
import { tuneSettings } from '#harness/bench/tune-settings.js';
import { scratchFolder } from '../../support/folders.js';

const shapes = [{ m: 8, n: 8, k: 8 }];
const wrong = { status: 'failed', why: 'wrong' };

function search(tune, defines, timeOf, { failsQuick, failsFull, mostTries = Infinity } = {}) {
  let tries = 0;
  const run = async ({ entries }) =>
    entries.map(({ candidate }) => ({ status: 'timed', ms: [timeOf(candidate.kernel.setting)] }));
  return tuneSettings(new SettingsSpace(tune, defines, 1), {
    seed: 1,
    shapes,
    bench: { run, close() {} },
    admit: async (setting) => (failsQuick?.(setting) ? wrong : { setting }),
    checkInFull: async (setting) => (failsFull?.(setting) ? wrong : undefined),
    isOver: () => ++tries >= mostTries,
  });
}

const SIZES = { T: [1, 2, 3, 4, 5, 6, 7] };
const largerIsFaster = ({ T }) => 1 / T;

test('the fastest setting that passes the full check wins, however far down it is', async () => {
  const checks = { failsQuick: ({ T }) => T === 7, failsFull: ({ T }) => T > 2 };
  const { winner, refused, tried } = await search(SIZES, { T: 1 }, largerIsFaster, checks);
  assert.equal([winner.setting, winner.speeds[0].ratio, tried], [{ T: 2 }, 2, 7]);
  assert.equal(
    refused.map(({ setting }) => setting.T),
    [7, 6, 5, 4, 3],
  );
});

test('the present setting stays against a small gain, unless it is wrong', async () => {
  const timeOf = ({ T }) => 1 - T / 1000;
  assert.equal((await search(SIZES, { T: 0 }, timeOf)).winner.setting, { T: 0 });
  const { winner } = await search(SIZES, { T: 0 }, timeOf, { failsFull: ({ T }) => T === 0 });
  assert.equal([winner.setting, winner.speeds], [{ T: 7 }, undefined]);
});

test('with no right setting there is no winner', async () => {
  const { winner, refused } = await search(SIZES, { T: 1 }, largerIsFaster, { failsFull: () => true });
  assert.equal([winner, refused.length], [undefined, 7]);
});

test('a vast space is climbed within the budget, and a small one is tried once through', async () => {
  const names = [...'ABCDEFGHIJKL'];
  const each = (value) => Object.fromEntries(names.map((name) => [name, value]));
  const timeOf = ({ A, B }) => 1 / (A * B);
  const { winner, tried } = await search(each(SIZES.T), each(1), timeOf, { mostTries: 20 });
  assert.equal([winner.setting.A, winner.setting.B, tried], [7, 7, 20]);

  const space = new SettingsSpace({ A: [1, 2, 2], B: ['x', 'y', 'z'] }, { A: 5, B: 'x' }, 1);
  const labels = [];
  for (let setting = space.next(); setting; setting = space.next()) labels.push(settingLabel(setting));
  assert.equal([labels[0], labels.length, new Set(labels).size], ['A=5 B=x', 7, 7]);
});

test('--write changes those values and no other byte, in any encoding', () => {
  const path = join(scratchFolder(), 'k.kernel.json');
  const text = (size, type) =>
    `// café\r\n{\t"tune": {"T": [1, 16]},\r\n  "defines" : { "T":${size} /* T: 1 */, "E": "${type}", "U": 1.0, },}`;
  const encodings = [
    (plain) => Buffer.from(plain),
    (plain) => Buffer.from(plain, 'latin1'),
    (plain) => Buffer.from(`\uFEFF${plain}`),
    (plain) => Buffer.from(`\uFEFF${plain}`, 'utf16le'),
    (plain) => Buffer.from(`\uFEFF${plain}`, 'utf16le').swap16(),
  ];
  for (const encode of encodings) {
    writeFileSync(path, encode(text(1, 'f32')));
    writeDefines(path, { T: 16, E: 'f16' });
    assert.equal(readFileSync(path), encode(text(16, 'f16')));
  }
});

const open = (name) => Tunable.open(name, {}, 1, () => {});

test('what cannot be tuned is refused with the reason', async () => {
  const written = (manifest) => {
    const path = join(scratchFolder(), 'k.kernel.json');
    writeFileSync(path, JSON.stringify({ defines: { T: 1 }, tune: { T: [1, 2] }, ...manifest }));
    return path;
  };
  const refusals = [
    ['wasm_f32_4x8', "library's own"],
    ['auto', "library's own"],
    ['examples/fused', 'selects 2'],
    ['examples/assemblyscript', 'no "tune" key'],
    [written({ abi: 'host', source: 'k.js' }), 'host kernel'],
    [written({ source: 'k.wasm', args: ['a', 'b', 'c'] }), 'already compiled'],
  ];
  for (const [name, reason] of refusals)
    assert.match(await open(name).catch(String), new RegExp(`^UsageError: .*${reason}`));
});

test('a usual shape moves to one that every setting takes, and a given one leaves settings out', async () => {
  const kernel = await open('test/kernels/tunable');
  assert.equal(kernel.fitted({ m: 128, n: 384, k: 384 }), { m: 128, n: 480, k: 384 });
  assert.equal(await kernel.admit({ VECTORS: 3 }, shapes), { status: 'skipped', why: 'it does not take 8x8x8' });
  assert.equal(kernel.resizedAxes({ VECTORS: 2 }), ['n']);
});

test.run();
