// What a report's page shows of how a kernel is built, and of the code that never ran.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { variant } from '../../support/direct-kernels.js';
import { scratchFolder } from '../../support/folders.js';
import { launch, legibilityOf, PHONE } from './chromium.js';
import { shader, writeKernels } from './tiny-kernels.js';

const browser = await launch();
test.after(() => browser.close());

/** The page is made by `merge`, so all that it shows has been through the JSON. */
async function open(...runs) {
  const folder = scratchFolder();
  for (const [index, args] of runs.entries())
    writeFileSync(join(folder, `${index}.json`), (await tilecheck(['test', ...args, '--json', '--seed', '1'])).stdout);
  const file = join(folder, 'report.html');
  const { stderr } = await tilecheck(['merge', folder, '--html', file]);
  assert.match(readFileSync(file, 'utf8'), '<title>tilecheck passed', stderr);
  const page = await browser.newPage(PHONE);
  await page.goto(pathToFileURL(file).href);
  return page;
}

test('a warning comes with the source, marked where no shard went', async () => {
  const dead = 'if (size.z > 99u) { sum = 1.0; } // </pre><img src=x>';
  const folder = writeKernels({ spare: shader(dead) });
  const page = await open([folder, '--shard', '1/2'], [folder, '--shard', '2/2']);
  assert.match(await page.locator('.warning h3').innerText(), 'unreached-code');
  assert.equal(await page.locator('.listing mark').allInnerTexts(), [`  ${dead}`]);
  assert.equal([await page.locator('.listing .line').count(), await page.locator('img').count()], [11, 0]);
  assert.equal(await legibilityOf(page), { smallest: 13, overflows: false });
});

test('fields, passes, the shaders of a host kernel and the source of a wasm one are there to unfold', async () => {
  const names = ['formats/zero_point_rows', 'passes/wgsl_quantize', 'host/engine', 'coverage/rare_paths'];
  const page = await open([...names.map((name) => variant(name)), '--quick', '--suite', 'state']);
  for (const summary of await page.locator('summary').all()) await summary.press('Enter');
  const [fields, passes, host, wasm] = await page.locator('section').allInnerTexts();
  assert.match(fields, /\d fields\s+field\s+type[\s\S]*B\[p, j\] = /);
  assert.match(passes, /2 passes\s+quantize in .*wgsl_quantize.wgsl\s+multiply in /);
  assert.match(host, /Generated shader 1[\s\S]*@compute[\s\S]*Generated shader 2/);
  assert.match(wasm, /rare_paths.ts: code that never ran starts on lines[\s\S]*export function/);
  assert.is((await legibilityOf(page)).overflows, false);
});

test.run();
