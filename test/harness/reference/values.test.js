// Results worked out on paper.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { expect } from '#harness/reference/expect.js';
import { expected, LOAD, MATMUL, problemOf } from '../../support/problems.js';

const tile = [1, -2, 3, -4, 5, -6];
const onTile = (acc, step, values = {}) => expected({ acc, m: 2, n: 3 }, [LOAD, step], { tile, ...values });

for (const acc of ['f32', 'i32']) {
  test(`${acc}: a 2×2×3 product accumulates onto a tile`, () => {
    const values = { tile: [100, 200, 300, 400], a: [1, 2, 3, 4, 5, 6], b: [7, 8, 9, 10, 11, 12] };
    const right = [158, 264, 439, 554];
    assert.equal(expected({ acc, m: 2, n: 2, k: 3 }, [LOAD, MATMUL], values), {
      value: right,
      low: right,
      high: right,
    });
  });

  test(`${acc}: a batch with a shared B`, () => {
    const size = { acc, n: 2, k: 1, batch: 2, rules: { b: { shared: true } } };
    assert.equal(expected(size, [MATMUL], { a: [2, 3], b: [5, 7] }).value, [10, 14, 15, 21]);
  });

  const table = [
    [{ op: 'scalar-sub', x: 1 }, {}, [0, -3, 2, -5, 4, -7]],
    [{ op: 'scalar-rsub', x: 1 }, {}, [0, 3, -2, 5, -4, 7]],
    [{ op: 'row-add', x: 'x' }, { x: [10, 20] }, [11, 8, 13, 16, 25, 14]],
    [{ op: 'row-mul', x: 'x' }, { x: [2, -1] }, [2, -4, 6, 4, -5, 6]],
    [{ op: 'col-min', x: 'x' }, { x: [0, 1, 2] }, [0, -2, 2, -4, 1, -6]],
    [{ op: 'col-max', x: 'x' }, { x: [0, 1, 2] }, [1, 1, 3, 0, 5, 2]],
    [{ op: 'leaky-relu', x: 3 }, {}, [1, -6, 3, -12, 5, -18]],
    [{ op: 'add-outer', rows: 'r', cols: 'x' }, { r: [1, 10], x: [1, 2, 3] }, [2, 0, 6, 6, 25, 24]],
    [{ op: 'add-unicast', d: 'd', scale: -2 }, { d: [0, 1, 2, 3, 4, 5] }, [1, -4, -1, -10, -3, -16]],
    [{ op: 'add-unicast', d: 'd', scale: 0 }, { d: Array(6).fill(Number.NaN) }, tile],
    [{ op: 'clear' }, {}, [0, 0, 0, 0, 0, 0]],
  ];
  for (const [step, values, right] of table) {
    test(`${acc}: ${JSON.stringify(step)}`, () =>
      assert.equal(onTile(acc, step, values), { value: right, low: right, high: right }));
  }
}

const TIES = {
  zero: [-2, -1, 0, 0, 1, 2],
  away: [-3, -2, -1, 1, 2, 3],
  'minus-inf': [-3, -2, -1, 0, 1, 2],
  'plus-inf': [-2, -1, 0, 1, 2, 3],
  even: [-2, -2, 0, 0, 2, 2],
  odd: [-3, -1, -1, 1, 1, 3],
};
const integers = (step, values, types) =>
  expected({ acc: 'i32', n: values.length, types }, [LOAD, step], { tile: values }).value;

for (const [policy, right] of Object.entries(TIES)) {
  test(`the policy ${policy} settles ties, and nothing else`, () => {
    assert.equal(integers({ op: 'shift-right', shift: 1, policy }, [-5, -3, -1, 1, 3, 5]), right);
    assert.equal(integers({ op: 'q-scale', mult: 2 ** 30, shift: 1, policy }, [-10, -6, -2, 2, 6, 10]), right);
    assert.equal(integers({ op: 'shift-right', shift: 2, policy }, [-7, -5, 5, 7]), [-2, -1, 1, 2]);
  });
}

test('integers wrap at 32 bits, and a narrow store keeps the low bytes', () => {
  assert.equal(integers({ op: 'scalar-add', x: 1 }, [2147483647]), [-2147483648]);
  assert.equal(integers({ op: 'scalar-mul', x: 2147483647 }, [2147483647]), [1]);
  assert.equal(integers({ op: 'shift-left', shift: 31 }, [3]), [-2147483648]);
  assert.equal(integers({ op: 'scalar-add', x: 0 }, [128, -129, 257], { c: 'i8' }), [-128, 127, 1]);
  assert.equal(integers({ op: 'scalar-add', x: 0 }, [-1, 256], { c: 'u8' }), [255, 0]);
});

test('q-scale keeps all 64 bits of its product', () => {
  // (2³¹ − 1)² / 2³¹ is 2³¹ − 2 + 2⁻³¹.
  assert.equal(integers({ op: 'q-scale', mult: 2147483647, shift: 0, policy: 'even' }, [2147483647]), [2147483646]);
});

test('requantizing rounds the accumulator to f32 first', () => {
  // 2²⁴ + 1 becomes 2²⁴, so the product is a tie and goes to 0, not 1.
  assert.equal(integers({ op: 'scalar-requantize', x: 2 ** -25 }, [2 ** 24 + 1, 3 * 2 ** 24]), [0, 2]);
});

test('a narrow float store rounds ties to even, and f16 on WGSL may give either neighbour', () => {
  const stored = (backend, c, values) =>
    expected({ backend, n: values.length, types: { c } }, [LOAD], { tile: values });
  assert.equal(stored('wasm', 'f16', [2049, 2051, 65520]).high, [2048, 2052, Infinity]);
  assert.equal(stored('wasm', 'f16', [2049, 2051, 65520]).low, [2048, 2052, 65504]);
  assert.equal(stored('wgsl', 'bf16', [257, 259]).high, [256, 260]);
  assert.equal(stored('wgsl', 'f16', [2049]), { value: [2048], low: [2048], high: [2050] });
});

test('a kernel that narrows exactly must round f16 ties to even and keep subnormals, on WGSL too', () => {
  const problem = problemOf({ backend: 'wgsl', n: 2, types: { c: 'f16' } }, [LOAD], { tile: [2049, 2 ** -20] });
  const [{ low, high }] = expect({ ...problem, formula: { ...problem.formula, narrowsExactly: true } });
  assert.equal([...low, ...high], [2048, 2 ** -20, 2048, 2 ** -20]);
});

test('the activations at 1 match published values', () => {
  const published = { gelu: 0.841192, 'gelu-erf': 0.841345, silu: 0.731059, sigmoid: 0.731059, tanh: 0.761594 };
  for (const [op, right] of Object.entries(published)) {
    const { low, high } = expected({}, [LOAD, { op }], { tile: [1] });
    assert.ok(low[0] < right && right < high[0] && high[0] - low[0] < 4e-5, op);
  }
});

test('gelu-erf is far nearer the true value than any kernel has to be', () => {
  for (const [x, right] of [
    [-8.5, -8.057604598872852e-17],
    [-3, -0.004049694094890287],
    [-0.5, -0.15426876936299344],
    [2, 1.9544997361036416],
    [6, 5.999999994080474],
    [-1e300, 0],
    [1e300, 1e300],
  ]) {
    const [value] = expected({ acc: 'f64' }, [LOAD, { op: 'gelu-erf' }], { tile: [x] }).value;
    assert.ok(Math.abs(value - right) < 2 ** -44, `${x} gave ${value}`);
  }
});

test.run();
