// Each kind of advice on a wasm kernel, with the pair of kernels whose speeds bear it out.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertCounts, assertPair, profileOf, sampleNamed } from '../../support/profiles.js';

const PAIRS = [
  ['scalar-arithmetic', '1_scalar', '2_lanes', 'sum += load'],
  ['small-tile', '2_lanes', '3_tile', 'sums = f32x4.add'],
  ['spills', 'tile_6x16', 'tile_4x8', 'p < k'],
  ['calls', 'step_called', 'step_inlined', 'chosen(sum'],
  ['bounds-checks', 'rows_checked', 'rows_unchecked', 'unreachable()'],
  ['stored-sums', 'sums_in_memory', 'rows_unchecked', 'v128.store(out'],
  ['lane-moves', 'dot_early', 'dot_late', 'extract_lane'],
];

for (const pair of PAIRS) test(`${pair[0]}: ${pair[1]}, and not ${pair[2]}`, () => assertPair('wasm', pair));

test('a tuned tile has the counts that its source implies, and no advice', async () => {
  const profile = await profileOf(sampleNamed('wasm', 'tile_4x8'));
  assertCounts(profile, {
    vectorArithmetic: 16 / 32,
    loads: 6 / 32,
    stores: 0,
    multiplyAddsPerTurn: 32,
    liveVectors: 11,
  });
  assert.equal(profile.advice, []);
});

test.run();
