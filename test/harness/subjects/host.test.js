// What a host kernel's function may do wrong apart from its arithmetic, and when its code is run at all.

import { dirname } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertKernel, checkKernels } from '#harness/node/index.js';
import { matmul } from '../../kernels/host/engine.js';
import { naive } from '../../kernels/host/naive.js';
import { writeFiles } from '../../support/direct-kernels.js';

const CASE = { seed: 1, cases: ['matmul/m=2,n=3,k=4,data=exact'] };

const reportOf = async (kernel, options) => (await checkKernels(kernel, { ...CASE, ...options })).kernels[0];

test('assertKernel takes the function itself, on the device and in the interpreter', async () => {
  const cases = [...CASE.cases, 'sanitized/m=25,n=26,k=17,data=fractional,run=sanitized'];
  assert.equal((await assertKernel(matmul, { seed: 1, cases })).kernels[0].notChecked, []);
});

test('a call that runs no shader is judged by its values, and the report says so', async () => {
  const { status, notChecked } = await reportOf(naive);
  assert.equal([status, notChecked.map(({ name }) => name)], ['pass', ['host-gpu']]);
});

test('operands, scalars and an added C arrive by name', async () => {
  const epilogue = [
    { op: 'col-add', operand: 'bias' },
    { op: 'add-unicast', operand: 'c', scale: 'beta' },
  ];
  const run = (call) => naive(call).map((sum, cell) => sum + call.bias[cell % call.n] + call.beta * call.c[cell]);
  assert.is((await reportOf({ abi: 'host', epilogue, run })).status, 'pass');
});

async function invalid({ gpu }) {
  const device = await (await gpu.requestAdapter()).requestDevice();
  device.queue.writeBuffer(device.createBuffer({ size: 4, usage: GPUBufferUsage.COPY_DST }), 4, new Float32Array(1));
  return new Float32Array(6);
}

async function uncompilable({ gpu }) {
  (await (await gpu.requestAdapter()).requestDevice()).createShaderModule({
    label: 'broken',
    code: '\nfn main() { let x = y; }',
  });
}

const FAILURES = [
  [() => Promise.reject(new Error('no such shape')), 'trap', /rejected: no such shape/],
  [(call) => naive(call).subarray(1), 'mismatch', /an array of length 5, and C is a typed array of 2×3 = 6/],
  [() => {}, 'mismatch', /returned nothing/],
  [(call) => call.a.fill(0) && naive(call), 'input-changed', /its input a/],
  [invalid, 'trap', /WebGPU refuses the call: .*(range|size)/i],
  [uncompilable, 'trap', /does not compile: .*'y'/],
];

for (const [run, kind, message] of FAILURES) {
  test(`fails as ${kind}: ${message.source}`, async () => {
    const [failure] = (await reportOf(run)).failures;
    assert.is(failure.kind, kind);
    assert.match(failure.message, message);
  });
}

test('a folder runs a host kernel only when it is allowed to', async () => {
  const manifest = writeFiles({
    'naive.mjs': `export default ${naive}`,
    'naive.kernel.json': { abi: 'host', source: 'naive.mjs' },
  });
  const refused = await reportOf(dirname(manifest));
  assert.equal([refused.status, /--host-code/.test(refused.reason)], ['unavailable', true]);
  assert.is((await reportOf(dirname(manifest), { hostCode: true })).status, 'pass');
  assert.is((await reportOf([manifest, dirname(manifest)])).status, 'pass');
});

test.run();
