// Kernels whose operands are described by fields, as plain functions: each right, and with one fault.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { jobFor } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { decode } from '#src/tensor/codec.js';
import { check } from '../../../support/direct-kernels.js';

const f = Math.fround;
const half = (bytes, at) => decode('f16', bytes.subarray(at, at + 2), 1)[0];
const nibble = (bytes, at) => (bytes[at >> 1] >> ((at & 1) * 4)) & 15;

function eachCell(m, n, c, cell) {
  for (let i = 0; i < m; i++) for (let j = 0; j < n; j++) c[i * n + j] = cell(i, j);
}

function sum(count, term) {
  let total = 0;
  for (let at = 0; at < count; at++) total = f(total + f(term(at)));
  return total;
}

/** The step of a block, and the value that it rounds to. */
function quantize(a, first, length, round) {
  const step = f(a.subarray(first, first + length).reduce((most, x) => Math.max(most, Math.abs(x)), 0) / 127);
  return { step, code: (p) => (step === 0 ? 0 : round(f(a[first + p] / step))) };
}

/** Each takes whether it is to have its fault. */
const KERNELS = {
  'groups of a size that varies, with the zero point distributed': (faulty) => ({
    vary: { G: [4, 12] },
    shape: { k: { multipleOf: 'G' } },
    fields: {
      q: { type: 'u4', over: { j: 'n', p: 'k' } },
      scale: { type: 'f32', over: { j: 'n', g: 'k / G' } },
      zero: { type: 'u8', over: {}, range: [0, 15], byValue: true },
    },
    decode: { b: '(q[j, p] - zero) * scale[j, floor(p / G)]' },
    args: ['m', 'n', 'k', 'G', 'zero', 'a', 'q', 'scale', 'c'],
    run(m, n, k, given, zero, a, q, scale, c) {
      const G = faulty ? 4 : given;
      const group = (i, j, g) =>
        f(
          sum(G, (p) => a[i * k + g * G + p] * nibble(q, j * k + g * G + p)) -
            f(zero * sum(G, (p) => a[i * k + g * G + p])),
        );
      eachCell(m, n, c, (i, j) => sum(k / G, (g) => scale[(j * k) / G + g] * group(i, j, g)));
    },
  }),

  'experts chosen by an index, and a table': (faulty) => ({
    shape: { batch: { max: 3 } },
    fields: {
      ids: { type: 'u8', over: { h: 'batch' }, range: [0, 2] },
      w: { type: 'u4', over: { e: 3, j: 'n', p: 'k' } },
      table: {
        type: 'f32',
        over: { t: 16 },
        values: [-1, -0.7, -0.53, -0.39, -0.28, -0.18, -0.09, 0, 0.08, 0.16, 0.25, 0.34, 0.44, 0.56, 0.72, 1],
      },
    },
    decode: { b: 'table[w[ids[h], j, p]]' },
    args: ['batch', 'm', 'n', 'k', 'a', 'ids', 'w', 'table', 'c'],
    run(batch, m, n, k, a, ids, w, table, c) {
      for (let h = 0; h < batch; h++) {
        const weight = (j, p) => table[nibble(w, (ids[faulty ? 0 : h] * n + j) * k + p)];
        eachCell(m, n, c.subarray(h * m * n), (i, j) => sum(k, (p) => a[(h * m + i) * k + p] * weight(j, p)));
      }
    },
  }),

  'a rounded sum that stands in for terms': (faulty) => ({
    shape: { k: 32 },
    fields: {
      x: { type: 'i8', over: { i: 'm', p: 'k' } },
      d: { type: 'f16', over: { i: 'm' }, in: 'head', at: 'i * 32' },
      s: { type: 'f16', over: { i: 'm' }, in: 'head', at: 'i * 32 + 16', is: 'd[i] * sum(p, k, x[i, p])' },
      least: { type: 'f32', over: { j: 'n' } },
      q: { type: 'u4', over: { j: 'n', p: 'k' } },
    },
    decode: { a: 'd[i] * x[i, p]', b: 'q[j, p] + least[j]' },
    args: ['m', 'n', 'k', 'x', 'head', 'q', 'least', 'c'],
    run(m, n, k, x, halves, q, least, c) {
      const head = new Uint8Array(halves.buffer);
      const dot = (i, j) =>
        sum(k, (p) => (faulty ? Math.max(x[i * k + p], -127) : x[i * k + p]) * nibble(q, j * k + p));
      eachCell(m, n, c, (i, j) => f(half(head, 4 * i) * dot(i, j)) + f(least[j] * half(head, 4 * i + 2)));
    },
  }),

  'a bias packed with integer weights': (faulty) => ({
    types: { a: 'u8', acc: 'i32', c: 'i32' },
    epilogue: [{ op: 'col-add', operand: 'bias' }],
    fields: {
      packed: { type: 'i32', over: { j: 'n' }, is: 'bias[j]' },
      w: { type: 'u8', over: { p: 'k', j: 'n' } },
    },
    decode: { b: 'w[p, j] - 128' },
    args: ['m', 'n', 'k', 'a', 'w', 'packed', 'c'],
    run(m, n, k, a, w, packed, c) {
      eachCell(m, n, c, (i, j) => {
        let total = packed[j];
        for (let p = 0; p < k; p++) total += a[i * k + p] * (faulty ? (w[p * n + j] << 24) >> 24 : w[p * n + j] - 128);
        return total;
      });
    },
  }),

  'scales that are powers of two, down to the least': (faulty) => ({
    fields: { q: { type: 'i4', over: { j: 'n', p: 'k' } }, e: { type: 'e8m0', over: { j: 'n' } } },
    decode: { b: 'q[j, p] * e[j]' },
    args: ['m', 'n', 'k', 'a', 'q', 'e', 'c'],
    run(m, n, k, a, q, e, c) {
      const scale = (j) => (faulty && e[j] === 0 ? 0 : 2 ** (e[j] - 127));
      eachCell(m, n, c, (i, j) => sum(k, (p) => a[i * k + p] * f(((nibble(q, j * k + p) << 28) >> 28) * scale(j))));
    },
  }),

  'activations that the kernel rounds to the nearest step': (faulty) => ({
    contract: { precision: { a: { type: 'i8', block: 'row' } } },
    run(m, n, k, a, b, c) {
      eachCell(m, n, c, (i, j) => {
        const { step, code } = quantize(a, i * k, k, faulty ? Math.trunc : Math.round);
        return step * sum(k, (p) => code(p) * b[p * n + j]);
      });
    },
  }),
};

