import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Descriptor } from '#src/tensor/index.js';
import { overlaps } from '#src/tensor/strided.js';
import { refuses } from '../../support/assertions.js';

test('packed strides and counts stay exact past 2³²', () => {
  const right = Descriptor.packedRight('f32', [5125, 623, 1177, 1534]);
  assert.equal(right.strides, [623 * 1177 * 1534, 1177 * 1534, 1534, 1]);
  assert.is(BigInt(right.elementCount), 5125n * 623n * 1177n * 1534n);
  assert.is(BigInt(right.spaceInBytes), 4n * 5125n * 623n * 1177n * 1534n);
  const left = Descriptor.packedLeft('u8', [4, 15, 925, 662, 1462]);
  assert.equal(left.strides, [1, 4, 60, 55500, 36741000]);
  assert.is(left.elementSpace, 53715342000);
});

test('the space reaches from the first element to the last', () => {
  const gapped = new Descriptor('f32', [6, 3, 4], [102, 1, 2002]);
  assert.equal([gapped.elementCount, gapped.elementSpace, gapped.spaceInBytes], [72, 6519, 26076]);
  assert.equal({ ...gapped.spaceDescriptor() }, { type: 'f32', lengths: [6519], strides: [1] });
  assert.is(gapped.offsetOf([5, 2, 3]), 6518);
  assert.is(new Descriptor('f32', [5, 4], [0, 1]).elementSpace, 4);
  assert.is(new Descriptor('f32', [5, 0], [9, 1]).elementSpace, 0);
});

test('rank 0 holds one element, and bytes are whole', () => {
  const scalar = Descriptor.packedRight('f16', []);
  assert.equal([scalar.rank, scalar.elementCount, scalar.elementSpace, scalar.spaceInBytes], [0, 1, 1, 2]);
  assert.is(Descriptor.packedRight('e2m1', [5]).spaceInBytes, 3);
  assert.is(Descriptor.columnMajor('q4_0', [64, 3]).spaceInBytes, 108);
  assert.is(Descriptor.packedRight('q8_0', [3, 32]).spaceInBytes, 102);
});

test('column-major, permuted and broadcast strides', () => {
  assert.equal(Descriptor.columnMajor('f32', [2, 3, 4]).strides, [12, 1, 3]);
  const permuted = Descriptor.packedRight('f32', [2, 3, 4]).permute([2, 0, 1]);
  assert.equal({ ...permuted }, { type: 'f32', lengths: [4, 2, 3], strides: [1, 12, 4] });
  assert.equal(Descriptor.packedRight('f32', [3, 1]).broadcastTo([2, 3, 4]).strides, [0, 1, 0]);
});

test('overlaps agrees with listing every offset', () => {
  const axes = fc.array(fc.tuple(fc.nat(4), fc.nat(9)), { maxLength: 3 });
  const agrees = (pairs) => {
    const along = (offsets, [length, stride]) =>
      offsets.flatMap((at) => Array.from({ length }, (_, i) => at + i * stride));
    const offsets = pairs.reduce(along, [0]);
    const layout = { lengths: pairs.map(([length]) => length), strides: pairs.map(([, stride]) => stride) };
    return overlaps(layout) === new Set(offsets).size < offsets.length;
  };
  fc.assert(fc.property(axes, agrees), { seed: 1, numRuns: 500 });
});

test('bad descriptors name their fault', async () => {
  const matrix = Descriptor.packedRight('f32', [2, 3]);
  await refuses(
    () => new Descriptor('f32', [2, 3], [1]),
    'strides [1] have rank 1, but the lengths [2, 3] have rank 2',
  );
  await refuses(() => matrix.offsetOf([1]), 'rank 1');
  await refuses(() => matrix.offsetOf([1, 3]), 'outside');
  await refuses(() => matrix.permute([0, 0]), 'each of 0 to 1 once');
  await refuses(() => matrix.broadcastTo([3]), 'does not broadcast');
  await refuses(() => new Descriptor('f32', [2], [-1]), 'strides [-1] must be whole');
  await refuses(() => Descriptor.packedLeft('f32', [2, 1.5]), 'axis 1');
  await refuses(() => Descriptor.packedRight('f32', 4), 'must be an array');
  await refuses(() => Descriptor.packedRight('float', [2]), 'but got float');
  await refuses(() => Descriptor.packedRight('u8', [2 ** 27, 2 ** 27]), 'too large');
  await refuses(() => Descriptor.columnMajor('f32', [2]), 'fewer than two');
  await refuses(() => Descriptor.packedRight('q4_0', [32, 3]), 'cuts blocks apart');
});

test.run();
