import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codeHolders } from '#harness/cases/data/code-holders.js';
import { generateProblem } from '#harness/cases/data/generate.js';
import { familiesFor, withPhases } from '#harness/cases/data/traits.js';
import { expect } from '#harness/reference/expect.js';
import { decode, roundTo } from '#src/tensor/codec.js';
import { isBlock } from '#src/tensor/element-type.js';
import { LOAD, MATMUL, problemOf } from '../../support/problems.js';

const BIAS = { op: 'col-add', x: 'bias' };
const CLAMP = [
  { op: 'scalar-max', x: 'lo' },
  { op: 'row-min', x: 'hi' },
];
const RELU6 = [
  { op: 'scalar-max', x: 0 },
  { op: 'scalar-min', x: 6 },
];
const BLAS = [
  { op: 'scalar-mul', x: 'alpha' },
  { op: 'add-unicast', d: 'd', scale: 'beta' },
];

function formulaOf(options, steps) {
  const names = steps
    .flatMap(({ op, policy, ...operands }) => Object.values(operands))
    .filter((name) => typeof name === 'string');
  return problemOf(options, steps, Object.fromEntries(names.map((name) => [name, []]))).formula;
}

const bytes = { a: 'i8', b: 'i8' };
const FORMULAS = {
  f32: formulaOf({}, [MATMUL, ...BLAS, BIAS, ...CLAMP]),
  f64: formulaOf({ acc: 'f64' }, [MATMUL, ...BLAS, ...CLAMP]),
  'f16 throughout': formulaOf({ acc: 'f16', backend: 'wgsl' }, [MATMUL, ...BLAS, ...CLAMP]),
  'f16 stored': formulaOf({ backend: 'wgsl', types: { a: 'f16', b: 'f16', c: 'f16' } }, [MATMUL, BIAS, ...CLAMP]),
  'f32 staged as f16': formulaOf({ rules: { a: { precision: 'f16' }, b: { precision: 'f16' } } }, [MATMUL, BIAS]),
  'bf16 and e4m3': formulaOf({ types: { a: 'bf16', b: 'e4m3', c: 'bf16' } }, [
    MATMUL,
    { op: 'add-outer', rows: 'r', cols: 's' },
  ]),
  'e5m2 and e2m1': formulaOf({ types: { a: 'e5m2', b: 'e2m1', c: 'f16' } }, [MATMUL]),
  'bytes into floats': formulaOf({ types: { a: 'u8', b: 'i4' } }, [MATMUL, { op: 'col-mul', x: 's' }]),
  'q8_0 into f16': formulaOf({ backend: 'wgsl', types: { b: 'q8_0', c: 'f16' } }, [MATMUL, BIAS]),
  'q4_0 with an f16 sum': formulaOf({ acc: 'f16', backend: 'wgsl', types: { b: 'q4_0' } }, [MATMUL]),
  ranges: formulaOf({ rules: { a: { range: [0, 1] }, b: { range: [-100, -3] }, bias: { range: [0.001, 0.002] } } }, [
    MATMUL,
    BIAS,
  ]),
  'ReLU6 in f16': formulaOf({ acc: 'f16', backend: 'wgsl' }, [MATMUL, BIAS, ...RELU6]),
  'leaky in f16': formulaOf({ acc: 'f16', backend: 'wgsl' }, [MATMUL, { op: 'leaky-relu', x: 0.125 }, BIAS]),
  'narrow epilogue operands': formulaOf({ types: { b: 'bf16', s: 'bf16', bias: 'f16', c: 'f16' } }, [
    MATMUL,
    BIAS,
    { op: 'col-mul', x: 's' },
  ]),
  requantized: formulaOf({ acc: 'i32', types: { ...bytes, s: 'f32', c: 'i8' }, rules: { b: { range: [0, 127] } } }, [
    MATMUL,
    BIAS,
    { op: 'col-requantize', x: 's' },
    ...CLAMP,
  ]),
};

const finiteFamilies = (formula) => [
  ...[...familiesFor(formula), 'runs', 'pruned', 'zero-a', 'zero-b', 'outliers', 'extremes'].map((data) => ({ data })),
  ...codeHolders(formula).flatMap(({ name }) => ['0', '11'].map((band) => ({ data: 'codes', codes: name, band }))),
];
const caseOf = (k, traits, m = 3, n = 5) => ({ suite: 'any', m, n, k, traits });
const depthFor = (formula, k) => (isBlock(formula.operands.b.type) ? 32 * Math.ceil(k / 32) : k);
const depths = fc.constantFrom(0, 1, 2, 3, 7, 64, 300, 8200);

