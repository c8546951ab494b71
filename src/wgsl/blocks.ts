// What the generators need to know of the block formats in shaders/blocks.wgsl.

import type { BlockType } from '../tensor/element-type.js';

/** The steps that a format's functions take at a time. Every block is a whole number of them. */
export const STRETCH = 32;

const EIGHT_WORDS = 'array<vec4<u32>, 2>';

/** The types that `_scales` and `_codes` return. */
export const LOADED_TYPES: Readonly<Record<BlockType, { scales: string; codes: string }>> = {
  q4_0: { scales: 'f32', codes: 'vec4<u32>' },
  q8_0: { scales: 'f32', codes: EIGHT_WORDS },
  q4_k: { scales: 'vec2<f32>', codes: EIGHT_WORDS },
  q6_k: { scales: 'vec2<f32>', codes: EIGHT_WORDS },
  nbits: { scales: 'vec2<u32>', codes: 'vec4<u32>' },
};

/** The first step of each run of A that `_dot` takes, for the stretch at `p`. */
export const stepOfRun = (type: BlockType, run: number): string =>
  type === 'q4_k' ? `p - p % 64u / 2u + ${4 * run + (run < 4 ? 0 : 16)}u` : `p + ${4 * run}u`;
