// Engines that misbehave as programs.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernels } from '#harness/node/index.js';
import { tilecheck } from '../../support/cli.js';
import { variant } from '../../support/direct-kernels.js';
import { hostKernel } from '../../support/host-kernels.js';

const caseOf = (m) => `matmul/m=${m},n=3,k=4,data=exact`;
const reportOf = async (kernel, options) => (await checkKernels(kernel, { seed: 1, ...options })).kernels[0];

test('printing and a timer that never ends leave --json whole', async () => {
  const manifest = hostKernel(`setInterval(() => console.log('tick'), 1);
    export default (call) => { console.log('{'); process.stdout.write('}'); console.error('oh'); return naive(call); };`);
  const { code, stdout, stderr } = await tilecheck(['test', manifest, '--json', '--case', caseOf(2)]);
  assert.equal([code, JSON.parse(stdout).kernels[0].status, stderr], [0, 'pass', '']);
});

test('a stray rejection, an error in a timer and process.exit each fail their own case', async () => {
  const manifest = hostKernel(`export default async (call) => {
    if (call.m === 2) Promise.reject(new Error('astray'));
    if (call.m === 3) await new Promise(() => setTimeout(() => { throw new Error('in a timer'); }));
    if (call.m === 4) process.exit(0);
    return naive(call);
  };`);
  for (const [m, message] of [
    [2, /nothing caught.*astray/],
    [3, /nothing caught.*in a timer/],
    [4, /process\.exit\(0\)/],
  ]) {
    const { failed, failures } = await reportOf(manifest, { cases: [caseOf(m), caseOf(5)] });
    assert.equal([failed, failures[0].kind, failures[0].case], [1, 'trap', caseOf(m)]);
    assert.match(failures[0].message, message);
    assert.match(failures[0].places[0].file, /own\.js$/);
  }
});

test('a promise that never settles and a shader that never ends time out', async () => {
  const waiting = hostKernel('export default (call) => (call.m === 2 ? new Promise(() => {}) : naive(call));');
  const loop = 'if (d.m == 2u) { loop { sum += A[0]; out[id.x] = sum; if (d.k == 0u) { break; } } }';
  const looping = variant('host/engine', { edit: ['shaders.js', 'out[id.x] = sum;', `${loop} out[id.x] = sum;`] });
  // The other software driver cuts every loop short.
  const env = { TILECHECK_DRIVER: 'swiftshader' };
  const flags = ['--json', '--timeout', '0.1', '--case', caseOf(1), '--case', caseOf(2)];
  const run = async (manifest) =>
    JSON.parse((await tilecheck(['test', manifest, ...flags], { env })).stdout).kernels[0];
  const [waited, looped] = await Promise.all([waiting, looping].map(run));
  for (const { failed, failures } of [waited, looped])
    assert.equal([failed, failures[0].kind, failures[0].m], [1, 'timeout', 2]);
});

test('a crash while the variants are sought fails the case at which it came', async () => {
  const manifest = hostKernel(
    `export default (call) => (call.k > 32 ? process.kill(process.pid, 'SIGKILL') : naive(call));`,
  );
  const { failures } = await reportOf(manifest, { quick: true, bail: true });
  assert.equal([failures[0].kind, failures[0].k > 32], ['trap', true]);
});

test.run();
