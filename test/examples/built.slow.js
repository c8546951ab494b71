// The kernels that must first be built or written: the C recipe, fused k loops, starters and drafts.

import { execSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { newKernel } from '#harness/draft/node/new-kernel.js';
import { assertKernel, checkKernels } from '#harness/node/index.js';
import { scratchFolder } from '../support/folders.js';

const QUICK = { seed: 1, quick: true };
const PRODUCT_ONLY = { ...QUICK, suites: ['matmul'] };

const scratch = scratchFolder();

const [, build, manifest] = /```sh\n(clang [^`]*?)\nnpx tilecheck test (\S+) --quick\n```/.exec(
  readFileSync('docs/c-and-rust.md', 'utf8'),
);

/** Follows the page's recipe in a copy of the example, and returns the copy's root. */
function buildC(from = '', to = '') {
  const root = scratchFolder();
  cpSync('examples/c-int8', join(root, 'examples/c-int8'), { recursive: true });
  const source = join(root, 'examples/c-int8/qgemm.c');
  const text = readFileSync(source, 'utf8');
  assert.ok(text.includes(from), from);
  writeFileSync(source, text.replace(from, to));
  execSync(build, { cwd: root });
  return root;
}

test('the C recipe gives a kernel that passes, and a draft that lacks only its overread', async () => {
  const root = buildC();
  await assertKernel(join(root, manifest), QUICK);
  await newKernel('drafted', { from: join(root, 'examples/c-int8/qgemm.wasm'), dir: root });
  const drafted = join(root, 'drafted.kernel.json');
  assert.match((await checkKernels(drafted, PRODUCT_ONLY)).kernels[0].failures[0].diagnosis, '"overread": 8');
  writeFileSync(drafted, readFileSync(drafted, 'utf8').replace('"range"', '"overread": 8, "range"'));
  await assertKernel(drafted, PRODUCT_ONLY);
});

const FAULTS = [
  ['if (count & 1)', 'if (count & 3)', 'stray-write', /qgemm\.c$/],
  ['wasm_f32x4_nearest(', 'wasm_f32x4_trunc(', 'mismatch'],
  ['kc != 0)', 'kc % 2 == 0)', 'trap'],
];
for (const [from, to, kind, file] of FAULTS) {
  test(`the C kernel with ${to} fails with a ${kind}`, async () => {
    const [failure] = (await checkKernels(join(buildC(from, to), manifest), PRODUCT_ONLY)).kernels[0].failures;
    assert.is(failure.kind, kind);
    if (file) assert.match(failure.places[0].file, file);
  });
}

test('the fused examples and the starters pass', async () => {
  const dir = join(scratch, 'starters');
  for (const backend of ['wasm', 'wgsl']) await newKernel(`new_${backend}`, { backend, dir });
  assert.is((await assertKernel(['examples/fused', dir], PRODUCT_ONLY)).kernels.length, 4);
});

test('drafts pass as they are written', async () => {
  const dir = join(scratch, 'drafts');
  for (const file of ['baked.wgsl', 'blocked.wgsl', 'cell.wat', 'flat.rs', 'macros.wgsl']) {
    await newKernel(undefined, { from: `test/kernels/drafts/${file}`, dir });
  }
  assert.is((await assertKernel(dir, PRODUCT_ONLY)).kernels.length, 5);
});

test.run();
