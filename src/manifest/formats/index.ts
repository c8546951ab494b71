// The formats that ship. Each is one data file in this folder, written as the keys of a manifest whose B has it.

import { parse } from 'jsonc-parser';
import type { DirectManifest } from '../schema.js';
import texts from './formats.index.js';

export interface Format extends Required<Pick<DirectManifest, 'fields' | 'decode'>> {
  /** One line: whose format it is, and what it holds. */
  about: string;
  /** Set if each column is a run of such blocks in the one buffer `b`, so that `ldb` and its kin have a meaning. */
  block?: { length: number; bytes: number };
  /** k is a multiple of this. With `block` it is the block's length. */
  multipleOf?: number | string;
  /** n is a multiple of this, where columns share a word. */
  columnsMultipleOf?: number;
  /** Values such as `b_group`, which a manifest may set under `defines` or `vary`. */
  defines?: Record<string, number>;
  /** A buffer that has a field with an `at` states its `bytes`, which are the distance between a batch's matrices. */
  buffers?: DirectManifest['buffers'];
}

export const DESCRIBED_NAMES = Object.keys(texts);

/** The harness draws the blocks of these two itself. Their files are only there to be copied. */
const DRAWN_AS_BLOCKS = ['q4_0', 'q8_0'] as const;
export type DrawnBlockType = (typeof DRAWN_AS_BLOCKS)[number];

export const isDrawnBlock = (type: string): type is DrawnBlockType => DRAWN_AS_BLOCKS.some((name) => name === type);

export const FORMAT_NAMES = DESCRIBED_NAMES.filter((name) => !isDrawnBlock(name));

export const isFormat = (name: string | undefined): name is string => FORMAT_NAMES.includes(name ?? '');

export const formatNamed = (name: string): Format => parse(texts[name], undefined, { allowTrailingComma: true });

/** The keys that mean the same as `"types": { "b": name }`, for one matrix with no strides. */
export function keysOfFormat(name: string) {
  const { block, multipleOf = block?.length, columnsMultipleOf, defines, fields, decode, buffers } = formatNamed(name);
  const shape = multipleOf && { ...(columnsMultipleOf && { n: { multipleOf: columnsMultipleOf } }), k: { multipleOf } };
  return { defines, shape: shape || undefined, fields, buffers, decode };
}
