// Workers that serve one run after another, as under --watch.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkOne } from '#harness/check/run.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { WarmJudges } from '#harness/node/warm-judges.js';

const judges = new WarmJudges();
test.after(() => judges.close());

const check = async (name, options, signal) =>
  checkOne((await selectKernels([`test/kernels/${name}`]))[0], { seed: 1, ...options }, judges.platform(signal));
const cases = [1, 2, 3].map((m) => `matmul/m=${m},n=4,k=8`);

test('a stopped run judges no further case, and the next has its own verdict', async () => {
  const stop = new AbortController();
  let judged = 0;
  const onProgress = () => {
    judged++;
    stop.abort();
  };
  const error = await check('tunable/strips', { cases, onProgress }, stop.signal).catch((reason) => reason);
  assert.equal([error === stop.signal.reason, judged], [true, 1]);
  const wrong = await check('faulty/third_lane_repeats', {
    cases: cases.map((id) => id.replace('n=4', 'n=3')),
    bail: true,
  });
  const right = await check('tunable/strips', { cases });
  assert.equal([wrong.status, wrong.cases, right.status, right.cases], ['fail', 1, 'pass', 3]);
});

test('a run is stopped in the middle of a case that hangs, and blames no kernel', async () => {
  const stop = new AbortController();
  const onProgress = () => setTimeout(() => stop.abort(), 50);
  const options = { cases: [cases[1], 'matmul/m=2,n=4,k=0'], timeout: 600, onProgress };
  assert.is(await check('faulty/k_zero_spins', options, stop.signal).catch((reason) => reason), stop.signal.reason);
});

test.run();
