// Faults of known causes, planted in a plain function, are named; one that no hypothesis fits is not.

import { checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

const RIGHT = {
  left: ({ a, k }, r, p) => a[r * k + p],
  right: ({ b, n }, p, c) => b[p * n + c],
  weight: () => 1,
  sum: (sum) => sum,
  finish: ({ x }, sum, _, c) => sum - x[c],
};

async function diagnosisOf(fault, keys = {}) {
  const parts = { ...RIGHT, ...fault };
  function run(m, n, k, a, b, out, x) {
    const call = { m, n, k, a, b, out, x };
    for (let cell = 0; cell < m * n; cell++) {
      const [r, c] = [Math.floor(cell / n), cell % n];
      let sum = 0;
      for (let p = 0; p < k; p++)
        sum = parts.sum(sum + parts.weight(p, k) * parts.left(call, r, p) * parts.right(call, p, c));
      out[cell] = parts.finish(call, sum, r, c);
    }
  }
  const kernel = {
    run,
    tile: { mr: 2, nr: 2, kr: 4 },
    shape: { m: { max: 9 }, n: { max: 9 }, k: { max: 40 } },
    epilogue: [{ op: 'col-sub', operand: 'x' }],
    args: ['m', 'n', 'k', 'a', 'b', 'c', 'x'],
    ...keys,
  };
  const [{ failures }] = (await checkKernels(kernel, { seed: 1, suites: ['matmul', 'numbers'] })).kernels;
  assert.is(failures.filter(({ sameCause }) => !sameCause).length, 1);
  return failures[0].diagnosis;
}

const BYTES = { types: { a: 'i8', b: 'i8', acc: 'i32', c: 'i32' } };
const HALVED = {
  ...BYTES,
  epilogue: [{ op: 'scalar-requantize', operand: 0.5 }],
  args: ['m', 'n', 'k', 'a', 'b', 'c'],
};
const RELU = { epilogue: [{ op: 'scalar-max', operand: 0 }], args: HALVED.args };
const FAULTS = [
  ['The scalar-requantize rounds ties up, not to even.', { finish: (_, sum) => Math.round(sum / 2) }, HALVED],
  ['The scalar-max of 0 is skipped.', { finish: (_, sum) => sum }, RELU],
  ['The first k step is added twice.', { weight: (p) => (p === 0 ? 2 : 1) }],
  ['The k steps after the last whole turn of 4 are dropped.', { weight: (p, k) => (p < k - (k % 4) ? 1 : 0) }],
  ['No k step reaches the wrong cells', { weight: (_, k) => (k % 8 === 0 ? 0 : 1) }],
  ['Only k mod 16 steps are taken.', { weight: (p, k) => (p < k % 16 ? 1 : 0) }],
  ['A is read transposed.', { left: ({ a, m }, r, p) => a[p * m + r] }],
  ['B is read transposed.', { right: ({ b, k }, p, c) => b[c * k + p] }],
  ['The col-sub of x is skipped.', { finish: (_, sum) => sum }],
  ['The col-sub of x acts as col-rsub.', { finish: ({ x }, sum, _, c) => x[c] - sum }],
  ['runs along the wrong axis', { finish: ({ x }, sum, r) => sum - x[r] }],
  ['The old contents of C are added', { finish: ({ x, out, n }, sum, r, c) => sum - x[c] + out[r * n + c] }],
  ['A has its bytes read as unsigned.', { left: ({ a, k }, r, p) => a[r * k + p] & 255 }, BYTES],
  ['The sum wraps at 16 bits.', { sum: (sum) => (sum << 16) >> 16 }, BYTES],
];

for (const [says, fault, keys] of FAULTS) test(says, async () => assert.match(await diagnosisOf(fault, keys), says));

test('a fault that nothing reproduces gets only its where and its when', async () => {
  const diagnosis = await diagnosisOf({
    finish: ({ x, k }, sum, r, c) => sum - x[c] + (k % 4 === 2 && r % 2 === 1 ? 1000.25 : 0),
  });
  assert.match(diagnosis, /^The wrong cells lie in row 1 of a tile\. Fails only when k mod 4 = 2 and m ≥ 2 \(/);
});

test('a fault that needs zeros in A is not told as a misplaced step', async () => {
  const left = ({ a, k }, r, p) => (a.subarray(r * k, r * k + p).includes(0) ? 0 : a[r * k + p]);
  assert.match(await diagnosisOf({ left }), /^(The wrong cells lie[^.]*\. )?Fails /);
});

test.run();
