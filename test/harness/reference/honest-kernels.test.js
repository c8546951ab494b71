// Honest evaluations, in several orders, must lie within the bound on every family of data, and no sum may overflow.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { bandsOfCodes, codeHolders } from '#harness/cases/data/code-holders.js';
import { spoilableSides } from '#harness/cases/data/nan.js';
import { FAMILIES } from '#harness/cases/data/patterns.js';
import { jobFor } from '#harness/judge/judge.js';
import { caseId } from '#harness/model/case.js';
import { errorShare } from '#harness/reference/error-share.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { decode, roundTo } from '#src/tensor/codec.js';
import { createRandom } from '#src/tensor/random.js';

const GROUP = 32;
/** A longer search takes more draws of each case. */
const SEEDS = Number(process.env.HONEST_SEEDS ?? 1);
const LEAST_NORMAL = { f16: 2 ** -14, bf16: 2 ** -126, f32: 2 ** -126, e8m0: 2 ** -126 };

/** B as (q − z)·s, with a scale for each group. */
const grouped = (code, scale, zero) => ({
  shape: { k: { multipleOf: GROUP } },
  fields: {
    q: { type: code, over: { j: 'n', p: 'k' } },
    s: { type: scale, over: { j: 'n', g: `k / ${GROUP}` } },
    ...(zero && { z: { type: zero, over: { j: 'n', g: `k / ${GROUP}` } } }),
  },
  decode: { b: `(q[j, p]${zero ? ` - z[j, floor(p / ${GROUP})]` : ''}) * s[j, floor(p / ${GROUP})]` },
  args: ['m', 'n', 'k', 'a', 'q', 's', ...(zero ? ['z'] : []), 'c'],
});

const KERNELS = {
  'f16 by bf16': { types: { a: 'f16', b: 'bf16' } },
  'e4m3 by e5m2 into f16': { types: { a: 'e4m3', b: 'e5m2', c: 'f16' } },
  'f16 throughout': { types: { a: 'f16', b: 'f16', acc: 'f16', c: 'f16' } },
  'bf16 staged as f16': { types: { b: 'bf16' }, contract: { precision: { b: 'f16' } } },
  'q8_0 by q8_0 into f16': { types: { a: 'q8_0', b: 'q8_0', c: 'f16' } },
  'q4_0 with an f16 sum': { types: { a: 'f16', b: 'q4_0', acc: 'f16', c: 'f16' } },
  'q4_0 with large scales': { types: { b: 'q4_0', c: 'f16' }, contract: { range: { 'b.d': [20, 100] } } },
  'q4_0 by a quantized A': { types: { b: 'q4_0' }, contract: { precision: { a: 'q8_0' } } },
  'zero points': grouped('u4', 'f16', 'u4'),
  'zero points into f16': { ...grouped('u8', 'f16', 'u8'), types: { c: 'f16' } },
  'zero points with an f16 sum': { ...grouped('u4', 'f16', 'u4'), types: { a: 'f16', acc: 'f16', c: 'f16' } },
  'zero points staged as f16': { ...grouped('u4', 'f16', 'u4'), contract: { precision: { b: 'f16' } } },
  'wide codes': grouped('i16', 'f32'),
  'e8m0 scales': grouped('e2m1', 'e8m0'),
  'e8m0 scales by q8_0': { ...grouped('e2m1', 'e8m0'), types: { a: 'q8_0' } },
  'e8m0 scales by q8_0 into f16': { ...grouped('e2m1', 'e8m0'), types: { a: 'q8_0', c: 'f16' } },
  'e8m0 scales by a quantized A': { ...grouped('e2m1', 'e8m0'), contract: { precision: { a: 'q8_0' } } },
  'e4m3 scales into f16': { ...grouped('e2m1', 'e4m3'), types: { c: 'f16' } },
  'e4m3 codes': grouped('e4m3', 'bf16'),
};

/** Step `p` of a lane as (code − zero)·scale. `read` may flush what is stored. */
function partsOf({ formula, fields, blocks, values, n, k }, side, read) {
  const { type, quantized, precision } = formula.operands[side];
  const name = (own) => (own in (fields ?? {}) ? own : `${side}.${own === 's' ? 'd' : own}`);
  const field = (own, at) => read(formula.storage.fields[name(own)]?.type, fields[name(own)]?.[at] ?? 0);
  return (lane, p) => {
    const [at, group] = [lane * k + p, Math.floor((lane * k + p) / GROUP)];
    if (formula.storage?.decode[side])
      return {
        code: field(side === 'a' ? 'a.q' : 'q', at),
        zero: side === 'a' ? 0 : field('z', group),
        scale: field(side === 'a' ? 'a.d' : 's', group),
      };
    const value = values[side][side === 'a' ? at : p * n + lane];
    if (blocks[side]) {
      const [scale] = decode('f16', blocks[side].subarray(group * (type === 'q4_0' ? 18 : 34)), 1);
      const zero = type === 'q4_0' ? 8 : 0;
      return { code: (value / scale || 0) + zero, zero, scale: read('f16', scale) };
    }
    if (!quantized) return { code: roundTo(precision ?? type, read(type, value)), zero: 0, scale: 1 };
    const step = Math.fround(Math.max(...values.a.subarray(group * GROUP, (group + 1) * GROUP).map(Math.abs)) / 127);
    return { code: step && Math.round(value / step), zero: 0, scale: step };
  };
}

