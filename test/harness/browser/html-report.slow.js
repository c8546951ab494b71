// The HTML report in a real Chromium.

import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { launch, legibilityOf, PHONE } from './chromium.js';

const NAME = '<img src=x onerror="document.title=1"> & </script>';
const folder = scratchFolder();
const sample = join(ROOT, 'test/kernels/faulty/third_lane_repeats');
const manifest = join(folder, 'odd.kernel.json');
writeFileSync(
  manifest,
  JSON.stringify({ ...JSON.parse(readFileSync(`${sample}.kernel.json`, 'utf8')), name: NAME, source: `${sample}.ts` }),
);

const browser = await launch();
test.after(() => browser.close());

async function open(shape, options = {}) {
  const file = join(folder, 'report.html');
  const args = [
    'test',
    manifest,
    'wasm_f32_4x4',
    '--case',
    `matmul/${shape},data=fractional`,
    '--seed',
    '1',
    '--json',
    '--html',
    file,
  ];
  const [{ grid }] = JSON.parse((await tilecheck(args)).stdout).kernels[0].failures;
  const page = await browser.newPage(options);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, grid, file, requests, readout: () => page.locator('figure output').innerText() };
}

test('names stay text, nothing else is loaded, and a pass tells the bound it used', async () => {
  const { page, requests } = await open('m=3,n=7,k=2');
  assert.equal(
    [await page.locator('h2').innerText(), await page.locator('img').count(), requests.length],
    [NAME, 0, 1],
  );
  assert.match(await page.locator('tbody tr').nth(1).innerText(), /✓ pass\s+[1-9]\d*%\s+✓ 1/);
  assert.match(await page.locator('.command').innerText(), /^npx tilecheck test .* --seed 1 --case/);
});

test('the pointer and the arrow keys show found, expected and bound', async () => {
  const { page, grid, readout } = await open('m=3,n=7,k=2');
  const says = (cell) => `found ${grid.window.found[cell]}, expected ${grid.window.expected[cell]}, bound `;
  assert.match(await readout(), `row 0, column 6: ${says(6)}`);
  await page.locator('.heat-map').focus();
  for (const key of ['ArrowDown', 'ArrowRight', 'ArrowLeft']) await page.keyboard.press(key);
  assert.match(await readout(), `row 1, column 5: ${says(12)}`);
  await page.locator('.heat-map').hover({ position: { x: 5, y: 80 } });
  assert.match(await readout(), /^row 2, column 0: .*: right$/);
  assert.is((await page.locator('.crosses').getAttribute('d')).match(/M/g).length, 3);
});

test('on a phone the values can be read, and the first wrong cell is in view', async () => {
  const { page } = await open('m=10,n=7,k=2', PHONE);
  assert.equal(await legibilityOf(page), { smallest: 12, overflows: false });
  const { x, width } = await page.locator('.cursor').boundingBox();
  assert.ok(x > 0 && x + width < PHONE.viewport.width);
});

test('a tap selects a cell, whose reading stays on the screen at either end of a tall map', async () => {
  const { page, readout } = await open('m=28,n=7,k=2', { ...PHONE, viewport: { width: 390, height: 500 } });
  for (const row of [27, 4]) {
    await page.locator('.heat-map').tap({ position: { x: 30, y: 24 * row + 12 } });
    assert.match(await readout(), `row ${row}, column 1: `);
    const { y, height } = await page.locator('figure output').boundingBox();
    assert.ok(y >= 0 && y + height <= 500, `${y}`);
  }
});

test('a million cells make a small page, which is dark when asked', async () => {
  const { page, file, readout } = await open('m=1000,n=999,k=1', { colorScheme: 'dark' });
  assert.ok(statSync(file).size < 2 ** 20 && (await page.locator('*').count()) < 200);
  assert.match(await readout(), /column 998: .* wrong/);
  assert.is(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), 'rgb(20, 23, 28)');
});

test.run();
