// No diagnosis offers a manifest that only hides the fault, or names a cause that is not the kernel's.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findingsFor, wordsOf } from '../../support/diagnosis.js';

test('an alignment that only closes the faulty path at most sizes is not offered', async () => {
  const cases = ['layout/m=3,n=2,k=3,batch=2,data=exact,stridec=padded'];
  const findings = await findingsFor('depth/batch_collapse', { cases });
  assert.equal([findings[0].kind, findings[0].places.at(-1).line], ['stray-write', 18]);
  assert.not.match(wordsOf(findings), /align|pass with/);
});

test('dirty scratch is not taken for the old C', async () => {
  const words = wordsOf(await findingsFor('depth/packer_padding', { every: 11 }));
  assert.match(words, 'The result depends on what the scratch work held before the call');
  assert.match(words, '"zeroed": true}}, but then the caller must clear work before every call');
  assert.not.match(words, /\bC\b/);
});

test('overread is offered for a load that overhangs, and not for a wrong index', async () => {
  const overhang = wordsOf(await findingsFor('faulty/unused_overread'));
  assert.match(overhang, '"overread": 4 }, but then the caller must keep 4 bytes readable past each input');
  assert.not.match(wordsOf(await findingsFor('faulty/lda_ignored')), /overread|pass with/);
});

test('a kernel that returns early is not said to miscount its k steps', async () => {
  const cases = ['layout/m=3,n=2,k=1024,data=exact,vary.G=512'];
  const words = wordsOf(await findingsFor('reported/block_size_unhandled', { cases, hints: false }));
  assert.match(words, 'No k step reaches the wrong cells');
  assert.match(words, 'G = 512');
  assert.not.match(words, 'k mod');
});

const MODEL_DATA = {
  tail_times_zero: [
    'm=5,n=2,k=3,data=spoilt',
    'A NaN or an infinity in one row of A reaches the results of other rows',
  ],
  zero_row_loses_bias: ['m=5,n=2,k=3,data=zero-a', 'Where a row of A is all zero, the result is 0'],
  e4m3_no_subnormals: ['m=5,n=19,k=33,data=codes', 'B is read with a leading 1 where it is subnormal'],
};

for (const [name, [id, says]] of Object.entries(MODEL_DATA)) {
  test(says, async () => {
    assert.match(wordsOf(await findingsFor(`depth/${name}`, { cases: [`data/${id}`], hints: false })), says);
  });
}

const ROWS = 'for (let i = 0; i < m; i++) for';
const byRows = (from, to) =>
  findingsFor('formats/row_zero_points', { keys: { tile: { mr: 2, nr: 1 } }, edit: ['row_zero_points.ts', from, to] });

test('a limit on m is offered to a micro-kernel, and not where later rows read the first tile', async () => {
  const microKernel = wordsOf(await byRows(ROWS, ROWS.replace('< m', '< min(m, 2)')));
  assert.match(microKernel, '"shape": {"m": {"max": 2}}, but then the caller must loop over the tiles along m');
  const repeats = wordsOf(await byRows('x + i * k', 'x + (i % 2) * k'));
  assert.match(repeats, 'The field x is read from an earlier row: the index i wraps at 2.');
  assert.not.match(repeats, /"shape"|pass with/);
});

test("a shader's wrong values lead with the line that the sanitizer finds in the smallest case", async () => {
  const [first, second] = await findingsFor('faulty/load_past_k', {
    cases: ['matmul/m=3,n=3,k=5,bind=guarded,data=exact'],
    every: Infinity,
    hints: false,
  });
  assert.equal([first.kind, first.places[0].line, second.kind, second.sameCause], ['stray-read', 23, 'mismatch', true]);
  assert.match(first.case, 'run=sanitized');
});

test.run();