/** Each gives a cell from the parts of its row and its column, rounding with `f`. `held` rounds a decoded B. */
const ORDERS = {
  'decoded first'(f, row, column, held) {
    const value = ({ code, zero, scale }) => f(f(code - zero) * scale);
    return row.reduce((sum, left, p) => f(sum + f(value(left) * held(value(column[p])))), 0);
  },
  'decoded by a multiply and an add, backwards'(f, row, column, held) {
    const value = ({ code, zero, scale }) => f(f(code * scale) - f(zero * scale));
    return row.reduceRight((sum, left, p) => f(sum + value(left) * held(value(column[p]))), 0);
  },
  'scales last'(f, row, column) {
    let total = 0;
    for (let first = 0; first < row.length; first += GROUP) {
      let [products, codes] = [0, 0];
      for (let p = first; p < first + GROUP; p++)
        [products, codes] = [f(products + f(row[p].code * column[p].code)), f(codes + row[p].code)];
      const { zero, scale } = column[first];
      total = f(total + f(f(f(products - (zero && f(zero * codes))) * scale) * row[first].scale));
    }
    return total;
  },
};

function traitsFor(formula) {
  const plain = FAMILIES.filter((data) => !['nan', 'ramp', 'spoilt', 'codes'].includes(data));
  return [
    ...plain.filter((data) => data !== 'saturating' || formula.backend === 'wasm').map((data) => ({ data })),
    ...spoilableSides(formula).map((spoil) => ({ data: 'spoilt', spoil, by: 'infinity' })),
    ...codeHolders(formula).flatMap((holder) =>
      bandsOfCodes(formula, holder).map((_, band) => ({ data: 'codes', codes: holder.name, band: String(band) })),
    ),
  ];
}

function checkCase(formula, testCase, seed) {
  const { problem, expected } = jobFor({ formula: () => formula }, testCase, { seed });
  const { acc, backend, operands } = formula;
  const flush = (type, value) => (backend === 'wgsl' && Math.abs(value) < LEAST_NORMAL[type] ? 0 : value);
  const read = seed % 2 === 0 ? flush : (_, value) => value;
  const f = (value) => read(acc, roundTo(acc, value));
  const held = (value) => roundTo(operands.b.precision ?? acc, value);
  const lanes = (side, count) => {
    const parts = partsOf(problem, side, read);
    return Array.from({ length: count }, (_, lane) => Array.from({ length: problem.k }, (_, p) => parts(lane, p)));
  };
  const [rows, columns] = [lanes('a', problem.m), lanes('b', problem.n)];
  const [intervals] = expected;
  const where = `${caseId(testCase)} with seed ${seed} on ${backend}`;
  for (const cell of intervals.value.keys()) {
    const [low, high] = [intervals.low[cell], intervals.high[cell]];
    assert.ok(low > -Infinity || high < Infinity, `${where} has no bound`);
    assert.ok(testCase.traits.data === 'saturating' || low > high || Number.isFinite(high - low), `${where} overflows`);
    for (const [order, cellOf] of Object.entries(ORDERS)) {
      const found = roundTo(
        operands.c.type,
        cellOf(f, rows[Math.floor(cell / problem.n)], columns[cell % problem.n], held),
      );
      assert.ok(errorShare(found, intervals, cell) <= 1, `${where}, ${order}: ${found} is not in [${low}, ${high}]`);
    }
  }
}

for (const [name, keys] of Object.entries(KERNELS)) {
  test(name, () => {
    const { subject } = openFunctionSubject({ ...keys, run() {} });
    const random = createRandom(1, name);
    for (const backend of ['wasm', 'wgsl']) {
      const formula = { ...subject.formula({ m: 1, n: 1, k: GROUP, traits: {} }), backend };
      for (const traits of traitsFor(formula)) {
        for (let turn = 0; turn < SEEDS; turn++) {
          const k = random.pick([32, 32, 32, 96, 512]);
          checkCase(formula, { suite: 'any', m: 2, n: k > 96 ? 2 : 5, k, traits }, random.integer(0, 999));
        }
      }
    }
  });
}

const SHIPPED_PAIRS = [
  { b: 'mxfp4' },
  { a: 'q8_0', b: 'mxfp4' },
  { a: 'q8_1', b: 'q4_1' },
  { a: 'q8_k', b: 'q6_k' },
  { b: 'q4_k', c: 'f16' },
  { a: 'q8_k', b: 'iq4_xs', c: 'f16' },
  { a: 'f16', b: 'q5_1', acc: 'f16', c: 'f16' },
];

test('no sum of the shipped formats overflows, and nor does a field', () => {
  for (const [index, types] of SHIPPED_PAIRS.entries()) {
    const { subject } = openFunctionSubject({ types, run() {} });
    const formula = { ...subject.formula({ m: 1, n: 1, k: 256, traits: {} }), backend: 'wgsl' };
    for (let seed = index; seed < index + SEEDS; seed++) {
      for (const traits of traitsFor(formula).filter(({ data }) => data !== 'spoilt')) {
        const testCase = { suite: 'any', m: 2, n: 3, k: seed % 2 ? 256 : 1024, traits };
        const { problem, expected } = jobFor({ formula: () => formula }, testCase, { seed });
        const numbers = [expected[0].low, expected[0].high, ...Object.values(problem.fields)];
        assert.ok(
          numbers.every((all) => all.every(Number.isFinite)),
          `${JSON.stringify(types)} ${caseId(testCase)} ${seed}`,
        );
      }
    }
  }
});

test.run();
