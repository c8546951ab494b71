// `serve` and `test --browser` in a real Chromium.

import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { launch } from './chromium.js';
import { serve } from './serving.js';

const sample = (name) => `test/kernels/${name}.kernel.json`;

async function withPage(kernels, body) {
  const [server, browser] = await Promise.all([serve(kernels), launch()]);
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(180_000);
    await page.goto(server.url);
    await page.getByLabel('quick').check();
    await body(page);
  } finally {
    server.stop();
    await browser.close();
  }
}

async function download(page) {
  const [file] = await Promise.all([page.waitForEvent('download'), page.getByText('Download JSON').click()]);
  return JSON.parse(readFileSync(await file.path(), 'utf8'));
}

test('the page tests both backends, shows the grid, and offers the JSON', () =>
  withPage([sample('good/staged_f32_8x8'), sample('faulty/third_lane_repeats')], async (page) => {
    assert.ok(await page.evaluate(() => crossOriginIsolated));
    await page.getByLabel('Seed').fill('7');
    await page.getByRole('button', { name: 'Test' }).click();
    const { seed, kernels, environment } = await download(page);
    assert.equal([seed, kernels.map(({ status }) => status)], [7, ['pass', 'fail']]);
    assert.match(environment.engine, 'Chrome');
    assert.match(await page.locator('figure output').innerText(), /row 0, column 2: .* wrong/);
  }));

test('the page times a kernel on two threads, verified', () =>
  withPage(['wasm_f32_4x8'], async (page) => {
    await page.getByLabel('Shapes').fill('256x256x256');
    await page.getByLabel('Threads').fill('2');
    await page.getByRole('button', { name: 'Benchmark' }).click();
    const [{ kernel, threads, verified, gflops }] = (await download(page)).results;
    assert.equal([kernel, threads, verified, gflops > 0], ['wasm_f32_4x8', 2, true, true]);
  }));

test('the page answers while a kernel hangs, and fails it', () =>
  withPage([sample('faulty/k_zero_spins')], async (page) => {
    await page.getByRole('button', { name: 'Test' }).click();
    await page.getByText(/of \d+ cases/).waitFor();
    await page.getByText('Kernels (1)').click();
    assert.is(await page.locator('#download a').count(), 0);
    assert.is((await download(page)).kernels[0].failures[0].kind, 'timeout');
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
