// `--define`, and the sizes that follow a manifest's defines.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BaseKernels } from '#harness/gate/node/base-kernels.js';
import { GitBase } from '#harness/gate/node/git.js';
import { applyDefines } from '#harness/node/defines.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { createRepository } from '../../support/repository.js';

const STRIPS = 'test/kernels/tunable/strips.kernel.json';
const TILED = 'examples/preprocessed/tiled.kernel.json';

const select = async (names, defines) => applyDefines(await selectKernels(names), defines);
const refusal = (names, defines) =>
  select(names, defines).then(
    () => 'accepted',
    (error) => `${error.name}: ${error.message}`,
  );

function written(manifest, files = {}) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries({ ...files, 'k.kernel.json': JSON.stringify(manifest) }))
    writeFileSync(join(folder, name), text);
  return join(folder, 'k.kernel.json');
}

test('the value reaches the source, and a failure replays with it', async () => {
  const run = ['test', STRIPS, '--seed', '1', '--case', 'matmul/m=2,n=32,k=3', '--json'];
  const [plain, wide] = await Promise.all([tilecheck(run), tilecheck([...run, '--define', 'VECTORS=8'])]);
  assert.equal([plain.code, wide.code], [0, 1]);
  const { kernels, settings } = JSON.parse(wide.stdout);
  assert.match(kernels[0].failures[0].replay, '--define VECTORS=8');
  assert.equal([kernels[0].tile.nr, settings.define], [32, ['VECTORS=8']]);
});

test('each kernel takes the names that it has, and its tile, shape and source follow', async () => {
  const [strips, tiled, shipped] = await select([STRIPS, TILED, 'wasm_f32_4x8'], { VECTORS: '1 + 1', TILE: 4 });
  assert.equal([strips.info.tile.nr, shipped.info.origin], [8, undefined]);
  const shader = await tiled.load();
  assert.equal([shader.origin.defines, shader.invocations, shader.tile.mr], [{ TILE: 4 }, 16, 4]);
});

test('a fused kernel has defines too', async () => {
  const source = readFileSync('examples/fused/four_steps.wgsl', 'utf8').replace('p += 4u', 'p += {{ STEP }}u');
  const manifest = { abi: 'fused', source: 'k.wgsl', defines: { SIDE: 8, STEP: 4 } };
  const path = written(
    { ...manifest, tile: { mr: 'SIDE', nr: 'SIDE' }, workgroup: ['SIDE / 4', 4] },
    { 'k.wgsl': source },
  );
  const kernel = await (await select([path], { SIDE: 16, STEP: 8 }))[0].load();
  assert.is(kernel.tile.mr, 16);
  assert.match(kernel.written.text, 'p += 8u');
});

test('a name that nobody has, and a value that cannot be used, are usage errors', async () => {
  assert.match(await refusal([STRIPS], { VECTOR: 2 }), /^UsageError: .*no selected kernel.*"VECTORS"/);
  assert.match(await refusal(['wasm_f32_4x8'], { TILE: 2 }), 'Shipped kernels have none');
  assert.match(await refusal([TILED], { TILE: 'wide' }), /^UsageError: --define TILE=wide .*takes a number/);
  assert.match(await refusal([STRIPS], { VECTORS: '2 +' }), /^UsageError: --define VECTORS=2 \+ does not suit/);
  assert.match(await refusal([STRIPS], { VECTORS: 0 }), /tile.nr: with VECTORS=0, "4 \* VECTORS" is 0/);
  assert.match(await refusal([written({ source: 'k.ts', args: [], tune: { T: [1] } })]), 'not under "defines"');
  const { code, stderr } = await tilecheck(['gate', STRIPS, '--define', 'VECTORS']);
  assert.is(code, 2);
  assert.match(stderr, 'NAME=VALUE');
});

test('a prebuilt module takes only the values that are passed to it', async () => {
  const defines = { TILE: 4, BLOCK: 8, BYTES: '4 * BLOCK' };
  const path = written({ source: 'k.wasm', defines, args: ['m', 'n', 'k', 'a', 'b', 'c', 'BYTES'] });
  assert.match(await refusal([path], { TILE: 8 }), 'k.wasm is already compiled');
  assert.is(await refusal([path], { BLOCK: 16 }), 'accepted');
});

test('to the gate a value is an edit, and the base keeps its own', async () => {
  const names = ['tiled.kernel.json', 'tiled.wgsl', 'operands.wgsl'];
  const { root } = createRepository(
    Object.fromEntries(names.map((name) => [name, readFileSync(join('examples/preprocessed', name), 'utf8')])),
  );
  const entries = await select([root], { TILE: 4 });
  const { change, notes, old } = await new BaseKernels(new GitBase(root, 'HEAD'), entries).compare(entries[0]);
  assert.equal([change, notes[0], old.invocations], ['changed', 'changed since the base: --define TILE=4', 64]);
});

test.run();
