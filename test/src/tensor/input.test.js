import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { range } from '#src/integers.js';
import { ELEMENT_TYPES } from '#src/tensor/element-type.js';
import { Descriptor, decode, input, Tensor } from '#src/tensor/index.js';
import { refuses, sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';

const backends = await openBackends();
const nested = (recipe) => recipe.host().nested();
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

test('each source gives its values', () => {
  assert.equal(nested(input([2]).zeros()), [0, 0]);
  assert.equal(nested(input([]).fill(2.5)), 2.5);
  assert.equal(nested(input([2, 0]).fill(1)), [[], []]);
  sameValues(input([2, 2, 3]).eye().host().values, [1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0]);
  sameValues(input([3, 2]).eye().host().values, [1, 0, 0, 1, 0, 0]);
  assert.equal(nested(input([3]).arange()), [0, 1, 2]);
  assert.equal(nested(input([3]).arange(0.5)), [0, 0.5, 1]);
  assert.equal(nested(input([5]).linspace(1, -1)), [1, 0.5, 0, -0.5, -1]);
  assert.equal(nested(input([2]).type('f64').linspace(0.7, 0.1)), [0.7, 0.1]);
  assert.equal(nested(input([1]).linspace(3, 9)), [3]);
  assert.is(
    input([2, 2])
      .custom([[1, 2], Float32Array.of(3, 4)])
      .host()
      .at(1, 0),
    3,
  );
});

test('the host copy is rounded to the type', () => {
  const host = input([3])
    .type('f16')
    .custom([4 / 3, 1e-9, -2049])
    .host();
  assert.equal(host.toF32(), Float32Array.of(1.3330078125, 0, -2048));
  assert.equal(host.toBooleans(), [true, false, true]);
  assert.is(
    input([])
      .type('i32')
      .fill(2 ** 31 - 1)
      .host()
      .at(),
    2 ** 31 - 1,
  );
});

test('random values follow their seed and their distribution', () => {
  const many = input([20000]);
  sameValues(many.uniform(7).host().values, input([100, 200]).columnMajor().uniform(7).host().values);
  assert.not.equal(nested(input([4]).uniform(7)), nested(input([4]).uniform(8)));
  assert.ok(Math.abs(mean(many.uniform(1, 2, 6).host().values) - 4) < 0.05);
  assert.ok(Math.abs(mean(many.bernoulli(1, 0.2).host().values) - 0.2) < 0.02);
  const normal = many.normal(1, 3, 2).host().values;
  assert.ok(Math.abs(mean(normal) - 3) < 0.07);
  assert.ok(Math.abs(mean(normal.map((value) => (value - 3) ** 2)) - 4) < 0.2);
});

test('uniform values stay below the high end after rounding', () => {
  const drawn = (type, ...ends) =>
    [
      ...new Set(
        input([5000])
          .type(type)
          .uniform(1, ...ends)
          .host().values,
      ),
    ].sort((x, y) => x - y);
  assert.is(drawn('bf16').at(-1), 255 / 256);
  assert.equal(drawn('e2m1'), [0, 0.5]);
  assert.equal(drawn('i8', -2, 2), [-2, -1, 0, 1]);
});

test('elements that share a place share a value', async () => {
  const rows = input([2, 3]).strides([0, 1]);
  const [first, second] = nested(rows.normal(1));
  assert.equal(first, second);
  sameValues(rows.custom([1, 2, 3, 1, 2, 3]).host().values, [1, 2, 3, 1, 2, 3]);
  await refuses(() => rows.arange().host(), 'elements 0 and 3 share a place');
});

test('bad recipes name their fault', async () => {
  const matrix = input([2, 2]);
  await refuses(() => matrix.custom([1, 2, 3]), 'has 3 values, but the lengths [2, 2] need 4');
  await refuses(() => matrix.custom([[1, 2, 3], [4]]), 'its part at [0] is no array of 2');
  await refuses(() => matrix.custom([1, 2, '3', 4]), 'value 2 is of type string');
  await refuses(() => matrix.strides([1]).zeros(), 'rank 1');
  await refuses(() => matrix.uniform(), 'seed');
  await refuses(() => matrix.uniform(1, 2, 2), 'low < high');
  await refuses(() => matrix.type('u8').uniform(1, -9, -1).host(), 'can be held in u8');
  await refuses(() => matrix.bernoulli(1, 2), 'probability');
  await refuses(() => matrix.normal(1, 0, -1), 'standard deviation');
  await refuses(() => matrix.linspace(0), 'stop');
  await refuses(() => matrix.zeros().device(), 'Expected a backend');
  await refuses(() => input([4]).eye(), 'two axes');
});

for (const backend of backends) {
  test(`${backend.kind}: strides decide the memory, and never the values`, async () => {
    const layouts = [
      [input([2, 3]).rowMajor(), [0, 1, 2, 3, 4, 5]],
      [input([2, 3]).columnMajor(), [0, 3, 1, 4, 2, 5]],
      [input([2, 3]).strides([1, 3]), [0, 3, 0, 1, 4, 0, 2, 5]],
    ];
    for (const [builder, memory] of layouts) {
      const tensor = builder.arange().device(backend);
      sameValues(decode('f32', await tensor.readBytes(), memory.length), memory);
      sameValues((await tensor.read()).values, range(6));
    }
  });

  test(`${backend.kind}: every type reads back as its host copy`, async () => {
    for (const type of Object.keys(ELEMENT_TYPES)) {
      const recipe = input([256, 3]).type(type).columnMajor().normal(5, 0, 3);
      const { device, host } = recipe.both(backend);
      assert.ok(new Set(host.values).size > 5);
      sameValues((await device.read()).values, host.values, type);
      sameValues(recipe.host().values, host.values, type);
    }
  });

  test(`${backend.kind}: views share their tensor's memory`, async () => {
    const tensor = input([2, 3]).type('i8').arange().device(backend);
    const seen = async (view) => (await view.read()).values;
    sameValues(await seen(tensor.transpose()), [0, 3, 1, 4, 2, 5]);
    sameValues(await seen(tensor.slice(1, 1, 3)), [1, 2, 4, 5]);
    sameValues(await seen(tensor.slice(0, 2, 2)), []);
    sameValues(await seen(tensor.select(1, 2).broadcastTo([2, 2])), [2, 5, 2, 5]);
    tensor.select(0, 1).write([7, 8, 9]);
    sameValues(await seen(tensor), [0, 1, 2, 7, 8, 9]);
    await refuses(() => tensor.select(1, 0).write([1, 2]), 'gaps');
    await refuses(() => tensor.slice(2, 0, 1), 'outside');
    await refuses(() => input([4]).type('i4').zeros().device(backend).slice(0, 1, 3), 'multiple of 2');
    await refuses(() => new Tensor(backend, tensor.descriptor, tensor.buffer, 1), 'would end at byte 7');
    await refuses(() => Tensor.allocate(backend, Descriptor.packedRight('f32', [2]), new Uint8Array(7)), '8 bytes');
  });

  test(`${backend.kind}: disposing a view frees the tensor, and later use is refused`, async () => {
    const before = backend.bytesInUse;
    const tensor = input([2, 3]).zeros().device(backend);
    tensor.transpose().dispose();
    tensor.dispose();
    assert.is(backend.bytesInUse, before);
    for (const use of [() => tensor.read(), () => tensor.transpose(), () => tensor.write(range(6))]) {
      await refuses(use, /f32\[2, 3\].* disposed/);
    }
  });
}

test.after(() => {
  for (const backend of backends) backend.dispose();
});

test.run();
