import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { newKernel } from '#harness/draft/node/new-kernel.js';
import { meaningsOf } from '#harness/draft/vocabulary.js';
import { KernelError, UsageError } from '#src/errors.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { rejection } from '../../support/assertions.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

const readManifest = (path) => structuredClone(parse(readFileSync(path, 'utf8')));

/** Drafts in a copy of the source's folder, and checks that the draft loads. */
async function draft(source, name = 'drafted') {
  const dir = scratchFolder();
  cpSync(dirname(source), dir, { recursive: true });
  await newKernel(name, { from: join(dir, basename(source)), dir });
  const path = join(dir, `${name}.kernel.json`);
  await loadKernel(path);
  return { manifest: readManifest(path), text: readFileSync(path, 'utf8') };
}

async function refusal(name, options) {
  const error = await rejection(newKernel(name, options));
  assert.ok(error instanceof UsageError || error instanceof KernelError, String(error));
  return error;
}

const FURTHER_KEYS = {
  'formats/split_k_two_pass.wgsl': ({ passes, scratch }) => {
    assert.equal(passes, readManifest('test/kernels/formats/split_k_two_pass.kernel.json').passes);
    assert.equal(scratch, { parts: 'm * n * 16' });
  },
  'passes/wasm_quantize.ts': ({ passes }, text) => {
    assert.equal(passes[1], readManifest('test/kernels/passes/wasm_quantize.kernel.json').passes[1]);
    assert.match(text, 'GUESS: nothing is known of blocks');
  },
  'formats/persistent_queue.wgsl': ({ scratch }) => assert.equal(scratch, { queue: { bytes: 4, zeroed: true } }),
  'formats/malloc_scratch.ts': ({ contract }) => assert.ok(contract.heap),
  'formats/gelu_erf.ts': ({ epilogue }) => assert.equal(epilogue, [{ op: 'gelu-erf' }]),
  'formats/zero_point_rows.wgsl': (_, text) => assert.match(text, /\/\/ "fields": .*\/\/ "decode": .*zero/s),
  'engines/full_range_dot.ts': (_, text) => assert.match(text, '// "contract": { "relaxed"'),
};
for (const [source, holds] of Object.entries(FURTHER_KEYS)) {
  test(`the draft for ${source} has the keys that it needs`, async () => {
    const { manifest, text } = await draft(join('test/kernels', source));
    holds(manifest, text);
  });
}

const WRITTEN_BY_HAND = [
  'test/kernels/good/clamp_f32_2x4',
  'test/kernels/good/dot_i8_1x4',
  'test/kernels/good/staged_f32_8x8',
  'examples/assemblyscript/sgemm',
  'examples/tutorial-shader/naive',
  'examples/batched-quantized/q4_batched',
  'examples/embedded-shader/linear',
];
for (const stem of WRITTEN_BY_HAND) {
  test(`the draft for ${stem} says what its own manifest does`, async () => {
    const own = readManifest(`${stem}.kernel.json`);
    const { manifest, text } = await draft(join(dirname(stem), own.source));
    assert.equal(manifest.tile, { kr: 1, ...own.tile });
    for (const key of 'types layout epilogue args bindings dispatch shared extract defines'.split(' ')) {
      assert.equal(manifest[key], own[key], key);
    }
    assert.match(text, /\/\/ GUESS: .*\n {2}"tile"/);
  });
}

