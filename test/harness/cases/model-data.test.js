// Data as models have them: what the cases hold, and a fault of each kind that only they find.

import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { generateProblem } from '#harness/cases/data/generate.js';
import { FAMILIES } from '#harness/cases/data/patterns.js';
import { jobFor } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { errorShare } from '#harness/reference/error-share.js';
import { expect } from '#harness/reference/expect.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { decode, encode } from '#src/tensor/codec.js';
import { KERNELS, SEED, withJudge } from '../../support/direct-kernels.js';
import { MATMUL, problemOf } from '../../support/problems.js';

const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);
const halves = (bits) => decode('f16', bytesOf(bits), bits.length);
const scalesIn = (blocks, size) =>
  Array.from({ length: blocks.length / size }, (_, at) => decode('f16', blocks.subarray(at * size), 1)[0]);

function problemsOf(keys, suite) {
  const { subject } = openFunctionSubject({ ...keys, run() {} });
  const { cases } = subject.plan({ seed: SEED, quick: false, suites: [suite] });
  return cases.map((one) => ({ ...generateProblem(subject.formula(one), one, SEED), traits: one.traits }));
}

const scaledBy = (type) => ({
  shape: { k: { multipleOf: 4 } },
  fields: { q: { type: 'e2m1', over: { j: 'n', p: 'k' } }, s: { type, over: { j: 'n', g: 'k / 4' } } },
  decode: { b: 'q[j, p] * s[j, floor(p / 4)]' },
  args: ['m', 'n', 'k', 'a', 'q', 's', 'c'],
});

test('the suite `codes` holds every finite code of each narrow type and scale', () => {
  const count = (problems, valuesOf) => {
    const seen = new Set();
    for (const problem of problems) for (const code of valuesOf(problem)) seen.add(Object.is(code, -0) ? '-0' : code);
    return seen.size;
  };
  for (const [b, codes] of Object.entries({ e2m1: 16, i4: 16, e4m3: 254, e5m2: 248, f16: 63488, bf16: 65280 }))
    assert.is(
      count(problemsOf({ types: { b } }, 'codes'), ({ values }) => values.b),
      codes,
      b,
    );
  for (const [type, codes] of Object.entries({ e8m0: 255, e4m3: 254, f16: 63488 })) {
    const problems = problemsOf(scaledBy(type), 'codes').filter(({ traits }) => traits.codes === 's');
    assert.is(
      count(problems, ({ fields }) => fields.s),
      codes,
      `${type} scales`,
    );
  }
});

test('the range of a block’s scales and of its codes holds in every family', () => {
  const contract = { range: { 'b.d': [0.001, 0.01], 'b.q': [-127, 127] } };
  const { subject } = openFunctionSubject({ types: { b: 'q8_0' }, contract, run() {} });
  const families = FAMILIES.filter((data) => data !== 'nan').map((data) => `data=${data}`);
  for (const traits of [...families, 'data=codes,codes=b.d']) {
    const { blocks } = jobFor(subject, parseCaseId(`any/m=3,n=5,k=64,${traits}`), { seed: SEED }).problem;
    assert.ok(
      scalesIn(blocks.b, 34).every((scale) => scale >= 0.001 && scale <= 0.01),
      traits,
    );
    assert.ok(
      blocks.b.every((byte, at) => at % 34 < 2 || byte !== 0x80),
      traits,
    );
  }
});

test('on WGSL a subnormal is itself or zero and nothing between, and on wasm only itself', () => {
  const accepted = (backend) => {
    const [intervals] = expect(
      problemOf({ backend, k: 1, types: { b: 'f16' } }, [MATMUL], { a: [2 ** 20], b: [2 ** -20] }),
    );
    return [-1, 0, 0.5, 1, 2].filter((found) => errorShare(found, intervals, 0) <= 1);
  };
  assert.equal([accepted('wgsl'), accepted('wasm')], [[0, 1], [1]]);
});

test('a NaN for a decoded operand goes into a field, and one with a range gets none', () => {
  const keys = { ...scaledBy('f16'), contract: { nan: 'propagate' } };
  const planted = problemsOf(keys, 'data').filter(({ traits }) => traits.nan === 'b');
  assert.ok(planted.length > 0);
  for (const { fields, values } of planted)
    assert.equal(
      [fields.s, values.b].map((all) => all.filter(Number.isNaN).length),
      [1, 4],
    );
  keys.fields.s.range = [0, 1];
  keys.contract = { range: { a: [-1, 1] } };
  assert.ok(problemsOf(keys, 'data').every(({ traits }) => traits.data !== 'spoilt'));
});

test('a field that is computed from a plain operand stays finite', () => {
  const fields = { sums: { type: 'f16', over: { i: 'm' }, is: 'sum(p, k, a[i, p])' } };
  const { subject } = openFunctionSubject({ fields, args: ['m', 'n', 'k', 'a', 'b', 'sums', 'c'], run() {} });
  const { problem } = jobFor(subject, parseCaseId('any/m=3,n=3,k=9,data=large'), { seed: SEED });
  assert.ok(problem.fields.sums.every(Number.isFinite));
});

