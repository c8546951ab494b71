import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { json } from '../../support/host-kernels.js';

test('`new --host` writes a kernel that passes with no warning', async () => {
  const dir = scratchFolder();
  assert.is((await tilecheck(['new', 'mine', '--host', '--dir', dir])).code, 0);
  const [{ status, warnings, notChecked }] = (await json(['test', dir, '--host-code', '--quick'])).kernels;
  assert.equal([status, warnings, notChecked], ['pass', [], []]);
});

test.run();
