// Kernels that a GPU's defaults or a search may pick but that are not shipped, in the variants that a GPU gets.

import { test } from 'uvu';
import { assertKernel } from '#harness/node/index.js';
import { blockLengthOf } from '#src/tensor/element-type.js';
import { kernelNamed } from '#src/wgsl/names.js';

const NAMES = [
  ...['i8', 'f16', 'q4_0'].flatMap((tag) => [`wgsl_${tag}_32x128_staged_split3`, `wgsl_${tag}_64x128_staged`]),
  ...['i32', 'i8', 'f16', 'bf16'].flatMap((tag) => [`wgsl_${tag}_1x32_vector`, `wgsl_${tag}_1x4_subgroup`]),
  ...['q8_0', 'q6_k', 'nbits'].map((tag) => `wgsl_${tag}_32x64_staged`),
  'wgsl_q4_k_1x16_subgroup',
  'wgsl_nbits_1x8_subgroup',
  'wgsl_q4_0_1x8_subgroup',
  'wgsl_q6_k_1x8_subgroup',
  'wgsl_q8_0_1x16_subgroup',
  ...['q8_0', 'q4_k', 'q6_k', 'nbits'].map((tag) => `wgsl_${tag}_1x4_subgroup`),
  'wgsl_q4_k_1x8_vector_k2048_each1x4',
  'wgsl_q6_k_2x16_vector_each1x4',
  'wgsl_q8_0_16x32_vector_k512',
  'wgsl_q4_0_2x16_vector_each1x4_split2',
  'wgsl_q4_0_4x16_vector_each1x4',
  'wgsl_q4_k_4x16_vector_k2048_each1x4',
  'wgsl_nbits_8x16_vector_each1x4',
  'wgsl_q4_k_8x32_vector',
  'wgsl_f16_8x32_vector_k256_each2x8',
  'wgsl_f16_128x128_matrix_k32_roomy',
  'wgsl_i8_128x128_matrix_k64_roomy',
  'wgsl_q4_0_256x128_matrix_roomy',
  'wgsl_f32_3x8_vector_k512_each2x8',
  'wgsl_f32_16x32_staged_k8_double',
  'wgsl_f32_7x10_staged_k12',
  'wgsl_f32_1x24_vector_k64_each2x8_split2',
];

/** The sanitizer runs a GPU's variants, and builds no pipeline. */
function casesOf(name) {
  const block = blockLengthOf(kernelNamed(name).types.b);
  const [ragged, whole] = block > 1 ? [2 * block, 3 * block] : [67, 72];
  const layouts = block > 1 ? ['b=packed'] : ['b=packed', 'a=col,b=col'];
  const m = name.includes('_1x') ? 2 : 8;
  const traits = [
    `m=${m + 1},n=13,k=${ragged}`,
    ...['data=exact', ...layouts].map((trait) => `m=${m},n=16,k=${whole},${trait}`),
  ];
  return traits.map((text) => `memory/${text},run=sanitized`);
}

for (const name of NAMES) test(name, () => assertKernel(name, { seed: 1, cases: casesOf(name) }));

test.run();