for (const [name, formula] of Object.entries(FORMULAS)) {
  test(`${name}: values fit their types and ranges, clamps are ordered, and nothing overflows`, () => {
    const clamps = fc.constantFrom('open', 'low', 'high', 'mixed');
    const property = fc.property(
      fc.constantFrom(...finiteFamilies(formula)),
      clamps,
      depths,
      fc.nat(),
      (family, clamp, k, seed) => {
        const problem = generateProblem(formula, caseOf(depthFor(formula, k), { ...family, clamp }), seed);
        for (const [operand, values] of Object.entries(problem.values)) {
          const { type, range: [least, greatest] = [-Infinity, Infinity] } = formula.operands[operand];
          const fits = (value) =>
            Number.isFinite(value) &&
            value >= least &&
            value <= greatest &&
            (isBlock(type) || roundTo(type, value) === value);
          assert.is(
            values.find((value) => !fits(value)),
            undefined,
            operand,
          );
        }
        const { lo, hi } = problem.values;
        if (lo)
          assert.ok(
            hi.every((upper) => lo[0] <= upper),
            'lower ≤ upper',
          );
        const [{ low, high }] = expect(problem);
        assert.ok([...low, ...high].every(Number.isFinite), 'every cell is bounded');
      },
    );
    fc.assert(property, { seed: 2, numRuns: 80 });
  });
}

for (const name of Object.keys(FORMULAS).filter((one) => one !== 'ranges')) {
  test(`${name}: exact data leave the sum no error, and make every k step count in some case`, () => {
    const formula = FORMULAS[name];
    const wide = { ...formula, operands: { ...formula.operands, c: { type: formula.acc } } };
    for (const k of [1, 5, 300, 8200].map((depth) => depthFor(formula, depth))) {
      const counts = new Set();
      for (const testCase of withPhases(formula, caseOf(k, { data: 'exact' }))) {
        const problem = generateProblem(formula, testCase, 3);
        const [{ low, high }] = expect({ ...problem, formula: wide });
        assert.ok(
          low.every((value, cell) => value === high[cell]),
          `exact at k = ${k}`,
        );
        for (const [index, value] of problem.values.b.entries())
          if (value !== 0 && problem.values.a[Math.floor(index / 5)] !== 0) counts.add(Math.floor(index / 5));
      }
      assert.is(counts.size, k);
    }
  });
}

test('the clamps bite as the case says', () => {
  const bare = formulaOf({}, [MATMUL]);
  const bites = (clamp) => {
    const problem = generateProblem(formulaOf({}, [MATMUL, ...CLAMP]), caseOf(9, { clamp }, 8, 8), 4);
    const sums = [...expect({ ...problem, formula: bare })[0].value];
    const { lo, hi } = problem.values;
    return [sums.filter((sum) => sum < lo[0]).length, sums.filter((sum, cell) => sum > hi[cell >> 3]).length];
  };
  assert.equal(['open', 'low', 'high'].map(bites), [
    [0, 0],
    [64, 0],
    [0, 64],
  ]);
  assert.ok(bites('mixed').every((count) => count > 8 && count < 32));
});

test('ties put cells exactly halfway, with few and with many bits shifted out', () => {
  const formula = formulaOf({ acc: 'i32' }, [LOAD, { op: 'shift-right', shift: 'shift', policy: 'even' }]);
  const shifts = new Set();
  for (let seed = 0; seed < 40; seed++) {
    const { tile, shift } = generateProblem(
      formula,
      caseOf(0, { data: seed % 2 ? 'ties' : 'near-ties' }, 6, 6),
      seed,
    ).values;
    assert.ok(tile.some((value) => Math.abs(value / 2 ** shift[0]) % 1 === 0.5));
    shifts.add(shift[0]);
  }
  assert.ok(shifts.has(1) && Math.max(...shifts) > 20);
});

const resultOf = (formula, k, data, seed = 1) => [
  ...expect(generateProblem(formula, caseOf(k, { data }, 8, 8), seed))[0].value,
];

test('positive data keep every sum clear of both limits of ReLU6', () => {
  const formula = formulaOf({}, [MATMUL, BIAS, ...RELU6]);
  assert.ok(familiesFor(formula).includes('positive'));
  for (const k of [9, 300, 8195]) assert.ok(resultOf(formula, k, 'positive').every((cell) => cell > 0 && cell < 6));
});