function multiply(m, n, k, c, left, right, finish = (sum) => sum) {
  for (let cell = 0; cell < m * n; cell++) {
    let sum = 0;
    for (let p = 0; p < k; p++) sum += left(Math.floor(cell / n), p) * right(p, cell % n);
    c[cell] = finish(sum, cell % n);
  }
}

function blockValue(blocks, at, { code = (one) => one, scale = (one) => one }) {
  const first = 34 * (at >> 5);
  return code((blocks[first + 2 + (at & 31)] << 24) >> 24) * scale(scalesIn(blocks.subarray(first, first + 34), 34)[0]);
}

const withBlocks = (faults) => ({
  types: { b: 'q8_0' },
  run: (m, n, k, a, b, c) =>
    multiply(
      m,
      n,
      k,
      c,
      (i, p) => a[i * k + p],
      (p, j) => blockValue(b, j * k + p, faults),
    ),
});

const toHalf = (overflow) => ({
  types: { c: 'f16' },
  run(m, n, k, a, b, c) {
    const store = (sum) => new Uint16Array(encode('f16', [Math.abs(sum) < 65520 ? sum : overflow(sum)]).buffer)[0];
    multiply(
      m,
      n,
      k,
      c,
      (i, p) => a[i * k + p],
      (p, j) => b[p * n + j],
      store,
    );
  },
});

/** The family that finds each, and the kernel with its fault or without. */
const FAULTS = {
  'a subnormal scale is read as zero': [
    'codes',
    (faulty) => withBlocks({ scale: (d) => (faulty && Math.abs(d) < 2 ** -14 ? 0 : d) }),
  ],
  'the code −128 is read as −127': [
    'extremes',
    (faulty) => withBlocks({ code: (q) => Math.max(q, faulty ? -127 : -128) }),
  ],
  'a store past f16 loses its sign': [
    'saturating',
    (faulty) => toHalf((sum) => (faulty ? Infinity : Math.sign(sum) * 65504)),
  ],
  'a subnormal bias is lost': [
    'codes',
    (faulty) => ({
      types: { bias: 'f16' },
      epilogue: [{ op: 'col-add', operand: 'bias' }],
      args: ['m', 'n', 'k', 'a', 'b', 'bias', 'c'],
      run(m, n, k, a, b, bits, c) {
        const bias = halves(bits).map((one) => (faulty && Math.abs(one) < 2 ** -14 ? 0 : one));
        multiply(
          m,
          n,
          k,
          c,
          (i, p) => a[i * k + p],
          (p, j) => b[p * n + j],
          (sum, j) => sum + bias[j],
        );
      },
    }),
  ],
  'a NaN of all ones is taken for the end of A': [
    'spoilt',
    (faulty) => ({
      types: { a: 'f16' },
      run(m, n, k, bits, b, c) {
        const a = halves(bits).fill(0, faulty && bits.includes(0xffff) ? bits.indexOf(0xffff) : bits.length);
        multiply(
          m,
          n,
          k,
          c,
          (i, p) => a[i * k + p],
          (p, j) => b[p * n + j],
        );
      },
    }),
  ],
  'a row whose values are all equal gives NaN': [
    'runs',
    (faulty) => ({
      run(m, n, k, a, b, c) {
        const isFlat = (i) => k > 8 && a.subarray(i * k, (i + 1) * k).every((one) => one === a[i * k] && one !== 0);
        const flat = Array.from({ length: m }, (_, i) => faulty && isFlat(i));
        multiply(
          m,
          n,
          k,
          c,
          (i, p) => (flat[i] ? Number.NaN : a[i * k + p]),
          (p, j) => b[p * n + j],
        );
      },
    }),
  ],
};

async function verdictsOf(kernel, suite, open, only = /./) {
  const work = async (judge) => {
    const { ids } = await judge.ask('plan', { seed: SEED, quick: false, suites: [suite] });
    return judge.judge(
      ids.filter((id) => only.test(id)),
      { seed: SEED, stopAtFirstFailure: true },
    );
  };
  return withJudge(kernel, work, open);
}

for (const [name, [family, kernelOf]] of Object.entries(FAULTS)) {
  test(`${family} finds that ${name}, and passes the kernel without that fault`, async () => {
    for (const faulty of [false, true]) {
      const { kernel, subject } = openFunctionSubject({ shape: { batch: 1 }, ...kernelOf(faulty) });
      const verdicts = await verdictsOf(kernel, 'data', async () => subject, new RegExp(`data=${family}`));
      const { id, fault } = verdicts.at(-1);
      assert.is(fault?.kind, faulty ? 'mismatch' : undefined, id);
      assert.equal(
        verdicts.flatMap(({ notChecked = [] }) => notChecked),
        [],
      );
    }
  });
}

test('signed addresses give a warning and no failure, and unsigned ones neither', async () => {
  for (const [name, expected] of [
    ['signed_address', 'high-address'],
    ['kahan', undefined],
  ]) {
    const kernel = await loadKernel(join(KERNELS, 'depth', `${name}.kernel.json`));
    const [{ fault, warnings }] = await verdictsOf(kernel, 'high-address', undefined, /m=3/);
    assert.equal([fault, warnings?.[0].name], [undefined, expected]);
  }
});

test.run();
