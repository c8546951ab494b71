// Host kernels under `gate --base` and `bench`, and the one that `new --host` writes.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { hostKernel } from '../../support/host-kernels.js';
import { createRepository, sample } from '../../support/repository.js';

const TINY = { shape: { m: 2, n: 2, k: 2 } };
const HOST = JSON.stringify({ abi: 'host', source: 'k.mjs', entry: 'naive', ...TINY });

async function json(args, options) {
  const { code, stdout, stderr } = await tilecheck([...args, '--json', '--seed', '1'], options);
  assert.ok(stdout, stderr);
  return { code, ...JSON.parse(stdout) };
}

const gate = async (cwd, ...flags) =>
  (await json(['gate', '--base', 'HEAD', '--repeat', '1', '--threshold', '999999', ...flags], { cwd })).kernels[0];

test('with --host-code, a kernel whose import changed is checked and timed against its old self', async () => {
  const files = {
    'k.kernel.json': HOST,
    'k.mjs': `export * from './naive.mjs';`,
    'naive.mjs': sample('host/naive.js'),
  };
  const { root, write } = createRepository(files);
  write({ 'naive.mjs': `${files['naive.mjs']}// edited` });
  const { status, base } = await gate(root, '--host-code');
  assert.equal([status, base.change, base.timings.length], ['pass', 'changed', 1]);
});

test('a kernel that was a host kernel at the base is not timed against it without --host-code', async () => {
  const telltale = join(scratchFolder(), 'ran');
  const module = `(await import('node:fs')).writeFileSync(${JSON.stringify(telltale)}, '');`;
  const { root, write } = createRepository({ 'k.kernel.json': HOST, 'k.mjs': module });
  const bindings = { A: 'a', B: 'b', C: 'c' };
  write({
    'k.kernel.json': JSON.stringify({
      source: 'k.wgsl',
      tile: { mr: 1, nr: 1 },
      shape: { m: 1, n: 1, k: 1 },
      bindings,
      dispatch: [1],
    }),
    'k.wgsl': `@group(0) @binding(0) var<storage> A: array<f32>; @group(0) @binding(1) var<storage> B: array<f32>;
      @group(0) @binding(2) var<storage, read_write> C: array<f32>;
      @compute @workgroup_size(1) fn main() { C[0] = A[0] * B[0]; }`,
  });
  const { status, notes } = await gate(root);
  assert.equal([status, existsSync(telltale)], ['pass', false]);
  assert.match(notes.join(), /was a host kernel at the base/);
});

test('bench gives the time on the device and that of the whole call', async () => {
  const small = { shape: { m: 8, n: 8, k: 8 } };
  const kernels = [
    hostKernel('export default matmul;', { name: 'device', ...small }),
    hostKernel('export default naive;', { name: 'processor', ...small }),
  ];
  const { code, results } = await json(['bench', ...kernels, '--shape', '8x8x8', '--time', '0.01']);
  const [device, processor] = results;
  assert.equal([code, device.verified, processor.verified], [0, true, true]);
  assert.ok(device.deviceMs > 0 && device.callMs > 0 && processor.callMs > 0);
  assert.equal([device.ms, device.clock], [device.deviceMs, 'device']);
  assert.equal([processor.ms, processor.clock, processor.deviceMs], [processor.callMs, 'host', undefined]);
});

test('`new --host` writes a kernel that passes with no warning', async () => {
  const dir = scratchFolder();
  assert.is((await tilecheck(['new', 'mine', '--host', '--dir', dir])).code, 0);
  const [{ status, warnings, notChecked }] = (await json(['test', dir, '--host-code', '--quick'])).kernels;
  assert.equal([status, warnings, notChecked], ['pass', [], []]);
});

test.run();