const EXPECTED = {
  'test/kernels/drafts/blocked.wgsl': {
    entry: 'matmul',
    tile: { mr: 16, nr: 16, kr: 4 },
    shape: { k: { multipleOf: 4 }, n: { multipleOf: 4 } },
    bindings: { first: 'a', second: 'b', total: 'c', info: ['k', 'm', 'n'] },
  },
  'test/kernels/drafts/flat.rs': {
    extract: 'SGEMM',
    bindings: { A: 'a', B: 'b', C: 'c', params: [['m', 'n', 'k'], 'alpha', 'beta', 0] },
    dispatch: ['ceil(m * n / 64)'],
  },
  'test/kernels/drafts/baked.wgsl': {
    defines: { elem_type: 'f32', BM: 8, BN: 8, M: 'm', N: 'n', K: 'k' },
    layout: { a: 'col-major' },
    dispatch: ['ceil(m / 8)', 'ceil(n / 8)'],
  },
  'test/kernels/drafts/macros.wgsl': { defines: { M: '{{ m }}', N: '{{ n }}', K: '{{ k }}' } },
  'test/kernels/drafts/cell.wat': { shape: { m: 1, n: 1 }, args: ['k', 'a', 'b', 'c'] },
  'examples/preprocessed/tiled.wgsl': {
    preprocess: 'c',
    defines: { ELEMENT: 'f32', TILE: 8 },
    tile: { mr: 8, nr: 8, kr: 8 },
  },
};
for (const [source, expected] of Object.entries(EXPECTED)) {
  test(`drafts ${source}`, async () => {
    const { manifest } = await draft(source);
    for (const [key, value] of Object.entries(expected)) assert.equal(manifest[key], value, key);
  });
}

test('names are understood in their usual spellings', () => {
  const names = ['dimAOuter', 'numCols', 'inner_dim', 'matrixA', 'a_row_stride', 'ldb', 'strideB', 'pOutput', 'flags'];
  assert.equal(meaningsOf(names), ['m', 'n', 'k', 'a', 'lda', 'ldb', 'strideb', 'c', undefined]);
});

for (const backend of ['wasm', 'wgsl']) {
  test(`writes a fused ${backend} kernel that loads`, async () => {
    const dir = join(scratchFolder(), 'not', 'yet');
    await newKernel('mine', { backend, tile: '8x16', dir });
    const { abi, tile, ...kernel } = await loadKernel(join(dir, 'mine.kernel.json'));
    assert.equal([abi, kernel.backend, tile.mr, tile.nr], ['fused', backend, 8, 16]);
  });
}

test('nothing is replaced, and nothing is left half written', async () => {
  const dir = scratchFolder();
  writeFileSync(join(dir, 'mine.kernel.json'), 'precious');
  symlinkSync(join(dir, 'elsewhere'), join(dir, 'linked.ts'));
  assert.match((await refusal('mine', { dir })).message, /mine.kernel.json exists already/);
  assert.match((await refusal('linked', { dir })).message, /linked.ts exists already/);
  assert.match((await refusal('mine', { dir, from: 'examples/tutorial-shader/naive.wgsl' })).message, /exists already/);
  assert.equal(readdirSync(dir).sort(), ['linked.ts', 'mine.kernel.json']);
  assert.is(readFileSync(join(dir, 'mine.kernel.json'), 'utf8'), 'precious');
});

test('bad requests name the fix', async () => {
  const dir = scratchFolder();
  const requests = [
    [undefined, {}, /Give the kernel a name/],
    ['../up', {}, /--dir for a folder/],
    ['k', { tile: '4' }, /such as 4x8/],
    ['k', { tile: '900x900' }, /accumulators/],
    ['k', { from: 'absent.wgsl' }, /no such file/],
    ['k', { from: 'examples/c-int8/qgemm.c' }, /Compile it for wasm32/],
    ['k', { from: 'examples/rust/gemm.rs' }, /no string constant/],
  ];
  for (const [name, options, message] of requests)
    assert.match((await refusal(name, { dir, ...options })).message, message);
  assert.equal(readdirSync(dir), []);
});

test("a shader's syntax error is placed in the file that holds it", async () => {
  const dir = scratchFolder();
  writeFileSync(join(dir, 'host.js'), '\nconst code = `\n@compute fn main( {}`;');
  const { message } = await refusal('k', { dir, from: join(dir, 'host.js') });
  assert.match(message, /host\.js:3:19: expected a name.*\n.*\n> 3 \| @compute/);
});

test('the command takes its name from the file, and an existing file is exit 2', async () => {
  const dir = scratchFolder();
  const args = ['new', '--from', 'examples/tutorial-shader/naive.wgsl', '--tile', '2x3', '--dir', dir];
  assert.is((await tilecheck(args)).code, 0);
  assert.equal(readManifest(join(dir, 'naive.kernel.json')).tile, { mr: 2, nr: 3, kr: 1 });
  assert.is((await tilecheck(args)).code, 2);
});

test.run();
