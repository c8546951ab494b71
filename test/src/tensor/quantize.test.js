import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { input } from '#src/tensor/index.js';
import { refuses, sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';

const quantized = (values, scheme) => input([values.length]).custom(values).quantize(scheme);

test('one scale maps the greatest magnitude to the greatest value', () => {
  const tensor = input([2, 2]).custom([-254, 1, 3, 100]).quantize({ type: 'i8' });
  assert.equal(tensor.scales.nested(), [[2]]);
  sameValues(tensor.quants.values, [-127, 0, 2, 50]);
  sameValues(tensor.dequantize().values, [-254, 0, 4, 100]);
  sameValues(tensor.original.values, [-254, 1, 3, 100]);
  assert.equal([tensor.lengths, tensor.scheme], [[2, 2], { type: 'i8', store: 'native' }]);
});

test('each block has its own scale, a partial or all-zero block too', () => {
  const values = input([3, 3]).custom([7, 1, 14, 2, 3, -4, 0, 0, 28]);
  sameValues(values.quantize({ type: 'i4', block: [2, 2] }).scales.values, [1, 2, 1, 4]);
  sameValues(values.quantize({ type: 'i4', block: [2, 2] }).quants.values, [7, 1, 7, 2, 3, -2, 0, 0, 7]);
  assert.equal(values.quantize({ type: 'i4', block: [2] }).scales.lengths, [3, 2]);
});

// Each has the scale 1.
const STORAGE = [
  ['i8', 'native', [127, -1, 2], 'i8', 1, [0x7f, 0xff, 2]],
  ['i8', 'packed-u32', [127, -1, 2, 3, 4], 'u32', 4, [0x7f, 0xff, 2, 3, 4, 0, 0, 0]],
  ['i4', 'native', [7, -1, 2], 'i8', 1, [7, 0xff, 2]],
  ['i4', 'packed-native', [7, -1, 2], 'u8', 2, [0xf7, 0x02]],
  ['i4', 'packed-u32', [7, -1, 2], 'u32', 8, [0xf7, 0x02, 0, 0]],
  ['e2m1', 'native', [6, -0.5, 1.5], 'u8', 1, [7, 9, 3]],
  ['e2m1', 'packed-native', [6, -0.5, 1.5], 'u8', 2, [0x97, 0x03]],
  ['e2m1', 'packed-u32', [6, -0.5, 1.5], 'u32', 8, [0x97, 0x03, 0, 0]],
  ['e4m3', 'native', [448, -1], 'e4m3', 1, [0x7e, 0xb8]],
  ['e4m3', 'packed-u32', [448, -1], 'u32', 4, [0x7e, 0xb8, 0, 0]],
  ['e5m2', 'native', [57344, -1], 'e5m2', 1, [0x7b, 0xbc]],
  ['e5m2', 'packed-u32', [57344, -1], 'u32', 4, [0x7b, 0xbc, 0, 0]],
];

test('every storage form has the right bytes on both backends, each row padded', async () => {
  for (const backend of await openBackends()) {
    for (const [type, store, row, storageType, packingFactor, bytes] of STORAGE) {
      const tensor = input([2, row.length]).custom([row, row]).quantize({ type, store });
      assert.equal([tensor.storageType, tensor.packingFactor], [storageType, packingFactor]);
      assert.equal(tensor.storageLengths, [2, Math.ceil(row.length / packingFactor)]);
      const device = tensor.device(backend);
      sameValues(await device.data.readBytes(), [...bytes, ...bytes], `${type} ${store}`);
      sameValues((await device.scales.read()).values, [1]);
      device.dispose();
    }
    assert.is(backend.bytesInUse, 0);
    backend.dispose();
  }
});

test('zeros, tiny values and the greatest f32 come back finite', () => {
  for (const [type, store] of STORAGE) {
    sameValues(quantized([0, 0], { type, store }).dequantize().values, [0, 0]);
    for (const value of [1e-45, 3.4028234e38]) {
      assert.ok(quantized([value], { type, store }).dequantize().values.every(Number.isFinite), `${type} ${value}`);
    }
  }
});

test('integers are off by at most half a scale', () => {
  for (const type of ['i8', 'i4']) {
    const tensor = input([4, 96])
      .normal(3)
      .quantize({ type, block: [32] });
    tensor.dequantize().values.forEach((value, at) => {
      assert.ok(Math.abs(value - tensor.original.values[at]) <= 0.5001 * tensor.scales.values[at >> 5]);
    });
  }
});

test('bad schemes name their fault', async () => {
  await refuses(() => quantized([1], { type: 'f32' }), 'one of i8, i4');
  await refuses(() => quantized([1], { type: 'i8', store: 'packed' }), 'but got packed');
  await refuses(() => quantized([1], { type: 'i8', store: 'packed-native' }), 'has 8 bits');
  await refuses(() => quantized([1], { type: 'i8', block: [0] }), 'at least 1');
  await refuses(() => quantized([1], { type: 'i8', block: [2, 2] }), 'axes of [1]');
  await refuses(() => quantized([1, NaN], { type: 'i8' }), 'element 1 is NaN');
});

test.run();
