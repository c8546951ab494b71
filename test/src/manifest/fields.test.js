// Descriptions of stored fields: their bytes, and the mistakes that are refused.

import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Scope } from '#src/manifest/expression.js';
import { readBuffer, writeBuffer } from '#src/manifest/fields/buffers.js';
import { readDirectSpec } from '#src/node/load-kernel.js';
import { writeFiles } from '../../support/direct-kernels.js';

const BASE = {
  source: 'gemm.ts',
  tile: { mr: 1, nr: 1 },
  shape: { k: { multipleOf: 32 } },
  fields: {
    q: { type: 'u4', over: { j: 'n', p: 'k' } },
    scale: { type: 'f16', over: { j: 'n', g: 'k / 32' } },
  },
  decode: { b: '(q[j, p] - 8) * scale[j, floor(p / 32)]' },
  args: ['m', 'n', 'k', 'a', 'q', 'scale', 'c'],
};

const specOf = (keys) => readDirectSpec(writeFiles({ 'gemm.kernel.json': { ...BASE, ...keys } }));
const withField = (name, keys) => ({ fields: { ...BASE.fields, [name]: { ...BASE.fields[name], ...keys } } });
const scopeOf = (sizes) => new Scope({ m: 1, n: 1, k: 32, batch: 1, ...sizes });

test('the lowest bit comes first, and bits that no field covers are dirty', () => {
  const fields = {
    low: { type: 'u3', over: { t: 2 }, in: 'w', at: 't * 3' },
    wide: { type: 'i12', over: {}, in: 'w', at: 10 },
    power: { type: 'e8m0', over: {}, in: 'w', at: 24 },
  };
  const { storage } = specOf({ fields, decode: {}, args: ['m', 'n', 'k', 'a', 'b', 'w', 'c'] });
  const bytes = writeBuffer(storage, 'w', scopeOf(), { low: [5, 2], wide: [-2], power: [0.25] }, 0xff);
  assert.equal([...bytes], [0b11_010_101, 0b111110_11, 0b11_111111, 125]);
});

test('a buffer takes a length and a fill', () => {
  const { storage } = specOf({ buffers: { scale: { bytes: 'n * k / 16 + 3', fill: 7 } } });
  assert.equal([...writeBuffer(storage, 'scale', scopeOf(), { scale: [1] }, 0xff)], [0, 0x3c, 7, 7, 7]);
});

test('integers of every width and position come back from their bytes', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 32 }),
    fc.boolean(),
    fc.nat(9),
    fc.double({ min: 0, max: 1, noNaN: true }),
    (bits, signed, gap, share) => {
      const fields = {
        x: { type: `${signed ? 'i' : 'u'}${bits}`, over: [['t', 3]], buffer: 'x', at: `t * ${bits + gap} + ${gap}` },
      };
      const storage = { fields, decode: {}, buffers: { x: {} }, operands: {} };
      const least = signed ? -(2 ** (bits - 1)) : 0;
      const x = [0, share, 1].map((part) => least + Math.floor(part * (2 ** bits - 1)));
      const bytes = writeBuffer(storage, 'x', scopeOf(), { x }, 0xa5);
      assert.is(bytes.length, Math.ceil((3 * (bits + gap)) / 8));
      assert.equal([...readBuffer(storage, 'x', scopeOf(), bytes).x], x);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a size may depend on a number that varies', () => {
  const spec = specOf({ vary: { G: [64, 96] }, shape: { k: { multipleOf: 'G' } } });
  assert.equal(spec.shape.k, { min: 64, multipleOf: 32 });
});

test('a format stands for its fields on either side, and its fields take a range', () => {
  const keys = { fields: undefined, decode: undefined, args: ['m', 'n', 'k', 'a', 'b', 'ldb', 'c'] };
  const spec = specOf({ ...keys, types: { a: 'q4_k', b: 'q4_k' }, contract: { range: { 'b.q': [1, 9] } } });
  assert.equal([spec.shape.k.multipleOf, spec.formats], [256, { a: 'q4_k', b: 'q4_k' }]);
  assert.equal([spec.storage.fields['a.q'].range, spec.storage.fields['b.q'].range], [undefined, [1, 9]]);
});

const INDEXED = {
  fields: { ...BASE.fields, group: { type: 'u8', over: { p: 'k' } } },
  decode: { b: 'q[j, p] * scale[j, group[p]]' },
  args: [...BASE.args, 'group'],
};

