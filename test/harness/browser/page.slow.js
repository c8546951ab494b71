// `serve` and `test --browser` in a real Chromium.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { launch } from './chromium.js';
import { withPage } from './live-page.js';

const sample = (name) => `test/kernels/${name}.kernel.json`;

const browser = await launch();
test.after(() => browser.close());

test('the page tests both backends, shows the grid, and offers the JSON', () =>
  withPage(
    browser,
    [sample('good/staged_f32_8x8'), sample('faulty/third_lane_repeats')],
    {},
    async ({ page, download }) => {
      assert.ok(await page.evaluate(() => crossOriginIsolated));
      await page.getByLabel('Seed').fill('7');
      await page.getByRole('button', { name: 'Test' }).click();
      const { seed, kernels, environment } = await download();
      assert.equal([seed, kernels.map(({ status }) => status)], [7, ['pass', 'fail']]);
      assert.match(environment.engine, 'Chrome');
      assert.match(await page.locator('figure output').innerText(), /row 0, column 2: .* wrong/);
    },
  ));

test('the page times a kernel on two threads, verified', () =>
  withPage(browser, ['wasm_f32_4x8'], {}, async ({ page, download }) => {
    await page.getByLabel('Shapes').fill('256x256x256');
    await page.getByLabel('Threads').fill('2');
    await page.getByLabel('explain').check();
    await page.getByRole('button', { name: 'Benchmark' }).click();
    const [{ kernel, threads, verified, gflops }] = (await download()).results;
    assert.equal([kernel, threads, verified, gflops > 0], ['wasm_f32_4x8', 2, true, true]);
    assert.match(await page.locator('.counts').innerText(), /multiply-adds in a turn of the k loop\s+\d+/);
  }));

test('the page answers while a kernel hangs, and fails it', () =>
  withPage(browser, [sample('faulty/k_zero_spins')], {}, async ({ page, download }) => {
    await page.getByRole('button', { name: 'Test' }).click();
    await page.getByText(/of \d+ cases/).waitFor();
    assert.ok(await page.getByRole('button', { name: 'Stop' }).isVisible());
    assert.is(await page.locator('#download a').count(), 0);
    assert.is((await download()).kernels[0].failures[0].kind, 'timeout');
  }));

test('--browser gives the usual exit codes and JSON', async () => {
  const inBrowser = (...args) => tilecheck(['test', '--browser', '--json', ...args]);
  const passed = await inBrowser('wasm_f32_3x12_relaxed', 'wgsl_f32_32x32_register', '--suite', 'frame');
  assert.equal([passed.code, JSON.parse(passed.stdout).kernels.map(({ cases }) => cases)], [0, [8, 8]]);
  const failed = await inBrowser(sample('faulty/neighbour_race'), '--suite', 'sanitized', '--quick');
  assert.is(failed.code, 1);
  assert.match(JSON.parse(failed.stdout).kernels[0].failures[0].replay, /--browser$/);
  assert.is((await inBrowser('wasm_f32_4x4', '--suite', 'none')).code, 2);
});

test.run();
