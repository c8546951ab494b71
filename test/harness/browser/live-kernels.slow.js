// The page of `serve` follows its server: kernels come, go and break, and the server stops and starts.

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { launch, legibilityOf, PHONE } from './chromium.js';
import { withPage } from './live-page.js';
import { faultyKernel, wasmKernel, writeKernels } from './tiny-kernels.js';

const browser = await launch();
test.after(() => browser.close());

test('a kernel that is added to the folder is listed and fails, with a reload or without', () => {
  const cwd = writeKernels({ right: wasmKernel() });
  return withPage(browser, ['.'], { cwd }, async ({ page, run, reload, verdicts }) => {
    writeKernels({ added: faultyKernel() }, cwd);
    await reload();
    assert.ok(await page.getByLabel('added').isChecked());
    writeKernels({ later: wasmKernel() }, cwd);
    assert.is(await run('Test'), '✗ Did not pass.');
    assert.equal(await verdicts(), ['added fail', 'right pass', 'later pass']);
    assert.match(
      await page.locator('.command').first().innerText(),
      /^npx tilecheck test added.kernel.json .* --browser$/,
    );
  });
});

test('after a restart with other kernels, the ticked one runs, or is said to be gone', () => {
  const cwd = writeKernels({ first: faultyKernel(), second: wasmKernel(), third: faultyKernel() });
  return withPage(browser, ['first', 'second'], { cwd }, async ({ page, port, restart, run, verdicts }) => {
    await page.getByLabel('first').uncheck();
    await restart(['second', 'third', '--port', port]);
    assert.is(await run('Test'), '✓ Passed.');
    assert.equal(await verdicts(), ['second pass']);
    await restart(['first', '--port', port]);
    assert.match(await run('Test'), 'No verdict');
    assert.match(await page.locator('#results').innerText(), 'second.kernel.json is no longer served');
  });
});

test('a broken or missing manifest shows its error and its code frame, and the others run', () => {
  const names = ['right', 'broken', 'removed', 'sourceless'];
  const cwd = writeKernels(Object.fromEntries(names.map((name) => [name, wasmKernel()])));
  const manifests = names.map((name) => `${name}.kernel.json`);
  return withPage(browser, manifests, { cwd, ...PHONE }, async ({ page, run, reload, download }) => {
    writeFileSync(join(cwd, manifests[1]), '{\n  "source": "<b>.wat"\n  "entry": "dot"\n}');
    for (const file of [manifests[2], 'sourceless.wat']) rmSync(join(cwd, file));
    await reload();
    assert.match(await page.locator('#broken pre').innerText(), /"<b>.wat"\n> 3 \| {3}"entry": "dot"\n {4}\| {3}\^/);
    assert.is(await run('Test'), '– No verdict: 3 kernels did not run.');
    const { ok, kernels } = await download();
    assert.equal(
      [ok, kernels.map(({ status }) => status)],
      [false, ['pass', 'unavailable', 'unavailable', 'unavailable']],
    );
    assert.is(await page.locator('#results pre').count(), 2);
    assert.equal(await legibilityOf(page), { smallest: 13, overflows: false });
  });
});

test('without its server the page has no verdict, and gives the command that brings it back', () => {
  const cwd = writeKernels({ right: wasmKernel() });
  return withPage(browser, ['right'], { cwd }, async ({ page, port, stopServer, restart, press, ending, run }) => {
    const assertLost = async (status) => {
      assert.is(status, '– No verdict: the server has stopped.');
      assert.is(await page.locator('#download a, table').count(), 0);
      assert.is(await page.locator('.command').innerText(), `npx tilecheck serve right --port ${port}`);
    };
    await page.getByLabel('Shapes').fill('1x1x64; 1x1x128; 1x1x256');
    await press('Benchmark');
    await page.getByText(/^(checking|timing)/).waitFor();
    await stopServer();
    await assertLost(await ending());
    await assertLost(await run('Test'));
    await restart(['right', '--port', port]);
    assert.is(await run('Test'), '✓ Passed.');
  });
});

test.run();
