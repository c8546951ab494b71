import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { json } from '../../support/host-kernels.js';
import { launch } from '../browser/chromium.js';
import { exported } from './exported.js';

const NAMES = ['wasm_f32_4x8_relaxed', 'wgsl_f32_32x64_staged'];
const reports = [];
for (const name of NAMES) reports.push((await exported(name, { epilogue: ['col-add', 'relu'] })).report);

/** Runs in the page. */
async function multiply(name) {
  const { load, requestDevice, matmul } = await import(`./${name}.js`);
  const kernel = await load(await requestDevice?.());
  const unpacked = { n: 2, k: 3, b: Float32Array.of(1, 2, 3, 4, 5, 6) };
  const inputs = { m: 2, a: Float32Array.of(1, 0, 0, 1, 1, 1), bias: Float32Array.of(-5, 1) };
  const c = await kernel.run({ ...inputs, b: await kernel.pack(unpacked) });
  return [[...c], [...(await matmul({ ...inputs, ...unpacked }))]];
}

test('Chromium runs an export from a server that has nothing else', async () => {
  const files = new Map(reports.flatMap((report) => report.files).map((file) => [`/${basename(file)}`, file]));
  const server = createServer(({ url }, response) => {
    response.setHeader('Content-Type', url.endsWith('.js') ? 'text/javascript' : 'text/html');
    response.end(files.has(url) ? readFileSync(files.get(url)) : '');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    const expected = [0, 3, 4, 13];
    for (const name of NAMES) assert.equal(await page.evaluate(multiply, name), [expected, expected], name);
  } finally {
    await browser.close();
    server.close();
  }
});

test('test --browser checks an export, and its .wasm with it', async () => {
  const manifests = reports.map(({ manifest }) => manifest);
  const { code, kernels } = await json(['test', ...manifests, '--browser', '--case', 'matmul/m=5,n=9,k=7']);
  assert.equal([code, ...kernels.map(({ status }) => status)], [0, 'pass', 'pass'], JSON.stringify(kernels));
});

test.run();