test('moderate data reach the tails of an activation', () => {
  const formula = formulaOf({}, [MATMUL, { op: 'sigmoid' }]);
  assert.ok(familiesFor(formula).includes('moderate'));
  const cells = [1, 2, 3, 4].flatMap((seed) => resultOf(formula, 9, 'moderate', seed));
  assert.ok(cells.filter((cell) => cell > Math.exp(-10) && cell < Math.exp(-5)).length >= 5);
});

test('ties put float sums halfway between two values of a narrower output', () => {
  for (const c of ['bf16', 'f16']) {
    const formula = formulaOf({ types: { c } }, [MATMUL, BIAS]);
    assert.ok(familiesFor(formula).includes('ties'));
    const problem = generateProblem(formula, caseOf(5, { data: 'ties' }, 8, 8), 1);
    const [{ value }] = expect({ ...problem, formula: formulaOf({}, [MATMUL, BIAS]) });
    assert.ok(value.filter((sum) => roundTo(c, sum - 0.01) !== roundTo(c, sum + 0.01)).length >= 5, c);
  }
});

test('a zero point never wraps what an integer scaling gives, so a kernel may saturate', () => {
  const scalings = [
    [{ op: 'scalar-requantize', x: 's' }, { 'x.s': '1' }],
    [{ op: 'q-scale', mult: 'mult', shift: 'shift', policy: 'away' }, { 'x.shift': '0' }],
  ];
  for (const [scaling, traits] of scalings) {
    const options = { acc: 'i32', types: { ...bytes, s: 'f32', zero: 'i8', c: 'i32' } };
    const formula = formulaOf(options, [MATMUL, BIAS, scaling, { op: 'scalar-add', x: 'zero' }]);
    const unmoved = formulaOf(options, [MATMUL, BIAS, scaling]);
    for (let seed = 0; seed < 200; seed++) {
      const problem = generateProblem(formula, caseOf(2, { data: 'large', ...traits }), seed);
      const [{ value }] = expect({ ...problem, formula: unmoved });
      assert.ok(value.every((cell) => Math.abs(cell) < 2 ** 31 - 128));
    }
  }
});

test('a NaN in A or B at times meets a zero, and still reaches the result', () => {
  const formula = formulaOf({}, [MATMUL]);
  for (const nan of ['a', 'b']) {
    const problems = [1, 2, 3, 4, 5, 6, 7, 8].map((seed) =>
      generateProblem(formula, caseOf(4, { data: 'nan', nan }, 1, 1), seed),
    );
    assert.ok(
      problems.some(({ values: { a, b } }) => a.some((x, p) => Number.isNaN(x * b[p]) && [x, b[p]].includes(0))),
    );
    assert.ok(problems.every((problem) => Number.isNaN(expect(problem)[0].value[0])));
  }
});

test('the blocks of q4_0 and q8_0 decode to the values', () => {
  for (const b of ['q4_0', 'q8_0']) {
    const { values, blocks } = generateProblem(
      formulaOf({ types: { b } }, [MATMUL]),
      caseOf(64, { data: 'fractional' }, 1, 2),
      5,
    );
    assert.ok(decode(b, blocks.b, 128).every((value, index) => value === values.b[(index % 64) * 2 + (index >> 6)]));
  }
});

test("a NaN among blocks is one block's scale", () => {
  for (const b of ['q4_0', 'q8_0']) {
    const formula = formulaOf({ types: { b } }, [MATMUL]);
    const { values, blocks } = generateProblem(formula, caseOf(64, { data: 'nan', nan: 'b' }, 1, 2), 5);
    const decoded = decode(b, blocks.b, 128);
    assert.is(decoded.filter(Number.isNaN).length, 32);
    assert.ok(decoded.every((value, index) => String(value) === String(values.b[(index % 64) * 2 + (index >> 6)])));
  }
});

test('the seed and the case decide the numbers, and its layout does not', () => {
  const numbers = (traits, seed) => [...generateProblem(FORMULAS.f32, caseOf(4, traits), seed).values.a];
  assert.equal(numbers({ lda: 'padded' }, 1), numbers({}, 1));
  assert.not.equal(numbers({}, 2), numbers({}, 1));
  assert.not.equal(numbers({ draw: '1' }, 1), numbers({}, 1));
});

test.run();
