import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { casesForData, problemOfData } from '#harness/files/data-cases.js';
import { readNpz } from '#harness/files/node/read-npz.js';
import { writeNpz } from '#harness/files/npz.js';
import { arraysOfProblem } from '#harness/files/problem-data.js';
import { jobFor } from '#harness/judge/judge.js';
import { caseId } from '#harness/model/case.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { formulaOf } from '#harness/subjects/direct/traits.js';
import { UsageError } from '#src/errors.js';
import { countOf } from '#src/tensor/lengths.js';
import { loadedFunction } from '../../support/described.js';

const array = (lengths, value = () => 1, type = 'f32') => ({
  type,
  lengths,
  values: Float64Array.from({ length: countOf(lengths) }, (_, at) => value(at)),
});

const GROUPS = {
  vary: { G: [16, 32] },
  shape: { k: { multipleOf: 'G' } },
  fields: {
    q: { type: 'u4', over: { j: 'n', p: 'k' } },
    scale: { type: 'f16', over: { j: 'n', g: 'k / G' }, in: 'meta', at: '(j * k / G + g) * 32' },
    row: { type: 'u8', over: { j: 'n', g: 'k / G' }, in: 'meta', at: '(j * k / G + g) * 32 + 24', range: [0, 1] },
    table: { type: 'i8', over: { t: 2 }, values: [1, -1] },
    total: { type: 'i32', over: { j: 'n' }, is: 'sum(p, k, q[j, p])' },
  },
  decode: { b: 'q[j, p] * scale[j, floor(p / G)] * table[row[j, floor(p / G)]]' },
  args: ['a', 'q', 'meta', 'total', 'c'],
};

const FIELDS = {
  a: array([2, 64]),
  q: array([3, 64], (at) => at % 16, 'u8'),
  scale: array([3, 2], () => 0.5),
  row: array([3, 2]),
};

function take(arrays, keys = GROUPS) {
  const [kernel, data] = [loadedFunction(keys), { file: 'own.npz', arrays }];
  const { cases, notes } = casesForData(data, kernel, () => formulaOf(kernel));
  return {
    id: caseId(cases[0]),
    notes: notes.join('\n'),
    problem: problemOfData(data, formulaOf(kernel), cases[0], 1),
  };
}

const refuses = (arrays, pattern, keys) =>
  assert.throws(
    () => take(arrays, keys),
    (error) => (error instanceof UsageError && pattern.test(error.message)) || assert.unreachable(error.stack),
  );

test('fields give the sizes and the setting, and the rest is worked out', () => {
  const { id, problem } = take(FIELDS);
  assert.is(id, 'data/m=2,n=3,k=64,vary.G=32');
  assert.equal([...problem.fields.total], [480, 480, 480]);
  assert.is(problem.values.b[5 * 3], -2.5);
});

test('bytes and packed words mean the same as their fields', () => {
  const meta = array([24], (at) => [0, 0x38, 0xee, 1][at % 4], 'u8');
  const words = { ...array([3, 8], (at) => (at % 2 ? 0xfedcba98 : 0x76543210), 'f64'), itemBytes: 4 };
  for (const arrays of [
    { q: words, meta },
    { 'q.bytes': words, 'meta.bytes': meta },
    { q: FIELDS.q, meta },
  ]) {
    const { id, problem } = take({ a: FIELDS.a, ...arrays });
    assert.equal([id, problem.values.b], [take(FIELDS).id, take(FIELDS).problem.values.b]);
    assert.is(problem.buffers.meta[2], 0xee);
  }
});

test('what cannot be worked out is asked for', () => {
  const block = array([4 * 144], () => 0, 'u8');
  const both = { types: { a: 'q4_k', b: 'q4_k' } };
  refuses({ a: block, b: block }, /do not tell m and n and k/, both);
  assert.is(take({ a: block, b: block, k: array([], () => 512) }, both).id, 'data/m=2,n=2,k=512');
  const { q: _, ...fields } = GROUPS.fields;
  const keys = {
    ...GROUPS,
    fields: { scale: fields.scale },
    decode: { b: 'scale[j, floor(p / G)]' },
    args: ['a', 'meta', 'c'],
  };
  refuses({ a: FIELDS.a, meta: array([30], () => 0, 'u8') }, /both G = 16 and 32/, keys);
  refuses({ a: array([2, 256]), b: array([256, 2]) }, /no array named b.d.*b.bytes/, { types: { b: 'q4_k' } });
});

test('lengths, ranges and indices are checked, and a contradiction is pointed out', () => {
  refuses({ ...FIELDS, scale: array([2, 3]) }, /scale is 2×3/);
  refuses({ ...FIELDS, q: array([3, 64], () => 16) }, /q holds 16 .* from 0 to 15/);
  refuses({ ...FIELDS, q: array([3, 64], () => 0.5) }, /whole numbers/);
  refuses({ ...FIELDS, row: array([3, 2], () => 2) }, /row holds 2/);
  refuses({ ...FIELDS, scale: array([3, 2], () => 1e6) }, /scale holds/);
  const { notes } = take({ ...FIELDS, scale: array([3, 2], () => 0.1), total: array([3]), b: array([64, 3]) });
  for (const pattern of [/scale is rounded to f16/, /total differs/, /b differs/]) assert.match(notes, pattern);
});

test('the range of a block type holds its codes and scales, and a quantized A needs a step', () => {
  const arrays = { a: array([1, 32]), b: array([32, 1], (at) => 100 * ((at % 16) - 8)) };
  const ranged = (range) => ({ types: { b: 'q4_0' }, contract: { range } });
  assert.is(take(arrays, ranged({ 'b.q': [-8, 7] })).problem.values.b[0], -800);
  refuses(arrays, /code -8/, ranged({ 'b.q': [-7, 7] }));
  refuses(arrays, /scale 100/, ranged({ 'b.d': [-1, 1] }));
  refuses({ ...arrays, a: array([1, 32], () => 1e7) }, /no step suits/, { contract: { precision: { a: 'q8_0' } } });
});

const intervalsOf = ({ expected: [{ value, low, high }] }) => [value, low, high].join('\n');

for (const [name, keys] of Object.entries({
  'fields with vary': GROUPS,
  'two formats': { types: { a: 'q8_1', b: 'q5_1' } },
  'a quantized A and q4_0': { types: { b: 'q4_0' }, contract: { precision: { a: 'q8_0' } } },
})) {
  test(`a dump of ${name} comes back with the same intervals, in every family`, () => {
    const { kernel, subject } = openFunctionSubject({ run() {}, ...keys });
    const small = subject.plan({ seed: 1, quick: false }).cases.filter(({ m, n, k }) => m * n * k < 2 ** 10);
    const cases = new Map(small.map((one) => [`${one.traits.data} ${one.traits.batch > 1}`, one]));
    assert.ok(cases.size > 8);
    for (const [family, testCase] of cases) {
      const job = jobFor(subject, testCase, { seed: 1 });
      const origin = { case: caseId(testCase), seed: 1 };
      const data = readNpz(writeNpz({ arrays: arraysOfProblem(job.problem, job.expected, {}), origin }), 'dump.npz');
      const {
        cases: [again],
        notes,
      } = casesForData(data, kernel, subject.formula);
      assert.is(intervalsOf(jobFor(subject, again, { seed: 2, data })), intervalsOf(job), family);
      assert.not.match(notes.join(), /differs|rounded|no input/, `${family}: ${notes}`);
    }
  });
}

test.run();
