// Engines that look closely at their adapter, or need more of it than it may have.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { variant } from '../../support/direct-kernels.js';
import { hostKernel } from '../../support/host-kernels.js';

const reportOf = async (kernel, options) => (await checkKernels(kernel, { seed: 1, ...options })).kernels[0];
const SMALL = { shape: { m: 2, n: 3, k: 4 } };

test('an engine that tests its device before it trusts it is still interpreted', async () => {
  const code = `export default async (call) => {
    const [one] = await matmul({ ...call, m: 1, n: 1, k: 1, a: Float32Array.of(1), b: Float32Array.of(1) });
    if (one !== 1) throw new Error('the device is broken');
    return matmul(call);
  };`;
  const { status, cases } = await reportOf(hostKernel(code, SMALL), { quick: true, suites: ['sanitized'] });
  assert.equal([status, cases > 0], ['pass', true]);
});

test('an engine that cannot do without a feature gets the warning no-fallback', async () => {
  const edit = ['engine.js', "adapter.features.has('subgroups') ? ['subgroups'] : []", "['subgroups']"];
  const { status, warnings } = await reportOf(variant('host/engine', { edit, keys: SMALL }), { suites: ['variants'] });
  assert.equal([status, warnings.map(({ name }) => name)], ['pass', ['no-fallback']]);
  assert.match(warnings[0].message, /lacks subgroups/);
});

test('a variant that uses a feature without asking fails where the adapter lacks it', async () => {
  const edit = ['engine.js', "device.features.has('subgroups') ?", 'true ?'];
  const keys = { shape: { m: 1, n: 1, k: { max: 1024, multipleOf: 512 } } };
  const { failures } = await reportOf(variant('host/engine', { edit, keys }), { suites: ['variants'], bail: true });
  assert.match(failures[0].case, /k=1024.*adapter=no-subgroups/);
  assert.match(failures[0].message, /does not compile/);
});

test.run();
