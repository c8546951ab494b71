// The shipped WGSL kernels. Adding a name here gives that kernel every suite.

import type { Tile } from '../kernel/info.js';
import { type FusedWgslKernel, fusedWgslKernel } from './kernel.js';
import manifest from './kernels/wgsl_f32_32x32_written.kernel.json.js';
import text from './kernels/wgsl_f32_32x32_written.wgsl.js';
import { kernelNamed, TYPES_BY_TAG } from './names.js';

const GENERATED = [
  'wgsl_f32_32x32_register',
  'wgsl_f32_64x64_register',
  'wgsl_f32_32x64_staged',
  'wgsl_f32_32x128_staged',
  'wgsl_f32_64x128_staged',
  'wgsl_f32_32x64_staged_split4',
  'wgsl_f32_1x16_vector',
  'wgsl_f32_1x4_subgroup',
  'wgsl_i32_32x64_staged',
  'wgsl_i8_32x64_staged',
  'wgsl_f16_32x64_staged',
  'wgsl_f16_32x64_staged_native',
  'wgsl_f16_64x128_matrix',
  'wgsl_bf16_32x64_staged',
  'wgsl_q4_0_32x64_staged',
  'wgsl_q4_0_1x8_vector',
  'wgsl_q4_0_1x16_subgroup',
  'wgsl_q4_0_4x32_vector',
  'wgsl_q4_0_128x64_matrix',
  'wgsl_i8_64x128_matrix',
  'wgsl_q8_0_32x64_staged',
  'wgsl_q8_0_1x8_vector',
  'wgsl_q4_k_32x64_staged',
  'wgsl_q4_k_1x8_vector',
  'wgsl_q4_k_4x32_vector',
  'wgsl_q4_k_128x64_matrix',
  'wgsl_q6_k_1x8_vector',
  'wgsl_nbits_1x8_vector',
  'wgsl_nbits_4x32_vector',
];

const { name, tile, source } = JSON.parse(manifest) as { name: string; tile: Tile; source: string };
const info = { name, abi: 'fused', backend: 'wgsl', tile, types: TYPES_BY_TAG.f32, features: [] } as const;

export const SHIPPED: readonly FusedWgslKernel[] = [
  ...GENERATED.map(kernelNamed),
  fusedWgslKernel({ info, file: source, text }),
];
