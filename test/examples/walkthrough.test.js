// The failure and the fix of docs/walkthrough.md, taken from the page itself.

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { scratchFolder } from '../support/folders.js';

const page = readFileSync('docs/walkthrough.md', 'utf8');
const [, id] = /--case "(.*)"/.exec(page);
const replay = (folder) => checkKernels(folder, { seed: 1, cases: [id] });

test('the kernel fails as the page says', async () => {
  const [{ diagnosis }] = (await replay('examples/walkthrough')).kernels[0].failures;
  assert.match(diagnosis, 'subnormal');
  assert.ok(page.includes(diagnosis), diagnosis);
});

test("the page's fix mends it", async () => {
  const folder = scratchFolder();
  cpSync('examples/walkthrough', folder, { recursive: true });
  const [, before, after] = /```diff\n-(.*)\n\+(.*)\n```/.exec(page);
  const source = join(folder, 'q4_gemm.as.ts');
  writeFileSync(source, readFileSync(source, 'utf8').replace(before, after));
  assert.ok((await replay(folder)).ok);
});

test.run();