async function firstFailure(keys) {
  const { kernel, subject } = openFunctionSubject(keys);
  const { failed, notChecked } = await check(kernel, {
    open: async () => subject,
    // The small cases of a full check. Whether --quick meets one particular code depends on the seed.
    only: /^(numbers|layout|codes).*k=\d\d?\b/,
  });
  assert.equal(notChecked, []);
  return failed;
}

for (const [name, kernelOf] of Object.entries(KERNELS)) {
  test(`${name}: passes, and fails with a fault`, async () => {
    const failed = await firstFailure(kernelOf(false));
    assert.not.ok(failed, `${failed?.id}: ${failed?.fault.message}`);
    assert.is((await firstFailure(kernelOf(true)))?.fault.kind, 'mismatch');
  });
}

test('every shape runs on exact data, and each field has its whole range there in some case', () => {
  const pairs = [{ b: 'q4_k' }, { a: 'q8_0', b: 'q4_k' }, { a: 'q4_k', b: 'q4_k' }];
  for (const [types, contract] of [...pairs.map((pair) => [pair, {}]), [pairs[0], { precision: { a: 'q8_0' } }]]) {
    const { subject } = openFunctionSubject({ types, contract, run() {} });
    const greatest = {};
    for (const [seed, k] of [256, 256, 256, 256, 256, 256, 256, 256, 768, 4096, 65792].entries()) {
      const { problem, expected } = jobFor(subject, parseCaseId(`matmul/m=2,n=3,k=${k},data=exact`), { seed });
      assert.equal(expected[0].low, expected[0].high, `${JSON.stringify(types)} at k = ${k}`);
      for (const name of ['b.q', 'b.scale_high', 'b.min_low'])
        greatest[name] = problem.fields[name].reduce((most, value) => Math.max(most, value), greatest[name] ?? 0);
    }
    assert.equal(greatest, { 'b.q': 15, 'b.scale_high': 3, 'b.min_low': 15 }, JSON.stringify(types));
  }
});

test.run();
