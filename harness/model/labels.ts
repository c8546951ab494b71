// Tells apart kernels that share a name.

import type { KernelInfo } from '../../src/kernel/info.js';

/** What a report prints for a kernel. */
export const labelOf = ({ name, label }: { name: string; label?: string }): string => label ?? name;

/** The name with its manifest, if `names` has the name more than once. A shipped kernel keeps its plain name. */
export function labelAmong(names: readonly string[], name: string, manifest?: string): string | undefined {
  return manifest && names.indexOf(name) !== names.lastIndexOf(name) ? `${name} (${manifest})` : undefined;
}

/** Gives each of these kernels a name of its own. `taken` has names that stand for something else. */
export function uniqueNames(kernels: readonly { info: KernelInfo }[], taken: readonly string[] = []) {
  const names = [...taken, ...kernels.map(({ info }) => info.name)];
  return ({ name, origin }: KernelInfo): string => labelAmong(names, name, origin?.manifest) ?? name;
}
