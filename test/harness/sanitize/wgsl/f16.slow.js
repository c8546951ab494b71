// What needs a driver with shader-f16.

import { checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openWgslBackend } from '#src/node/dawn.js';
import { encode } from '#src/tensor/codec.js';
import { SUBGROUP_MATRIX } from '#src/wgsl/device.js';
import { compareRandomExpressions, counting, OUTPUT, resultsOf } from './both.js';

test('random expressions in f16', () => compareRandomExpressions(3, ['shader-f16']));

test('a right kernel in f16 passes, with nothing left unchecked', async () => {
  const manifest = new URL('../../../kernels/styles/q4_in_halves.kernel.json', import.meta.url);
  const [{ status, notChecked }] = (await checkKernels(manifest, { seed: 1, quick: true, suites: ['sanitized'] }))
    .kernels;
  assert.equal([status, notChecked], ['pass', []]);
});

for (const [component, array, sum] of [
  ['f16', 'f16', 'f32'],
  ['f16', 'vec4<f16>', 'f32'],
  ['i8', 'i32', 'i32'],
]) {
  test(`subgroup matrices of ${component} in an array of ${array}`, async () => {
    const features = ['shader-f16', SUBGROUP_MATRIX];
    const dawn = await openWgslBackend({ features });
    const { subgroupMatrices, subgroupSizes } = dawn.adapter;
    dawn.dispose();
    const [m, n, k] = subgroupMatrices
      .find((shape) => shape.startsWith(`${component}:${sum}`))
      .split(':')[2]
      .split('x');
    const older = array === 'vec4<f16>' ? 'col_major>(&cells, 8, 32)' : '>(&cells, 16, true, 32)';
    const source = `enable f16; enable chromium_experimental_subgroup_matrix;
      @group(0) @binding(0) var<storage> cells: array<${array}>; ${OUTPUT}: array<${sum}>;
      @compute @workgroup_size(${subgroupSizes[1]}) fn main() {
        let a = subgroupMatrixLoad<subgroup_matrix_left<${component}, ${k}, ${m}>, row_major>(&cells, 16, 48);
        let b = subgroupMatrixLoad<subgroup_matrix_right<${component}, ${n}, ${k}>, ${older};
        var sums = array(subgroupMatrixMultiply<${sum}>(a, b), subgroup_matrix_result<${sum}, ${n}, ${m}>(3));
        sums[1] = subgroupMatrixMultiplyAccumulate(a, b, sums[1]);
        subgroupMatrixStore<col_major>(&results, 0, subgroupMatrixScalarMultiply(sums[0], 2), 64);
        subgroupMatrixStore<row_major>(&results, 32, sums[1], 64);
      }`;
    const cells = encode(
      component,
      counting(8192, (index) => ((index * index) % 31) - 15),
    );
    assert.equal(...(await resultsOf(source, { cells, results: new Uint32Array(2048) }, features)));
  });
}

test.run();
