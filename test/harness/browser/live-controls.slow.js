// The controls of the page of `serve`: Stop, the fields, and what a benchmark claims.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { launch } from './chromium.js';
import { withPage } from './live-page.js';
import { shader, wasmKernel, writeKernels } from './tiny-kernels.js';

const browser = await launch();
test.after(() => browser.close());

const cwd = writeKernels({ dot: wasmKernel(), cell: shader() });

const replaceAdapter = (page, code) =>
  page.route('**/worker.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `navigator.gpu.requestAdapter = ${code};${await response.text()}` });
  });

test('Stop keeps the results so far and gives no pass, and a reload keeps the settings', () =>
  withPage(
    browser,
    ['dot', 'wgsl_f32_32x32_register', 'cell'],
    { cwd },
    async ({ page, press, ending, download, reload }) => {
      await page.getByLabel('cell').uncheck();
      await page.getByLabel('quick').uncheck();
      await page.getByLabel('Seed').fill('7');
      await press('Test');
      await page.getByText('1 of 2 kernels finished').waitFor();
      assert.not.match(await page.locator('main').innerText(), /passed/i);
      // The focus has moved to Stop.
      await page.keyboard.press('Enter');
      assert.is(await ending(), '– Stopped, so there is no verdict.');
      assert.not.match(await page.locator('main').innerText(), /passed/i);
      const { ok, kernels } = await download();
      assert.equal([ok, kernels.map(({ status }) => status)], [false, ['pass', 'unavailable']]);
      assert.match(kernels[1].reason, 'stopped');
      for (const worker of page.workers()) await worker.waitForEvent('close');

      await reload();
      const ticks = await Promise.all(['dot', 'cell', 'quick'].map((label) => page.getByLabel(label).isChecked()));
      assert.equal([await page.getByLabel('Seed').inputValue(), ticks], ['7', [true, false, false]]);
    },
  ));

test('Enter in Shapes times the shapes, written as on the command line, until Stop', () =>
  withPage(browser, ['wasm_f32_4x4'], {}, async ({ page, press, ending, download }) => {
    await page.getByLabel('Shapes').fill('12,38,34; 6 x 5 x 4; 1x1x1 2x2x2,3x3x3 4x4x4 5x5x5 6x6x6 7x7x7 8x8x8');
    await page.getByLabel('Shapes').press('Enter');
    await page.getByText(/^timing [3-9] of 10/).waitFor();
    await press('Stop');
    assert.match(await ending(), 'Stopped');
    const { ok, results } = await download();
    const timed = results.map(({ m, n, k, verified }) => [m, n, k, verified]);
    assert.equal([ok, timed[0], timed[1], timed.length < 10], [false, [12, 38, 34, true], [6, 5, 4, true], true]);
  }));

test('Stop while a kernel is being opened does not fail it', () =>
  withPage(browser, ['cell'], { cwd }, async ({ page, press, ending }) => {
    const asked = page.waitForEvent('console', (line) => line.text() === 'asked');
    await replaceAdapter(page, "() => new Promise(() => console.log('asked'))");
    await press('Benchmark');
    await asked;
    await press('Stop');
    assert.match(await ending(), 'Stopped');
    assert.is(await page.locator('.fail').count(), 0);
  }));

test('a seed or a shape that the command line refuses starts no run', () =>
  withPage(browser, ['dot'], { cwd }, async ({ page, run }) => {
    for (const [label, text, why] of [
      ['Seed', '9007199254740993', 'from 0 to 9007199254740991'],
      ['Seed', '1e3', 'whole number'],
      ['Shapes', '64x64', 'is not a shape'],
      ['Shapes', '1x1x0', 'no work'],
      ['Threads', '65', 'from 1 to 64'],
    ]) {
      await page.getByLabel(label).fill(text);
      assert.match(await run('Benchmark'), new RegExp(`^✗ ${label}: .*${why}`));
      assert.is(await page.locator(':focus').inputValue(), text);
      await page.getByLabel(label).fill('');
    }
  }));

test('with no adapter, a benchmark of a shader times nothing', async () => {
  await withPage(browser, ['cell'], { cwd }, async ({ page, run, download }) => {
    await replaceAdapter(page, 'async () => null');
    assert.is(await run('Benchmark'), '– Nothing was timed.');
    assert.is((await download()).ok, false);
    assert.match(await page.locator('#results').innerText(), 'no WebGPU adapter');
  });
});

test('a benchmark of a shader asks for the optimized build, is headed by its adapter, and is explained', () =>
  withPage(browser, ['cell'], { cwd }, async ({ page, run, download }) => {
    await page.getByLabel('Shapes').fill('2x2x4');
    await page.getByLabel('explain').check();
    const [status] = await Promise.all([run('Benchmark'), page.waitForRequest(/job\?.*timing/)]);
    const { ok, environment } = await download();
    assert.equal([status, ok], ['✓ Timed.', true]);
    assert.match(environment.adapter.description, /\w/);
    assert.match(await page.locator('#results').innerText(), `wgsl on ${environment.adapter.description}: peak`);
    assert.match(await page.locator('.counts').innerText(), /bytes of storage read for each multiply-add\s+8/);
  }));

test.run();
