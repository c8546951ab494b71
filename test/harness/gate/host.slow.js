// Host kernels under `gate --base`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratchFolder } from '../../support/folders.js';
import { json } from '../../support/host-kernels.js';
import { createRepository, sample } from '../../support/repository.js';

const TINY = { shape: { m: 2, n: 2, k: 2 } };
const HOST = JSON.stringify({ abi: 'host', source: 'k.mjs', entry: 'naive', ...TINY });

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

test.run();
