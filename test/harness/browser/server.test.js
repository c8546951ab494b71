// What the server gives out, and that the library bundles for a browser.

import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'devalue';
import { build } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { entryOf } from '#harness/browser/job.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { ROOT, tilecheck } from '../../support/cli.js';
import { serve } from './serving.js';

const server = await serve(['test/kernels/good/staged_f32_8x8.kernel.json']);
test.after(() => server.stop());

const get = (path, options) =>
  new Promise((resolve, reject) =>
    request(server.url, { path, ...options }, resolve)
      .on('error', reject)
      .end(),
  );

test('it listens on loopback, with the headers that threads need', async () => {
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/$/);
  const { statusCode, headers } = (await get('/')).resume();
  assert.equal(
    [statusCode, headers['cross-origin-opener-policy'], headers['cross-origin-embedder-policy']],
    [200, 'same-origin', 'require-corp'],
  );
});

test('it serves the named kernels and the page, and no file', async () => {
  assert.equal(
    parse(await text(await get('/job'))).kernels.map(({ info }) => info.name),
    ['staged_f32_8x8'],
  );
  for (const path of [
    '/package.json',
    '/../package.json',
    '/..%2f..%2fpackage.json',
    '/test/kernels/good/staged_f32_8x8.wgsl',
  ]) {
    assert.is((await get(path)).resume().statusCode, 404, path);
  }
  assert.is((await get('/events', { method: 'POST' })).resume().statusCode, 405);
});

test('a job takes only kernels that are on offer', async () => {
  const other = 'test/kernels/faulty/writes_nothing.kernel.json';
  const [{ info, error }] = parse(await text(await get(`/job?kernel=${other}`))).kernels;
  assert.equal([info.template, error.name], [undefined, 'UnavailableError']);
});

test('a job for timing has the build that the command line times', async () => {
  const manifest = 'test/kernels/good/clamp_f32_2x4.kernel.json';
  const own = await serve([manifest]);
  const job = await fetch(`${own.url}job?timing`)
    .then((response) => response.text())
    .finally(own.stop);
  const { load } = entryOf(parse(job).kernels[0]);
  const [checked, timed] = [await load(), await load({ optimize: true })];
  const { module } = await loadKernel(join(ROOT, manifest), { optimize: true });
  assert.equal([...timed.module], [...module]);
  assert.not.equal([...checked.module], [...module]);
});

test('it refuses a foreign Host header', async () => {
  const statusFor = async (host) => (await get('/job', { headers: { host } })).resume().statusCode;
  assert.equal(
    await Promise.all(['example.test', 'localhost.example.test:80', 'localhost:80'].map(statusFor)),
    [403, 403, 200],
  );
});

test('a port in use is bad usage, and no browser means unavailable', async () => {
  const taken = await tilecheck(['serve', 'wasm_f32_4x4', '--port', new URL(server.url).port]);
  const missing = await tilecheck(['test', 'wasm_f32_4x4', '--browser'], { env: { CHROME_PATH: 'no-such-browser' } });
  assert.equal([taken.code, missing.code], [2, 3]);
});

test('both entry points bundle for a browser with no Node built-ins', async () => {
  const stdin = { contents: "export * from 'tilecheck'; export * from 'tilecheck/harness';", resolveDir: ROOT };
  const { metafile } = await build({
    stdin,
    bundle: true,
    write: false,
    metafile: true,
    platform: 'browser',
    format: 'esm',
  });
  const inputs = Object.keys(metafile.inputs);
  assert.ok(inputs.includes('dist/src/index.js'));
  assert.equal(
    inputs.filter((file) => /\/node\/|node_modules\/(assemblyscript|binaryen|webgpu)\//.test(file)),
    [],
  );
});

test.run();
