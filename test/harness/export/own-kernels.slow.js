// Exports of a user's own k loop.

import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { newKernel } from '#harness/draft/node/new-kernel.js';
import { RELAXED_SIMD_FLAGS } from '#src/node/wasm-flags.js';
import { run, tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { check, edit, exported, fails } from './exported.js';

async function ownKernel(backend, change) {
  const dir = scratchFolder();
  await newKernel('mine', { backend, dir });
  if (change) edit(join(dir, backend === 'wasm' ? 'mine.ts' : 'mine.wgsl'), change);
  return join(dir, 'mine.kernel.json');
}

for (const backend of ['wasm', 'wgsl']) {
  test(`a user's ${backend} loop exports with no path of this machine, and passes`, async () => {
    const manifest = await ownKernel(backend);
    const { report } = await exported(manifest, { epilogue: ['col-add'] });
    for (const file of report.files) assert.not.match(readFileSync(file, 'latin1'), basename(dirname(manifest)));
    assert.is((await check(report)).code, 0);
  });
}

test('a WGSL loop that does not compile is not exported', async () => {
  const manifest = await ownKernel('wgsl', (text) => `${text}\nfn broken() -> u32 { return 1.5; }\n`);
  const { code, stderr } = await tilecheck(['export', manifest, '--dir', join(dirname(manifest), 'out')]);
  assert.is(code, 1);
  assert.match(stderr, /mine\.wgsl:\d+/);
});

test("an assertion in a user's wasm loop stops the call", async () => {
  const asserting = (text) => text.replace(/export function kLoop.*\{/, '$&\n  assert(k < 2);');
  const { matmul } = await exported(await ownKernel('wasm', asserting));
  const ones = (k) => ({ m: 1, n: 1, k, a: new Float32Array(k).fill(1), b: new Float32Array(k).fill(1) });
  await fails(matmul(ones(2)), /called abort at line \d+/);
  assert.equal(await matmul(ones(1)), Float32Array.of(1));
});

test('a loop with the dot product that Node 20 miscompiles is refused there, unless its flags are right', async () => {
  const dot =
    '$&\n  store<i32>(0, i32x4.extract_lane(i32x4.relaxed_dot_i8x16_i7x16_add_s(v128.load(a), v128.load(b), v128.load(b)), 0));';
  const { report } = await exported(await ownKernel('wasm', (text) => text.replace(/export function kLoop.*\{/, dot)));
  const script = `Object.defineProperty(process.versions, 'node', { value: '20.0.0' }); await (await import('./mine.js')).load();`;
  const loadWith = (...flags) =>
    run(process.execPath, [...RELAXED_SIMD_FLAGS, ...flags, '--input-type=module', '-e', script], {
      cwd: dirname(report.module),
    });
  assert.match((await loadWith()).stderr, /UnavailableError.*needs relaxed SIMD.*--no-liftoff/);
  assert.is((await loadWith('--no-liftoff')).code, 0);
  assert.is((await check(report)).code, 0);
});

test('--define reaches the exported kernel', async () => {
  const manifest = await ownKernel('wgsl');
  edit(manifest, (text) => text.replace('"tile": { "mr": 32', '"defines": { "HEIGHT": 32 }, "tile": { "mr": "HEIGHT"'));
  const { report } = await exported(manifest, { define: { HEIGHT: 8 } });
  assert.match(readFileSync(report.module.replace(/js$/, 'wgsl'), 'utf8'), 'const MR = 8u;');
});

test.run();
