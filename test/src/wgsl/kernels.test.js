// Kernels' names, the choice among them, and users' own k loops.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { input, runOps } from '#src/index.js';
import { openWgslBackend } from '#src/node/dawn.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { wgslFamily } from '#src/wgsl/family.js';
import { kLoopTemplate } from '#src/wgsl/k-loop-template.js';
import { fusedWgslKernel } from '#src/wgsl/kernel.js';
import { reflect } from '#src/wgsl/language/reflect.js';
import { kernelNamed, nameOf, neighbours, TYPES_BY_TAG } from '#src/wgsl/names.js';
import { refuses, rejection } from '../../support/assertions.js';
import { ROOT } from '../../support/cli.js';

const backend = await openWgslBackend();
test.after(() => backend.dispose());

test('every neighbour of a shipped kernel has one name, and fits the default limits', () => {
  const generated = wgslFamily.shipped.filter(({ written, design }) => !written && design.split === 1);
  for (const name of generated.flatMap(({ name }) => [name, ...neighbours(name)])) {
    const kernel = kernelNamed(name);
    assert.is(nameOf(kernel), name);
    if (kernel.design.split > 1 || kernel.types.b !== 'f32') continue;
    const { workgroupSize, workgroupBytes } = reflect(wgslFamily.print(kernel));
    assert.ok(workgroupSize[0] <= 256 && workgroupBytes <= 16384, name);
  }
});

test('a name that cannot be built says why', async () => {
  await refuses(() => kernelNamed('wgsl_f32_fast'), /looks like/);
  await refuses(() => kernelNamed('wgsl_f32_256x256_staged'), /256 invocations/);
  await refuses(() => kernelNamed('wgsl_f32_64x64_staged_k64'), /too long/);
  await refuses(() => kernelNamed('wgsl_f32_64x64_matrix'), /take f16/);
  await refuses(() => kernelNamed('wgsl_f32_2x16_subgroup'), /one row/);
  await refuses(() => kernelNamed('wgsl_f32_17x16_vector'), /at most 16 rows/);
});

test('the choice follows the shape, the layout and the features', async () => {
  const adapter = { description: 'nvidia h200', subgroupSizes: [32, 32], subgroupMatrices: ['f16:f32:16x16x16'] };
  const all = new Set(wgslFamily.shipped.flatMap(({ features }) => features));
  const choice = async (features, [m, n, k], tag, layouts) =>
    (await wgslFamily.choose({ adapter, features, limits: backend.limits }, { m, n, k }, TYPES_BY_TAG[tag], layouts))
      .name;
  assert.is(await choice(all, [4096, 4096, 4096], 'f32'), 'wgsl_f32_64x128_staged');
  assert.match(await choice(all, [49, 512, 4608], 'f32'), '_split');
  assert.is(await choice(all, [4096, 4096, 4096], 'f16'), 'wgsl_f16_128x128_matrix_each8x8');
  assert.is(await choice(new Set(), [4096, 4096, 4096], 'f16'), 'wgsl_f16_64x128_staged');
  assert.is(await choice(all, [1, 4096, 4096], 'f32', { b: { strides: [4096, 1] } }), 'wgsl_f32_1x16_vector');
  assert.is(await choice(all, [1, 4096, 4096], 'f32', { b: { strides: [1, 4096] } }), 'wgsl_f32_1x4_subgroup');
  assert.is(await choice(new Set(), [1, 14336, 4096], 'q4_0'), 'wgsl_q4_0_1x8_vector');
  assert.is(await choice(new Set(), [1, 4096, 4096], 'q4_0'), 'wgsl_q4_0_1x8_vector_k2048_each1x4');
  await refuses(() => wgslFamily.choose(backend, { m: 2, n: 2, k: 2 }, { a: 'f64', b: 'f64', acc: 'f64' }), /f64/);
});

const tile = { mr: 3, nr: 5, kr: 1 };
const info = { name: 'mine', abi: 'fused', backend: 'wgsl', tile, types: TYPES_BY_TAG.f32, features: [] };
const written = (text, more) => fusedWgslKernel({ info, file: 'mine.wgsl', text, ...more });

async function productOn(kernel) {
  const [a, b, c] = [
    [4, 2],
    [2, 6],
    [4, 6],
  ].map((lengths) => input(lengths).arange().device(backend));
  await runOps(
    backend,
    {
      m: 4,
      n: 6,
      ops: [
        { op: 'matmul', a, b },
        { op: 'store', c },
      ],
    },
    { kernel },
  );
  return (await c.read()).nested();
}

test('the template, the shipped manifest and a generated loop each run on a tile of their own', async () => {
  const manifest = await loadKernel(`${ROOT}src/wgsl/kernels/wgsl_f32_32x32_written.kernel.json`);
  for (const kernel of [written(kLoopTemplate(tile)), manifest, 'wgsl_f32_3x5_staged_k4']) {
    const rows = await productOn(kernel);
    assert.equal(
      [rows[0], rows[3]],
      [
        [6, 7, 8, 9, 10, 11],
        [42, 55, 68, 81, 94, 107],
      ],
    );
  }
});

test("a compile error points into the user's file", async () => {
  const errorOf = (text) => rejection(productOn(written(text)));
  const head = 'fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {';
  const misspelt = await errorOf(`// mine\n${head}\n  return Blok();\n}`);
  assert.equal(
    [misspelt.kind, misspelt.places.map(({ file, line, column }) => [file, line, column])],
    ['compile', [['mine.wgsl', 3, 10]]],
  );
  const clash = await errorOf(`${head} return Block(); }\nconst MR = 3u;`);
  assert.match(clash.message, 'choose another');
  assert.is(clash.places[0].line, 2);
  for (const text of ['', head, 'fn k_loop() {}']) {
    const error = await errorOf(text);
    assert.match(error.message, 'fn k_loop(origin');
    assert.is(error.places[0].file, 'mine.wgsl');
  }
});

test('a k loop needs the features that it enables, and a workgroup that divides its tile', async () => {
  assert.equal(written(`enable f16;\n${kLoopTemplate(tile)}`).features, ['shader-f16']);
  await refuses(() => written('', { workgroup: [2, 5] }), /does not divide the 3×5 tile/);
  await refuses(
    () => written('', { info: { ...info, types: { ...info.types, a: 'i8' } } }),
    /"a" may be f32, f16, bf16/,
  );
});

test.run();
