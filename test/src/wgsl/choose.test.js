// The library's choice of kernel on a GPU, and the precision that a product allows.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commonPrecision, precisionOf } from '#src/kernel/precision.js';
import { defaultKernel } from '#src/wgsl/choose.js';
import { SUBGROUP_MATRIX } from '#src/wgsl/device.js';
import { kernelNamed, TYPES_BY_TAG } from '#src/wgsl/names.js';

const gpuWith = (subgroupMatrices, maxComputeWorkgroupStorageSize = 16384) => ({
  limits: { maxComputeWorkgroupStorageSize },
  features: new Set(['shader-f16', 'subgroups', SUBGROUP_MATRIX]),
  adapter: { description: 'nvidia h100', software: false, subgroupSizes: [32, 32], subgroupMatrices },
});

const HOPPER = gpuWith(['f16:f32:16x16x16', 'i8:i32:16x16x32']);

const choice = (gpu, m, tag, precision) =>
  kernelNamed(defaultKernel(gpu, { m, n: 14336, k: 4096 }, TYPES_BY_TAG[tag], {}, precisionOf(precision)));

test('a few rows get a tile with about as many, so that B is read once', () => {
  for (const m of [2, 3, 4, 7, 8, 16]) {
    const { tile, design } = choice(HOPPER, m, 'q4_0');
    assert.ok(design.form === 'vector' && tile.mr >= m && tile.mr < 2 * m, `${m}: ${tile.mr}`);
  }
});

test('a layer too narrow to fill the GPU with wide tiles gets narrow ones, and no second launch', () => {
  for (const tag of ['q4_0', 'q4_k', 'nbits']) {
    for (const shape of [4096, 14336].flatMap((k) => [4, 8].map((m) => ({ m, n: 4096, k })))) {
      const { tile, design } = kernelNamed(defaultKernel(HOPPER, shape, TYPES_BY_TAG[tag]));
      assert.equal([tile.mr, tile.nr, design.split], [shape.m, 16, 1], `${tag} ${JSON.stringify(shape)}`);
    }
  }
});

test('one row of a narrow layer gets more invocations for each column than one of a wide layer', () => {
  const plain = { ...HOPPER, features: new Set() };
  const invocationsEach = (gpu, tag, n) => {
    const { tile, design } = kernelNamed(defaultKernel(gpu, { m: 1, n, k: 4096 }, TYPES_BY_TAG[tag]));
    return tile.kr / design.cols;
  };
  for (const gpu of [HOPPER, plain]) {
    for (const tag of ['q4_0', 'q8_0', 'q4_k', 'q6_k', 'nbits'])
      assert.ok(invocationsEach(gpu, tag, 4096) > invocationsEach(gpu, tag, 14336), tag);
  }
});

test('operands are rounded only where the product allows it for both sides', () => {
  assert.equal(choice(HOPPER, 512, 'q4_0', 'f16').precision, { a: 'f16', b: 'f16' });
  for (const allowed of [undefined, { a: 'f16' }, { a: 'q8_0' }])
    for (const m of [1, 8, 64, 512]) assert.is(choice(HOPPER, m, 'q4_0', allowed).precision, undefined);
  assert.equal(commonPrecision(['f16', { a: 'f16' }]), { a: 'f16', b: undefined });
  assert.throws(() => precisionOf({ b: 'q8_0' }), /precision is 'f16' or/);
});

test('matrix hardware is used only in the configurations that the adapter lists', () => {
  const metal = gpuWith(['f16:f16:8x8x8', 'f32:f32:8x8x8']);
  for (const tag of ['i8', 'f16', 'q4_0']) {
    assert.is(choice(HOPPER, 512, tag, 'f16').design.form, 'matrix');
    assert.is(choice(metal, 512, tag, 'f16').design.form, 'staged');
  }
});

test('a roomy kernel is chosen only where the backend has its workgroup memory', () => {
  const roomy = gpuWith(HOPPER.adapter.subgroupMatrices, 32768);
  for (const tag of ['i8', 'f16', 'q4_0']) {
    assert.is(choice(roomy, 4096, tag, 'f16').design.roomy, true);
    assert.is(choice(HOPPER, 4096, tag, 'f16').design.roomy, undefined);
  }
});

test.run();
