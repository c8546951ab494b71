// What the suites of a fused kernel hold.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { jobFor } from '#harness/judge/judge.js';
import { nodeHost } from '#harness/node/host.js';
import { expect } from '#harness/reference/expect.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { loadShipped } from '#src/fused/shipped.js';
import { range } from '#src/integers.js';
import { OP_NAMES } from '#src/kernel/ops/table.js';

async function withSuites(name, suites, body) {
  const subject = await openSubject(await loadShipped(name), nodeHost);
  try {
    body(subject.plan({ seed: 1, quick: false, suites }).cases, (testCase) => jobFor(subject, testCase, { seed: 1 }));
  } finally {
    subject.dispose();
  }
}

test('the frame is eight fixed cases', () =>
  withSuites('wasm_f32_4x8', ['frame'], (cases, job) => {
    const [rows, cols] = [
      [0, 0, 0, 1, 1, 1],
      [0, 1, 2, 0, 1, 2],
    ];
    const results = cases.map((testCase) => [...job(testCase).expected[0].value]);
    assert.equal(results, [rows, rows, cols, cols, Array(6).fill(5), Array(6).fill(0), range(6), range(197)]);
  }));

test("on WGSL the frame's lists also run where a limit bites and a factor is not 1", () =>
  withSuites('wgsl_f32_32x32_register', ['ops'], (cases, job) => {
    const run = (ops) => cases.filter(({ traits }) => traits.ops === ops).map(job);
    assert.ok(run('scalar-min+store').some(({ expected }) => expected[0].value[0] < 0));
    assert.ok(run('scalar-add+row-mul+store').some(({ problem }) => Math.abs(problem.values['scalar-add'][0]) > 1));
  }));

for (const name of ['wasm_f16_4x8', 'wgsl_f32_64x128_staged', 'wgsl_q4_0_1x8_vector']) {
  test(`${name}: many f16 stores must give one subnormal value and no other`, () =>
    withSuites(name, ['store'], (cases, job) => {
      const values = cases
        .filter(({ k }) => k === 0)
        .map(job)
        .flatMap(({ problem, expected }) =>
          expected
            .filter(({ operand }) => problem.formula.operands[operand].type === 'f16')
            .flatMap(({ low, high }) => [...low].filter((value, cell) => value === high[cell])),
        );
      assert.ok(new Set(values.filter((value) => value > 0 && value < 2 ** -14)).size > 30);
    }));
}

for (const name of ['wasm_f32_3x12', 'wgsl_f32_32x32_register']) {
  test(`${name}: matmul has every remainder, every small k and deep ones, each shape on plain exact data`, async () => {
    const { mr, nr, kr } = (await loadShipped(name)).tile;
    await withSuites(name, ['matmul'], (cases) => {
      const shapeOf = ({ m, n, k }) => `${m} ${n} ${k}`;
      const plain = cases.filter(({ traits }) => Object.keys(traits).length === 1 && traits.data === 'exact');
      assert.equal(new Set(plain.map(shapeOf)), new Set(cases.map(shapeOf)));
      assert.equal([new Set(plain.map(({ m }) => m % mr)).size, new Set(plain.map(({ n }) => n % nr)).size], [mr, nr]);
      assert.ok(range(3 * kr + 2).every((depth) => plain.some(({ k }) => k === depth)));
      assert.ok(new Set(plain.map(({ k }) => k).filter((k) => k > 8192)).size >= 3);
    });
  });
}

for (const backend of [
  ['wasm_f32_4x8', 'wasm_i8_4x8'],
  ['wgsl_f32_32x32_register', 'wgsl_i32_32x32_staged'],
]) {
  test(`${backend.join(' and ')}: every op has a case that fails without it`, async () => {
    const needed = new Set(['store']);
    for (const name of backend) {
      await withSuites(name, ['ops', 'quant'], (cases, job) => {
        for (const { problem, expected } of cases.filter(({ k }) => k < 8).map(job)) {
          const { formula } = problem;
          for (const [index, { op }] of formula.steps.entries()) {
            if (needed.has(op)) continue;
            const without = expect({ ...problem, formula: { ...formula, steps: formula.steps.toSpliced(index, 1) } });
            const isWrong = ({ value }, store) =>
              value.some((one, cell) => one < expected[store].low[cell] || one > expected[store].high[cell]);
            if (without.some(isWrong)) needed.add(op);
          }
        }
      });
    }
    assert.equal([...needed].sort(), OP_NAMES.toSorted());
  });
}

test.run();
