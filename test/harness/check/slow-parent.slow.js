import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { startJudge } from '#harness/node/platform.js';
import { loadKernel } from '#src/node/load-kernel.js';

test('a hang is blamed on its own case, however far behind the parent has fallen', async () => {
  const judge = startJudge();
  try {
    await judge.open(await loadKernel('test/kernels/faulty/k_zero_spins.kernel.json'));
    const ids = [...Array(600).fill('matmul/m=1,n=1,k=2,data=exact'), 'matmul/m=1,n=1,k=0,data=exact'];
    let pause = 1500;
    const fallBehind = () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
      pause = 0;
    };
    const verdicts = await judge.judge(ids, { seed: 1, timeout: 0.5, stopAtFirstFailure: true }, fallBehind);
    assert.equal([verdicts.length, verdicts.at(-1).fault.kind], [ids.length, 'timeout']);
  } finally {
    judge.close();
  }
});

test.run();
