// The kernels that come with the package.

import type { Backend, BackendKind } from '../backend.js';
import { UsageError } from '../errors.js';
import type { FusedFamily } from '../kernel/family.js';
import type { KernelInfo, LibraryKernel } from '../kernel/info.js';
import { wasmFamily } from '../wasm/family.js';
import { wgslFamily } from '../wgsl/family.js';

/** The caller sees to it that the backend and kernels it passes are of this kind. */
export const familyOf = (kind: BackendKind): FusedFamily<Backend, KernelInfo> =>
  kind === 'wasm' ? wasmFamily : wgslFamily;

export const shippedKernels = (): LibraryKernel[] => [...wasmFamily.shipped, ...wgslFamily.shipped];

/** A name starts with its backend, and may spell a variant that `tune` found. */
export async function loadShipped(name: string): Promise<KernelInfo> {
  const kind = name.split('_')[0];
  if (kind !== 'wasm' && kind !== 'wgsl')
    throw new UsageError(`no shipped kernel is named ${name}; see \`tilecheck list\``);
  return familyOf(kind).load(name);
}
