// Each kind of advice on a shader, with the pair of kernels whose speeds bear it out.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertPair, profileOf, sampleNamed } from '../../support/profiles.js';

const PAIRS = [
  ['scattered-access', '1_naive', '2_coalesced', 'let left = a['],
  ['small-block', '2_coalesced', '3_blocked', 'let left = a['],
  ['small-block', 'staged_one_cell', 'staged', 'columns[j] = right['],
  ['narrow-loads', '3_blocked', '4_vectors', 'vec4f(b[at]'],
  ['bank-conflicts', 'staged_unpadded', 'staged', 'columns[j] = right['],
  ['barriers', 'staged_shallow', 'staged', 'workgroupBarrier()'],
  ['idle-lanes', 'lanes_16', 'lanes_64', '@workgroup_size'],
  ['few-workgroups', 'one_row_whole_k', 'one_row_shared_k', 'p < sizes.k'],
];

for (const pair of PAIRS) test(`${pair[0]}: ${pair[1]}, and not ${pair[2]}`, () => assertPair('wgsl', pair));

test('the tuned samples get no advice', async () => {
  for (const name of ['4_vectors', 'staged', 'one_row_shared_k'])
    assert.equal((await profileOf(sampleNamed('wgsl', name))).advice, []);
});

test.run();
