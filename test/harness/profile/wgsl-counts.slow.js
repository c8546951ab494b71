// The counts of shaders in several styles, against what their sources imply.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { KERNELS } from '../../support/direct-kernels.js';
import { folderWith } from '../../support/kernels.js';
import { assertCounts, lineAt, profileOf, sampleNamed } from '../../support/profiles.js';

const sample = (name) => profileOf(join(KERNELS, `${name}.kernel.json`));

function fused(body, tile = { mr: 32, nr: 32 }) {
  const source = `fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {
    let corner = origin + place * vec2(ROWS, COLS);
    var sums: Block;
    ${body}
    return sums;
  }`;
  const manifest = JSON.stringify({ abi: 'fused', source: 'k.wgsl', tile });
  return profileOf(folderWith({ 'k.wgsl': source, 'k.kernel.json': manifest }));
}

test('a staged tile of 64×64 cells and 16 steps', async () => {
  assertCounts(await profileOf(sampleNamed('wgsl', 'staged')), {
    storageBytes: 8 / 64,
    workgroupBytes: 8 / 4,
    barriers: 2 / 16,
    idleLanes: 0,
    workgroups: 256,
    cardFill: 1,
  });
});

test('workgroups are those of the shape that is asked for, whose edge leaves lanes idle', async () => {
  const profile = await profileOf(sampleNamed('wgsl', '2_coalesced'), [{ m: 160, n: 4, k: 64 }]);
  assert.equal(profile.shape, { m: 160, n: 4, k: 64 });
  assertCounts(profile, { workgroups: 10, idleLanes: 0.75, cardFill: 2560 / 2 ** 15 });
});

test('sizes that are read from a header in every turn count once', async () => {
  assertCounts(await sample('styles/header_in_buffer'), { storageBytes: 8 });
});

test('quantized weights, a queue of tiles, and the pass that multiplies', async () => {
  assertCounts(await sample('styles/q4_in_halves'), { storageBytes: 4 + 18 / 32 });
  assertCounts(await sample('formats/persistent_queue'), { storageBytes: 8, workgroups: 4 });
  assert.is((await sample('passes/wgsl_pack')).pass, 'pass 2 (multiply)');
});

test("a fused loop's loads count once though it repeats them, and at the user's line", async () => {
  const profile = await fused(`for (var p = 0u; p < k; p++) {
    for (var r = 0u; r < ROWS; r++) { for (var c = 0u; c < COLS; c++) {
      sums[r][c] += load_a(corner.x + r, p) * load_b(p, corner.y + c);
    } }
  }`);
  // The source has two loads for each multiply-add. Five of a turn's 32 differ, and early turns share some.
  assert.ok(profile.counts.scalarLoads > 4 / 16 && profile.counts.scalarLoads <= 5 / 16);
  const [advice] = profile.advice;
  assert.is(advice.name, 'narrow-loads');
  assert.match(lineAt(advice.place), 'load_a(');
});

test('a shader that never ends gets a reason', async () => {
  const { reason, advice } = await fused('loop { if (k == 0u) { break; } }', { mr: 4, nr: 4 });
  assert.match(reason, 'too long');
  assert.equal(advice, []);
});

test('with no adapter the command still gives profiles, also of auto', async () => {
  const manifest = sampleNamed('wgsl', '3_blocked');
  const bench = (...flags) =>
    tilecheck(['bench', '--explain', manifest, 'auto', '--backend', 'wgsl', ...flags], {
      env: { TILECHECK_DRIVER: 'none' },
    });
  const { code, stdout } = await bench('--json');
  assert.is(code, 3);
  const [auto, own] = JSON.parse(stdout).profiles;
  assert.equal([auto.kernel, auto.advice, own.kernel], ['auto', [], '3_blocked']);
  assert.match(auto.chosen, /^wgsl_f32/);
  const [{ place, change }] = own.advice;
  const text = (await bench()).stdout;
  const line = readFileSync(manifest.replace('kernel.json', 'wgsl'), 'utf8').split('\n')[place.line - 1];
  for (const part of [`3_blocked.wgsl:${place.line}`, line.trim(), change, 'No advice.']) assert.match(text, part);
});

test.run();
