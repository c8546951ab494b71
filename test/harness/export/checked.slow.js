// Exports as their users meet them: under `tilecheck test`, made from a user's own k loop, and under TypeScript.

import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { newKernel } from '#harness/draft/node/new-kernel.js';
import { RELAXED_SIMD_FLAGS } from '#src/node/wasm-flags.js';
import { ROOT, run, tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { json } from '../../support/host-kernels.js';
import { exported, fails } from './exported.js';

const CASES = ['m=5,n=9,k=256', 'm=4,n=8,k=0'].flatMap((sizes) => ['--case', `matmul/${sizes}`]);

const check = ({ manifest }, ...more) => json(['test', manifest, ...CASES, ...more]);

function edit(path, change) {
  const text = readFileSync(path, 'utf8');
  assert.is.not(change(text), text);
  writeFileSync(path, change(text));
}

async function ownKernel(backend, change) {
  const dir = scratchFolder();
  await newKernel('mine', { backend, dir });
  if (change) edit(join(dir, backend === 'wasm' ? 'mine.ts' : 'mine.wgsl'), change);
  return join(dir, 'mine.kernel.json');
}

for (const [kernel, epilogue, output] of [
  ['wasm_f16_4x8', 'scalar-mul,row-add,add-outer,add-unicast=d:beta,leaky-relu,gelu'],
  ['wasm_i8_2x16', 'col-add,q-scale=mult:3:away,col-requantize,scalar-min=127,scalar-max=-128', 'i8'],
  ['wasm_q4_k_4x16_relaxed_quantizing', 'col-add'],
  ['wgsl_q4_0_4x32_vector', 'col-add,silu', 'f16'],
]) {
  test(`${kernel} with ${epilogue} passes as it stands`, async () => {
    const { report } = await exported(kernel, { epilogue: epilogue.split(','), output });
    const { code, kernels } = await check(report, '--case', 'matmul/m=3,n=5,k=256,run=sanitized');
    assert.is(code, 0, JSON.stringify(kernels[0].failures));
  });
}

for (const backend of ['wasm', 'wgsl']) {
  test(`a user's ${backend} loop exports with no path of this machine, and passes`, async () => {
    const manifest = await ownKernel(backend);
    const { report } = await exported(manifest, { epilogue: ['col-add'] });
    for (const file of report.files) assert.not.match(readFileSync(file, 'latin1'), basename(dirname(manifest)));
    assert.is((await check(report)).code, 0);
  });
}

test('the check judges the exported code', async () => {
  const { report } = await exported('wasm_f32_4x8', { epilogue: ['col-add'] });
  edit(report.module, (text) => text.replace('[{"op":"col-add"', '[{"op":"col-sub"'));
  assert.is((await check(report, '--bail')).code, 1);
});

test('an export is unavailable on an adapter that lacks its features', async () => {
  const { report } = await exported('wgsl_f16_32x64_staged_native');
  edit(report.module, (text) => text.replace('"features":["shader-f16"]', '"features":["future-feature"]'));
  const { code, kernels } = await check(report);
  assert.equal([code, kernels[0].status], [3, 'unavailable']);
  assert.match(kernels[0].reason, 'needs future-feature');
});

test('a WGSL loop that does not compile is not exported', async () => {
  const manifest = await ownKernel('wgsl', (text) => `${text}\nfn broken() -> u32 { return 1.5; }\n`);
  const { code, stderr } = await tilecheck(['export', manifest, '--dir', join(dirname(manifest), 'out')]);
  assert.is(code, 1);
  assert.match(stderr, /mine\.wgsl:\d+/);
});

test("an assertion in a user's wasm loop stops the call", async () => {
  const asserting = (text) => text.replace(/export function kLoop.*\{/, '$&\n  assert(k < 2);');
  const { matmul } = await exported(await ownKernel('wasm', asserting));
  const ones = (k) => ({ m: 1, n: 1, k, a: new Float32Array(k).fill(1), b: new Float32Array(k).fill(1) });
  await fails(matmul(ones(2)), /called abort at line \d+/);
  assert.equal(await matmul(ones(1)), Float32Array.of(1));
});

test('a loop with the dot product that Node 20 miscompiles is refused there, unless its flags are right', async () => {
  const dot =
    '$&\n  store<i32>(0, i32x4.extract_lane(i32x4.relaxed_dot_i8x16_i7x16_add_s(v128.load(a), v128.load(b), v128.load(b)), 0));';
  const { report } = await exported(await ownKernel('wasm', (text) => text.replace(/export function kLoop.*\{/, dot)));
  const script = `Object.defineProperty(process.versions, 'node', { value: '20.0.0' }); await (await import('./mine.js')).load();`;
  const loadWith = (...flags) =>
    run(process.execPath, [...RELAXED_SIMD_FLAGS, ...flags, '--input-type=module', '-e', script], {
      cwd: dirname(report.module),
    });
  assert.match((await loadWith()).stderr, /UnavailableError.*needs relaxed SIMD.*--no-liftoff/);
  assert.is((await loadWith('--no-liftoff')).code, 0);
  assert.is((await check(report)).code, 0);
});

test('--define reaches the exported kernel', async () => {
  const manifest = await ownKernel('wgsl');
  edit(manifest, (text) => text.replace('"tile": { "mr": 32', '"defines": { "HEIGHT": 32 }, "tile": { "mr": "HEIGHT"'));
  const { report } = await exported(manifest, { define: { HEIGHT: 8 } });
  assert.match(readFileSync(report.module.replace(/js$/, 'wgsl'), 'utf8'), 'const MR = 8u;');
});

test('the declarations type the operands of the epilogue', async () => {
  const options = { epilogue: ['col-add', 'leaky-relu'], name: 'layer' };
  const [wasm, wgsl] = [await exported('wasm_f32_4x8', options), await exported('wgsl_q4_0_1x8_vector', options)];
  const cwd = dirname(wasm.report.module);
  const use = `import { load, matmul } from './layer.js';
import * as gpu from ${JSON.stringify(wgsl.report.module)};
const a = new Float32Array(1);
const inputs = { m: 1, a, bias: a, alpha: 0.1 };
const kernel = await load();
const b = await kernel.pack({ n: 1, k: 1, b: a });
const c = kernel.allocate(Float32Array, 1);
kernel.prepare({ ...inputs, b, c }).run();
export const results: Float32Array[] = [c.array, kernel.run({ ...inputs, b }), await matmul({ ...inputs, n: 1, k: 1, b: a })];
// @ts-expect-error
kernel.run({ m: 1, a, b, alpha: 0.1 });
// @ts-expect-error
await (await gpu.load(await gpu.requestDevice())).pack({ n: 1, k: 32, b: a });
`;
  writeFileSync(join(cwd, 'use.ts'), use);
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', 'use.ts'];
  const { code, stdout } = await run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...flags], {
    cwd,
  });
  assert.is(code, 0, stdout);
});

test.run();
