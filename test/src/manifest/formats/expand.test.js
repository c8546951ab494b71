// What a manifest may change of a format that it names.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readDirectSpec } from '#src/node/load-kernel.js';
import { writeFiles } from '../../../support/direct-kernels.js';

const ARGS = ['m', 'n', 'k', 'a', 'b', 'b_scales', 'b_zeros', 'c'];
const specOf = (types, keys) =>
  readDirectSpec(writeFiles({ 'gemm.kernel.json': { source: 'gemm.ts', types, args: ARGS, ...keys } }));

test('an array of a format takes another type', () => {
  const { storage } = specOf({ b: 'nbits4_zp', 'b.scale': 'f16' });
  assert.equal([storage.fields['b.scale'].type, storage.buffers.b_scales.align], ['f16', 2]);
});

test('a type is refused for a field that has a position, or of another kind', () => {
  assert.throws(() => specOf({ b: 'q4_1', 'b.d': 'f32' }), /has "b\.d" as an array of its own/);
  assert.throws(() => specOf({ b: 'awq4', 'b.scales': 'f32' }), /Did you mean "b\.scale"/);
  assert.throws(() => specOf({ b: 'awq4', 'b.scale': 'i8' }), /holds floats, so it cannot be i8/);
  assert.throws(() => specOf({ b: 'awq4', 'b.zero': 'q4_0' }), /holds integers, so it cannot be q4_0/);
});

test('columns that share a word make n a multiple of it', () => {
  assert.equal(specOf({ b: 'gptq4' }, { shape: { n: { max: 100 } } }).shape.n, { min: 8, max: 96, multipleOf: 8 });
  assert.is(specOf({ b: 'gptq4' }, { shape: { n: { multipleOf: 64 } } }).shape.n.multipleOf, 64);
  assert.throws(() => specOf({ b: 'gptq4' }, { shape: { n: 4 } }), /n \/ 8.* is 0\.5/);
});

test('the group size may vary', () => {
  assert.equal(specOf({ b: 'awq4' }, { vary: { b_group: [64, 96] } }).shape.k, { min: 64, multipleOf: 32 });
});

test.run();
