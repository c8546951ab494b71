// Faults that only a kernel's real tile leads to, under manifests that leave it out or understate it.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withLikelyTile } from '#harness/subjects/direct/likely-tile.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, variant, writeFiles } from '../../../support/direct-kernels.js';
import { gemmManifest, gemmSource } from '../../../support/kernels.js';

const staged = (keys, edit) => loadKernel(variant('good/staged_f32_8x8', { keys, edit }));

test('an absent tile is reported as 1×1, and planned as the dispatch shows it', async () => {
  const shown = async (dispatch) => {
    const kernel = await staged({ tile: undefined, dispatch });
    assert.equal(kernel.tile, { mr: 1, nr: 1, kr: 1 });
    const { mr, nr } = withLikelyTile(kernel).tile;
    return [mr, nr];
  };
  assert.equal(await shown(['ceil(n / 32)', 'floor((m + 5) / 6)']), [6, 32]);
  assert.equal(await shown(['ceil(m * n / 64)']), [1, 64]);
  assert.equal(await shown(['n', 'm']), [1, 1]);
});

test('a missing barrier between turns is found though no kr is stated', async () => {
  const kernel = await staged({ tile: undefined });
  const text = kernel.template.text;
  const last = text.lastIndexOf('workgroupBarrier();');
  const racy = await staged({ tile: undefined }, ['staged_f32_8x8.wgsl', text.slice(last), text.slice(last + 19)]);
  await assertFails(racy, 'race', { quick: true, only: /^sanitized/ });
});

const FAULTS = {
  'one pair of remainders of a 6×16 tile': 'm > 6 && m % 6 == 5 && n > 16 && n % 16 == 11',
  'one remainder of a turn of 64 steps': 'k > 64 && k % 64 == 41',
};

for (const [what, when] of Object.entries(FAULTS)) {
  for (const tile of [undefined, { mr: 2, nr: 4 }]) {
    test(`${what} is reached with the tile ${JSON.stringify(tile)}`, async () => {
      const files = { 'k.ts': gemmSource(`${when} ? sum + 1 : sum`), 'k.kernel.json': gemmManifest('k.ts', { tile }) };
      await assertFails(await loadKernel(writeFiles(files)), 'mismatch', { only: /^matmul/ });
    });
  }
}

test.run();
