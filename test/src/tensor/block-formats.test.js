import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { range } from '#src/integers.js';
import { ELEMENT_TYPES, isBlock } from '#src/tensor/element-type.js';
import { decode, encode, fromMatMulNBits } from '#src/tensor/index.js';
import { createRandom } from '#src/tensor/random.js';
import { sameValues } from '../../support/assertions.js';
import { bytesOf, floatsOf, SAMPLES } from '../../support/owners-samples.js';

/** Of the values' range: half a step, and a little for the rounding of the scales. */
const GREATEST_ERROR = { q4_0: 1 / 15, q8_0: 1 / 450, q4_k: 1 / 27, q6_k: 1 / 60, nbits: 1 / 29 };

for (const type of Object.keys(ELEMENT_TYPES).filter(isBlock)) {
  test(`${type} decodes as its owner does`, () => {
    const samples = SAMPLES.filter(({ format }) => format === type);
    assert.ok(samples.length > 0);
    for (const { n, k, buffers, values } of samples)
      sameValues(Float32Array.from(decode(type, bytesOf(buffers.b), n * k)), floatsOf(values));
  });

  test(`${type} keeps values to within its steps, and zeros exactly`, () => {
    const random = createRandom(1, type);
    const values = range(2048).map(() => 2 * random.uniform() - 1);
    const errors = decode(type, encode(type, values), values.length).map((value, at) => Math.abs(value - values[at]));
    assert.ok(Math.max(...errors) <= 2 * GREATEST_ERROR[type], `${Math.max(...errors)}`);
    sameValues(decode(type, encode(type, new Float32Array(256)), 256), new Float32Array(256));
  });
}

test('fromMatMulNBits names the input that does not fit', () => {
  const given = { k: 64, n: 2, blockSize: 32, b: new Uint8Array(64), scales: [1, 1, 1, 1] };
  assert.is(fromMatMulNBits(given).length, 88);
  assert.throws(() => fromMatMulNBits({ ...given, k: 70 }), /k must be a multiple of 32, and is 70/);
  assert.throws(() => fromMatMulNBits({ ...given, blockSize: 16 }), /blockSize must be a multiple of 32/);
  assert.throws(() => fromMatMulNBits({ ...given, b: new Uint8Array(128) }), /4 bits.* b has 64 elements, and not 128/);
  assert.throws(() => fromMatMulNBits({ ...given, zeroPoints: new Uint8Array(4) }), /zeroPoints has 2 elements/);
});

test.run();
