// Designs that are not shipped, but that a name or the tuner can ask for, under the harness's quick suites.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';

const VARIANTS = [
  'wasm_f32_3x5_u3_mc16_nc16_kc16',
  'wasm_f64_3x3_relaxed',
  'wasm_i8_4x1_packed',
  'wasm_q4_0_32x1',
  'wasm_q8_0_3x12_relaxed_packed_u3',
  'wasm_bf16_1x6_dot',
  'wasm_q4_0_7x4_packed',
  'wasm_q4_0_4x3_packed',
  'wasm_u8xi16_5x8_packed_u2',
  'wasm_i16xu8_2x16',
  'wasm_u8xi32_4x8',
  'wasm_i32xi8_1x4_dot',
  'wasm_f64xf32_4x4_packed',
  'wasm_f16xq8_0_4x1_dot',
];

test('odd tiles, forms and blocks pass', async () => {
  const { stdout, stderr, code } = await tilecheck(['test', ...VARIANTS, '--quick', '--seed', '1', '--json']);
  assert.is(code, 0, stdout + stderr);
  assert.equal(
    JSON.parse(stdout)
      .kernels.map(({ name }) => name)
      .sort(),
    VARIANTS.toSorted(),
  );
});

test.run();
