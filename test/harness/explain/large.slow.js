// A fault that only a large case shows is shrunk to its limit, and its condition holds beyond the cases that were planned.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findingsFor } from '../../support/diagnosis.js';

const largeFinding = async (name, id) =>
  (await findingsFor(`depth/${name}`, { cases: [`large/${id}`], every: 19, hints: false }))[0];

test('a limit on the volume, and blocks that overwrite each other', async () => {
  const { m, n, k, diagnosis } = await largeFinding('big_path_overwrites', 'm=71,n=67,k=601,data=exact,lda=padded');
  assert.ok(m * n * k < 1.05 * 2 ** 21);
  assert.match(
    diagnosis,
    /^Only the last block of 256 k steps counts[^.]*\. Fails only when m·n·k ≥ 2000000 and k ≥ 257 \(/,
  );
});

test('a fault that shrinks to one long row is not said to need one', async () => {
  const { m, n, diagnosis } = await largeFinding('magic_division', 'm=3,n=69999,k=3,data=exact');
  assert.ok(m * n < 2 ** 17);
  // 1 × 65537 fails, and so does 2000 × 3001.
  const [, area] = /^Fails only when m·n ≥ (\d+) \(/.exec(diagnosis) ?? assert.unreachable(diagnosis);
  assert.ok(area > 2 ** 15 && area <= 65537, diagnosis);
});

test('a limit on two axes, and no place that is an accident of the smallest case', async () => {
  const { m, n, k, diagnosis } = await largeFinding('baked_swizzle', 'm=150,n=43,k=3,data=exact');
  assert.equal([m, n, k], [65, 9, 1]);
  assert.match(diagnosis, /Fails only when m ≥ 65 and n ≥ 9 \(/);
  assert.not.match(diagnosis, /of a tile|edge/);
});

test('scalars that choose a path are part of the condition', async () => {
  const id = 'm=5,n=7,k=700,data=exact,x.alpha=1,x.beta=0';
  const { k, diagnosis } = await largeFinding('alpha1_beta0_second_block', id);
  assert.is(k, 257);
  for (const part of ['k ≥ 257', 'alpha = 1', 'beta = 0']) assert.match(diagnosis, part);
});

test.run();
