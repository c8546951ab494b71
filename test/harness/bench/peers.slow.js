// The peers on real products. It installs them, in a folder of its own.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { PEER_NAMES } from '#harness/bench/peers/list.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

test('every peer is timed and verified on wasm, also where lanes repeat, and prints nothing', async () => {
  const env = { TILECHECK_PEERS: scratchFolder() };
  assert.is((await tilecheck(['peers'], { env })).code, 0);
  const shapes = ['--shape', '7x5x3', '--shape', '2x1100x512'];
  const args = ['bench', 'auto', '--peers', '--backend', 'wasm', '--time', '0.01', '--no-baseline', '--json'];
  const { stdout, stderr } = await tilecheck([...args, ...shapes], { env });
  const verified = JSON.parse(stdout).results.filter((row) => row.peer && row.verified);
  assert.equal(verified.map(({ kernel }) => kernel).sort(), [...PEER_NAMES, ...PEER_NAMES].sort());
  assert.is(stderr, '');
});

test.run();
