// Every faulty sample gets one finding that names its cause.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { formatFailure } from '#harness/report/terminal.js';
import { KERNELS } from '../../support/direct-kernels.js';
import { shareOf } from '../../support/share.js';

const CAUSES = {
  bias_after_clamp: ['The col-add of bias is applied after the scalar-max of lo', 'the lower clamp bites'],
  clamp_misses_lane: ['The scalar-min of hi is skipped', 'column 3 of a tile'],
  clears_its_bias: ['bias is an input', 'clears_its_bias.ts:60'],
  deep_k_wraps: ['The k index into B wraps at 4096', 'k ≥ 4097'],
  edge_row_stored: ['past the end of c', 'm mod 2 = 1', 'edge_row_stored.ts:57'],
  k_tail_dropped: ['The last k step is dropped', 'k mod 2 = 1'],
  k_zero_spins: ['timeout', 'only when k = 0'],
  lda_ignored: ['lda is larger than dense'],
  load_past_k: ['is out of range', 'k mod 8 ≠ 0', 'load_past_k.wgsl:23'],
  low_bits_lost: ['A is cut to 16 of its 24 significant bits'],
  neighbour_race: ['Race on swap', 'neighbour_race.wgsl:34'],
  no_barrier_after_use: ['No workgroupBarrier() comes between them', 'k ≥ 9'],
  pair_sum_wraps: ['Each sum of 4 products wraps at 16 bits'],
  reads_old_c: ['The old contents of C leak in', 'the old C holds NaN'],
  signed_relaxed_dot: ['B has its bytes read as unsigned'],
  store_past_last_row: ['is out of range', 'm mod 8 ≠ 0', 'store_past_last_row.wgsl:31'],
  third_lane_repeats: ['Column 2 holds the value of column 0', 'n mod 4 = 3'],
  too_much_workgroup_memory: ['24832 bytes of workgroup memory'],
  unused_overread: ['"overread": 4', 'n mod 4 = 3', 'unused_overread.ts:5'],
  writes_nothing: ['never written'],
};

const manifests = shareOf(Object.keys(CAUSES)).map((name) => join(KERNELS, 'faulty', `${name}.kernel.json`));
const { kernels } = await checkKernels(manifests, { seed: 1 });

test('the list is whole', () => {
  const expected = JSON.parse(readFileSync(join(KERNELS, 'faulty/expected.json'), 'utf8'));
  assert.equal(Object.keys(expected).sort(), Object.keys(CAUSES));
  assert.is(kernels.length, manifests.length);
});

for (const kernel of kernels) {
  test(kernel.name, () => {
    const findings = kernel.failures.filter(({ sameCause }) => !sameCause);
    assert.is(findings.length, 1);
    const text = formatFailure(kernel, findings[0], { width: 10000 });
    for (const cause of CAUSES[kernel.name]) assert.match(text, cause);
    assert.ok(findings[0].m * findings[0].n <= 16);
  });
}

test.run();
