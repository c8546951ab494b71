import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { generateProblem } from '#harness/cases/data/generate.js';
import { compareCells } from '#harness/judge/compare.js';
import { expectLarge, isLarge } from '#harness/reference/checksums.js';
import { expect } from '#harness/reference/expect.js';
import { expected, MATMUL, problemOf } from '../../support/problems.js';

const { fround } = Math;
const inexact = { a: [0.1, -0.2, 0.3].map(fround), b: [0.7, 0.5, 0.9].map(fround) };

for (const [backend, u] of [
  ['wasm', 2 ** -24],
  ['wgsl', 2 ** -23],
]) {
  test(`on ${backend} the bound is ((1 + u)^(k + 2) − 1)·Σ|terms|`, () => {
    const { value, high } = expected({ backend, k: 3 }, [MATMUL], inexact);
    // The stored ends are f32 values, 2⁻²⁶ apart here.
    assert.ok(Math.abs(high[0] - value[0] - 5 * u * 0.44) <= 2 ** -26);
  });
}

test('a sum is exact up to 2²⁴ units, and no further', () => {
  const width = (last) => {
    const { low, high } = expected({ k: 2 }, [MATMUL], { a: [2 ** 23, last], b: [1, 1] });
    return high[0] - low[0];
  };
  assert.is(width(2 ** 23 - 1), 0);
  assert.ok(width(2 ** 23 + 1) > 0);
});

test('a declared precision widens the bound only for values that it changes', () => {
  const width = (a) => {
    const { low, high } = expected({ k: 1, rules: { a: { precision: 'f16' } } }, [MATMUL], { a: [a], b: [1] });
    return high[0] - low[0];
  };
  assert.is(width(2048), 0);
  assert.is(Math.round(width(2049)), 2);
});

test('a sum that may overflow is counted as unbounded, even behind a clamp', () => {
  const problem = problemOf({ k: 1 }, [MATMUL, { op: 'scalar-min', x: 1 }], { a: [2 ** 100], b: [2 ** 100] });
  assert.is(compareCells('c', [1], expect(problem)[0], [1, 1]).unbounded, 1);
});

const sequential = (terms) => terms.reduce((sum, term) => fround(sum + term), 0);
const tree = (terms) =>
  terms.length < 2
    ? sequential(terms)
    : fround(tree(terms.slice(0, terms.length >> 1)) + tree(terms.slice(terms.length >> 1)));

/** Right f32 kernels for alpha·A·B + bias + beta·D, each in another order. */
const ORDERS = [
  (pairs, alpha, rest) =>
    sequential([fround(alpha * sequential(pairs.map(([a, b]) => fround(a * b)))), ...rest.map(fround)]),
  (pairs, alpha, rest) => sequential([...rest, ...pairs.map(([a, b]) => fround(alpha * a) * b)]),
  (pairs, alpha, rest) => tree([...pairs.map(([a, b]) => fround(alpha * fround(a * b))), ...rest].reverse()),
];

test('right kernels stay within the bound in any order, fused or not, with the scaling distributed or not', () => {
  const steps = [
    MATMUL,
    { op: 'scalar-mul', x: 'alpha' },
    { op: 'col-add', x: 'bias' },
    { op: 'add-unicast', d: 'd', scale: 'beta' },
  ];
  const { formula } = problemOf({}, steps, { a: [], b: [], alpha: [], bias: [], d: [], beta: [] });
  const families = fc.constantFrom(
    'exact',
    'fractional',
    'large',
    'small',
    'wide',
    'cancelling',
    'precise-a',
    'precise-b',
  );
  const property = fc.property(families, fc.nat(40), fc.nat(), (data, k, seed) => {
    const problem = generateProblem(formula, { suite: 'any', m: 4, n: 4, k, traits: { data } }, seed);
    const { a, b, alpha, bias, d, beta } = problem.values;
    for (const order of ORDERS) {
      const found = Array.from({ length: 16 }, (_, cell) => {
        const pairs = Array.from({ length: k }, (_, p) => [a[(cell >> 2) * k + p], b[p * 4 + (cell % 4)]]);
        return order(pairs, alpha[0], [bias[cell % 4], beta[0] * d[cell]]);
      });
      const { wrong, unbounded } = compareCells('c', found, expect(problem)[0], [4, 4]);
      assert.equal({ wrong, unbounded }, { wrong: [], unbounded: 0 });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
});

test('checksums clear a right large product, and find one cell that is off by the least amount', () => {
  const { formula } = problemOf({}, [MATMUL, { op: 'row-add', x: 'bias' }], { a: [], b: [], bias: [] });
  const problem = generateProblem(formula, { suite: 'any', m: 520, n: 512, k: 512, traits: {} }, 1);
  assert.ok(isLarge(problem));
  const right = expect(problem)[0].value;
  const wrongCells = (found) => compareCells('c', found, expectLarge(problem, found, 1), [520, 512]).wrong;
  assert.equal(wrongCells(right), []);
  for (const error of [1, 2 ** -20, Number.NaN])
    assert.equal(wrongCells(right.with(123456, right[123456] + error)), [123456]);
  const swapped = right.with(70000, right[70001]).with(70001, right[70000]);
  assert.equal(wrongCells(swapped), [70000, 70001]);
});

test.run();
