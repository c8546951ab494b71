// Two decoded operands whose offsets leave too little room for exact sums over a deep k.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { check } from '../../../support/direct-kernels.js';

const DEEP = /^matmul\/m=1,n=1,k=65\d\d\d,/;

/** It leaves out the step `lost`. */
function checkDot(lost, only) {
  const { kernel, subject } = openFunctionSubject({
    name: 'dot',
    // The large suite takes its lengths from such numbers.
    defines: { SHORT: 2 ** 16, LONG: 2 ** 20 },
    shape: { m: 1, n: 1, k: { multipleOf: 32 } },
    fields: {
      x: { type: 'i8', over: { p: 'k' }, range: [-8, 7] },
      y: { type: 'i8', over: { p: 'k' }, range: [-8, 7] },
      scale: { type: 'f32', over: { g: 'k / 32' } },
    },
    decode: { a: '(x[p] + 31) * scale[floor(p / 32)]', b: 'y[p] + 31' },
    args: ['k', 'x', 'y', 'scale', 'c'],
    run(k, ...buffers) {
      const [x, y] = buffers.map(({ buffer, byteOffset }) => new Int8Array(buffer, byteOffset));
      const [scale, c] = buffers.slice(2);
      c[0] = 0;
      for (let p = 0; p < k; p++) if (p !== lost) c[0] += (x[p] + 31) * scale[p >> 5] * (y[p] + 31);
    },
  });
  return check(kernel, { open: async () => subject, only });
}

test('one lost step in 65,536 shows, in whichever block it lies', async () => {
  assert.not.ok((await checkDot(-1, DEEP)).failed);
  for (const lost of [40_000, 40_032]) assert.ok((await checkDot(lost, DEEP)).failed, `step ${lost}`);
});

test('the large shapes are chosen with their phases counted', async () => {
  const { ids } = await checkDot(-1, /^$/);
  const steps = ids.map((id) => Number(/^large\/.*\bk=(\d+)/.exec(id)?.[1] ?? 0)).reduce((sum, k) => sum + k);
  assert.ok(steps > 2 ** 18 && steps < 2 ** 25, `${steps} steps`);
});

test.run();
