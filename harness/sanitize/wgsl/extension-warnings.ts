// Warns of optional language extensions that a shader uses without saying so.

import type { SourcePlace } from '../../../src/errors.js';
import { undeclaredExtensions } from '../../../src/wgsl/language/extensions.js';
import { parse } from '../../../src/wgsl/language/parse.js';
import { WgslError } from '../../../src/wgsl/language/syntax.js';
import type { Warning } from '../../model/verdict.js';

/** How to do without each extension, where that is short. */
const WITHOUT: Readonly<Record<string, string>> = {
  packed_4x8_integer_dot_product: 'take the bytes apart with shifts or extractBits',
  unrestricted_pointer_parameters: 'pass an index, or a pointer to a whole function or private variable',
  pointer_composite_access: 'write (*p)[i] and (*p).x',
  uniform_buffer_standard_layout: 'use vec4 elements and @align(16), or a storage buffer',
  subgroup_id: 'number the subgroups with an atomic counter',
  linear_indexing: 'work the index out from the id and num_workgroups',
  swizzle_assignment: 'assign one component at a time',
};

/** A source that does not parse has none: the compiler will say what is wrong with it. */
export function extensionWarnings(
  source: string,
  placeAt: (offset: number) => SourcePlace,
  constants?: Readonly<Record<string, number>>,
): Warning[] {
  try {
    return undeclaredExtensions(parse(source), constants).map(({ extension, construct, span }) => ({
      name: 'wgsl-extension',
      message:
        `${construct} needs the optional language extension ${extension}, which some browsers lack. ` +
        `Add "requires ${extension};" and test navigator.gpu.wgslLanguageFeatures, or ${WITHOUT[extension] ?? 'do without it'}.`,
      places: [placeAt(span.start)],
    }));
  } catch (error) {
    if (error instanceof WgslError) return [];
    throw error;
  }
}
