import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isCarried } from '#harness/cases/cost.js';
import { generateProblem } from '#harness/cases/data/generate.js';
import { judgeObservation } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { clearsAll } from '#harness/reference/checksums.js';
import { expect } from '#harness/reference/expect.js';
import { createRandom } from '#src/tensor/random.js';

const EPILOGUES = {
  plain: [],
  blas: [
    { op: 'scalar-mul', x: 'x' },
    { op: 'add-unicast', d: 'd', scale: 'y' },
  ],
  clamped: [
    { op: 'col-add', x: 'd' },
    { op: 'scalar-max', x: 'x' },
    { op: 'scalar-min', x: 'y' },
  ],
  broadcast: [
    { op: 'row-mul', x: 'x' },
    { op: 'col-rsub', x: 'y' },
    { op: 'row-sub', x: 'd' },
    { op: 'add-outer', rows: 'x', cols: 'y' },
  ],
};

function solved(epilogue, id, acc = 'f32') {
  const types = { a: acc === 'i32' ? 'i8' : acc, b: acc === 'i32' ? 'i8' : acc, c: acc, d: acc, x: acc, y: acc };
  const operands = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }]));
  const steps = [{ op: 'matmul', a: 'a', b: 'b' }, ...epilogue, { op: 'store', c: 'c' }];
  const testCase = parseCaseId(`large/${id}`);
  const problem = generateProblem({ backend: 'wasm', acc, steps, operands }, testCase, 1);
  return { testCase, problem, right: expect(problem)[0].value };
}

for (const [name, epilogue] of Object.entries(EPILOGUES)) {
  for (const acc of ['f32', 'i32']) {
    test(`checksums clear a right ${name} batch in ${acc}, and none with a wrong cell`, () => {
      const { problem, right } = solved(epilogue, 'm=9,n=7,k=20,batch=3,data=exact', acc);
      assert.ok(clearsAll(problem, right, 1));
      const random = createRandom(1, name);
      for (const error of [1, -1, 0.5, 2 ** -30, 2 ** 32, Infinity, Number.NaN]) {
        const cell = random.integer(0, right.length - 1);
        assert.not(clearsAll(problem, right.with(cell, right[cell] + error), 1), `${error} in cell ${cell}`);
      }
    });
  }
}

test('errors that cancel in plain row and column sums are not cleared', () => {
  const { problem, right } = solved([], 'm=9,n=7,k=20,data=exact');
  const errors = { 0: 1, 1: -1, 7: -1, 8: 1 };
  const found = right.map((value, cell) => value + (errors[cell] ?? 0));
  for (let seed = 1; seed <= 50; seed++) assert.not(clearsAll(problem, found, seed));
});

test('an output that ignores a biting clamp is not cleared', () => {
  const { problem } = solved(EPILOGUES.clamped, 'm=9,n=7,k=20,clamp=mixed,data=exact');
  const steps = problem.formula.steps.filter(({ op }) => op !== 'scalar-min');
  const [{ value }] = expect({ ...problem, formula: { ...problem.formula, steps } });
  assert.not(clearsAll(problem, value, 1));
});

test('what the checksums do not clear is judged cell by cell', () => {
  const judged = (id, change) => {
    const { testCase, problem, right } = solved(EPILOGUES.clamped, id);
    const outputs = { c: { values: change(right), untouched: new Uint8Array(right.length) } };
    return judgeObservation({ testCase, problem, expected: [] }, { outputs, faults: [] }, 1);
  };
  assert.not(judged('m=9,n=7,k=20,clamp=mixed,data=exact', (right) => right).verdict.fault);
  const { mismatch } = judged('m=9,n=7,k=20,data=exact', (right) => right.with(11, right[11] + 1));
  assert.equal(mismatch.wrong, [11]);
  assert.ok(mismatch.expected);
});

test('only large cases with exact data and open clamps count on checksums', () => {
  const { formula } = solved(EPILOGUES.clamped, 'm=1,n=1,k=1').problem;
  const ids = ['m=99,n=99,k=9', 'm=9,n=9,k=9', 'm=99,n=99,k=9,clamp=low', 'm=99,n=99,k=9,data=fractional'];
  assert.equal(
    ids.map((id) => isCarried(formula, parseCaseId(`large/${id}`))),
    [true, false, false, false],
  );
});

test.run();