const MISTAKES = [
  [
    { decode: { b: 'q[j, p] * scale[j, floor(p / 16)]' } },
    /decode\.b: at j = 0, p = 16 \(when m = 1, n = 1, k = 32\), index 2 of scale is 1, and must be from 0 to 0/,
  ],
  [{ decode: { b: 'q[j, p] * scale[j, p / 32]' } }, /p = 1 .* is 0\.03125, and must be a whole number/],
  [{ decode: { b: 'q[p, j] * scale[j, 0]' } }, /index 1 of q is 1/],
  [{ decode: { b: 'q[j] * scale[j, 0]' } }, /q takes an index for each of j, p, and here it has 1/],
  [{ decode: { b: 'q[j][p] * scale[j, 0]' } }, /one pair of brackets/],
  [{ decode: { b: '(q[j, p] >> 1) * scale[j, 0]' } }, /no operator >>.* a field of its own/],
  [{ decode: { b: 'q[j, p] * scales[j, 0]' } }, /no field "scales". Did you mean "scale"/],
  [{ decode: { b: 'q[i, p] * scale[j, 0]' } }, /decode\.b: "i" is not an index/],
  [{ decode: { b: 'q[j, p] * scale[j, 0] * a[0, p]' } }, /may read only fields/],
  [INDEXED, /index 2 of scale is 255/],
  [{ shape: {} }, /fields\.scale\.over\.g: "k \/ 32" is 0\.03125 when k = 1.*multipleOf/],
  [withField('scale', { in: 'q' }), /"scale" is a field, and a call names its buffer/],
  [
    { ...withField('scale', { in: 'q' }), args: ['m', 'n', 'k', 'a', 'q', 'c'] },
    /scale at j = 0, g = 0 .* lies at bit 0 of q, and overlaps q at j = 0, p = 0\./,
  ],
  [
    withField('scale', { at: 'j * 16 + g * 16' }),
    /fields\.scale\.at: scale at j = 1, g = 0 .* overlaps scale at j = 0, g = 1/,
  ],
  [withField('q', { at: '(j * k + p) / 2' }), /at bit 0\.5 of q.*counts bits/],
  [withField('q', { at: 'j * ldb + p * 4' }), /fields\.q\.at: "ldb" is not an index/],
  [withField('q', { type: 'u33' }), /fields\.q\.type: a field is/],
  [withField('q', { range: [20, 30] }), /no u4 value lies in it/],
  [withField('scale', { is: 'scale[j, g]' }), /computed from itself/],
  [withField('spare', { type: 'u8', over: {} }), /fields\.spare: no expression reads it/],
  [withField('table', { type: 'i4', over: { t: 2 }, values: [1, 9] }), /i4 cannot hold 9/],
  [withField('c', { type: 'u8', over: {} }), /another name than "c"/],
  [{ args: ['m', 'n', 'k', 'a', 'q', 'c'] }, /fields\.scale: the call never passes "scale"/],
  [{ args: ['m', 'n', 'k', 'a', 'b', 'c'] }, /b is decoded from fields, so there is no "b"/],
  [{ buffers: { scale: { bytes: 1 } } }, /ends past its 1 bytes/],
  [{ buffers: { scales: { fill: 0 } } }, /buffers\.scales: no field is in it/],
  [{ types: { acc: 'i32', a: 'i8', c: 'i32' } }, /an i32 accumulator needs integer fields/],
  [{ types: { b: 'q4_k' } }, /Remove one of the two/],
  [{ contract: { range: { b: [0, 1] } } }, /give the range to one of "q", "scale"/],
  [{ contract: { precision: { b: 'q8_0' } } }, /may quantize only a/],
  [{ shape: { k: { multipleOf: 'G' } } }, /shape\.k: "G" is neither a define nor under "vary"/],
];

for (const [keys, message] of MISTAKES) {
  test(`refused with its place: ${message.source}`, () => {
    const isExpected = (error) =>
      error.name === 'UsageError' && error.places[0].line > 0 && message.test(error.message);
    assert.throws(
      () => specOf(keys),
      (error) => isExpected(error) || assert.unreachable(error.message),
    );
  });
}

test('an index field is accepted once its range keeps it within the extent', () => {
  const group = { ...INDEXED.fields.group, range: [0, 'k / 32 - 1'] };
  assert.ok(specOf({ ...INDEXED, fields: { ...INDEXED.fields, group } }).storage.fields.group);
});

test.run();
