// The corners of WebGPU that engines use, and the operands that a manifest can describe.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { naive } from '../../kernels/host/naive.js';
import { variant } from '../../support/direct-kernels.js';

const BATCHED = 'm=3,n=5,k=7,batch=3,data=exact';
const reportOf = async (kernel, cases) => (await checkKernels(kernel, { seed: 1, cases })).kernels[0];
const features = (...edit) => variant('host/features', edit.length > 0 ? { edit: ['features.js', ...edit] } : {});

test('dynamic offsets, an indirect dispatch, mapped buffers, scopes and timestamps are all followed', async () => {
  const cases = [`sanitized/${BATCHED},run=sanitized`, `matmul/${BATCHED}`];
  const { status, failures, notChecked, cases: count } = await reportOf(features(), cases);
  assert.equal([status, failures, notChecked, count], ['pass', [], [], 2]);
});

test('the interpreter sees a wrong dynamic offset', async () => {
  const { failures } = await reportOf(features('[item * STEP]', '[0]'), [`sanitized/${BATCHED},run=sanitized`]);
  assert.match(failures[0].message, /30 of 45/);
});

test('the interpreter sees too small an indirect count', async () => {
  const { failures } = await reportOf(features('(grid[0] + 7u)', 'grid[0]'), [`sanitized/${BATCHED},run=sanitized`]);
  assert.match(failures[0].message, /21 of 45/);
});

test('a float that JavaScript has written out as a long integer is interpreted', async () => {
  const kernel = features('var sum = 0.0;', `var sum = f32(${2 ** 55}) + f32(${-(2 ** 55)});`);
  const { status, notChecked } = await reportOf(kernel, [`sanitized/${BATCHED},run=sanitized`]);
  assert.equal([status, notChecked], ['pass', []]);
});

test('fields arrive by name, as they are stored', async () => {
  const fields = { q: { type: 'i8', over: { p: 'k', j: 'n' } }, scale: { type: 'f32', over: { j: 'n' } } };
  const kernelOf = (column) => ({
    abi: 'host',
    fields,
    decode: { b: 'q[p, j] * scale[j]' },
    run: ({ q, scale, ...call }) =>
      naive({ ...call, b: Float32Array.from(q, (code, at) => code * scale[column(at, call)]) }),
  });
  const cases = ['matmul/m=3,n=5,k=7,data=exact'];
  assert.is(
    (
      await reportOf(
        kernelOf((at, { n }) => at % n),
        cases,
      )
    ).status,
    'pass',
  );
  assert.is(
    (
      await reportOf(
        kernelOf(() => 0),
        cases,
      )
    ).status,
    'fail',
  );
});

test.run();
