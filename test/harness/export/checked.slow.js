// Exports under `tilecheck test`, and under TypeScript.

import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, run } from '../../support/cli.js';
import { check, edit, exported } from './exported.js';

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
