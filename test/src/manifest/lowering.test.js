import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { callOf, scopeOf, spanOf } from '#src/manifest/direct/geometry.js';
import { packPanels } from '#src/manifest/direct/pack.js';
import { structBytes, structLayout } from '#src/manifest/direct/wasm-call.js';
import { bindingBytes, bindResource } from '#src/manifest/direct/wgsl-binding.js';
import { Scope } from '#src/manifest/expression.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { reflect } from '#src/wgsl/language/reflect.js';
import { KERNELS, variant } from '../../support/direct-kernels.js';

const bytes = { type: 'u8' };
const spec = {
  tile: { mr: 2, nr: 2 },
  operands: { a: bytes, b: bytes, bias: { type: 'i16' }, scale: bytes },
  scratch: {},
};
const packing = { order: 'packed', group: 1, shuffle: 1, prefix: [], suffix: [] };

test('groups keep k steps together, and the last panel and group are padded with zeros', () => {
  const a = [11, 12, 13, 21, 22, 23, 31, 32, 33];
  const packed = packPanels(spec, 'a', { ...packing, group: 2 }, { m: 3, n: 1, k: 3 }, a, {});
  assert.equal([...packed], [11, 12, 21, 22, 13, 0, 23, 0, 31, 32, 0, 0, 33, 0, 0, 0]);
});

test('a shuffle rotates each lane, between a prefix and a suffix of their own types', () => {
  const b = [11, 12, 21, 22, 31, 32];
  const vectors = { bias: Float64Array.of(258, -1), scale: Float64Array.of(8, 9) };
  const layout = { ...packing, shuffle: 2, prefix: ['bias'], suffix: ['scale'] };
  const packed = packPanels(spec, 'b', layout, { m: 1, n: 2, k: 3 }, b, vectors);
  assert.equal([...packed], [2, 1, 255, 255, 11, 22, 21, 12, 31, 0, 0, 32, 8, 9]);
});

test('a struct is padded as in C', () => {
  const scalars = Object.entries({ x: 'i8', y: 'i16', z: 'f64' }).map(([name, type]) => [
    name,
    { role: 'scalar', type },
  ]);
  const layout = structLayout({ operands: Object.fromEntries(scalars) }, ['x', ['y', 'x'], 'm + 1', 'z', 'x']);
  assert.equal([layout.fields.map(({ offset }) => offset), layout.bytes], [[0, 2, 4, 8, 16, 24], 32]);
  const struct = structBytes(layout, new Scope({ x: -1, y: 258, z: 0, m: 6 }));
  assert.equal([...struct.subarray(0, 12)], [255, 0, 2, 1, 255, 0, 0, 0, 7, 0, 0, 0]);
});

function resourceOf(type, space = 'storage') {
  const source = `struct Dims { k: i32, size: vec3u, alpha: f32 } struct Matrix { size: vec2f, data: array<vec4f> }
    @group(0) @binding(0) var<${space}> x: ${type}; @compute @workgroup_size(1) fn main() { _ = &x; }`;
  return reflect(source).resources[0];
}

test('a WGSL list takes the offsets and types that the shader declares', () => {
  const scope = new Scope({ m: 2, n: 3, k: -4 });
  for (const list of [
    ['k', ['m', 'n', 5], 0.5],
    ['k', 'm', 'n', 5, 0.5],
  ]) {
    const { header } = bindResource(spec, scope, resourceOf('Dims', 'uniform'), list);
    assert.equal([...new Int32Array(header.buffer)], [-4, 0, 0, 0, 2, 3, 5, 0x3f000000]);
  }
  const { header, buffer } = bindResource(spec, scope, resourceOf('Matrix'), [['m', 'n'], 'a']);
  assert.equal([buffer, [...new Float32Array(header.buffer)]], ['a', [2, 3, 0, 0]]);
});

test('a binding is rounded up to whole elements, at least one', () => {
  const { type } = resourceOf('Matrix');
  assert.equal(
    [16, 20, 32, 36].map((length) => bindingBytes(type, length)),
    [32, 32, 32, 48],
  );
});

test('only distances that the call passes vary, in steps of the alignment', async () => {
  const kernel = await loadKernel(variant('forms/batched_q4', { keys: { contract: { align: 16 } } }));
  const call = callOf(
    kernel,
    { m: 3, n: 5, k: 32, batch: 2 },
    () => 0,
    (_distance, _name, least) => least + 1,
  );
  const values = ['lda', 'stridea', 'offseta', 'ldb', 'strideb', 'ldc', 'stridec'].map((name) =>
    scopeOf(kernel, call).evaluate(name),
  );
  assert.equal(values, [36, 112, 4, 32, 0, 12, 40]);
  assert.is(spanOf(call.geometry.c), 40 + 2 * 12 + 5);
});

test('a block type makes k a multiple of 32', async () => {
  const { shape } = await loadKernel(join(KERNELS, 'forms/batched_q4.kernel.json'));
  assert.equal(shape.k, { min: 32, multipleOf: 32 });
});

test.run();
