// A kernel of several passes. Each pass is handled as a kernel of its own that shares the others' description.

import type { ManifestDocument, Path } from '../document.js';
import type { DirectManifest } from '../schema.js';
import type { DirectKernel } from './kernel.js';

/** A manifest as one pass sees it. Its errors point at the pass's own key, or else at the shared one. */
export interface WrittenPass {
  document: ManifestDocument;
  manifest: DirectManifest;
}

/** A pass adds to these tables, name by name. Any other key of its own replaces the shared one. */
export const MERGED_KEYS = ['bindings', 'constants'] as const;

const OWN_KEYS = {
  wasm: ['passName', 'entry', 'args', 'template', 'file', 'module', 'sourceMap'],
  wgsl: ['passName', 'entry', 'template', 'bindings', 'dispatch', 'constants', 'invocations'],
} as const;

export function writtenPasses(document: ManifestDocument, { passes, ...shared }: DirectManifest): WrittenPass[] {
  if (!passes) return [{ document, manifest: shared }];
  return passes.map((own, index) => {
    const manifest = { ...shared, ...own, source: own.source ?? shared.source };
    if (own.bindings) manifest.bindings = { ...shared.bindings, ...own.bindings };
    if (own.constants) manifest.constants = { ...shared.constants, ...own.constants };
    const isOwn = ([key, name]: Path) => {
      const table = MERGED_KEYS.find((merged) => merged === key);
      if (table && name !== undefined) return Object.hasOwn(own[table] ?? {}, name);
      return key === undefined || key in own || !(key in (document.value as object));
    };
    const error: ManifestDocument['error'] = (path, message, at) =>
      isOwn(path)
        ? document.error(['passes', index, ...path], message, at)
        : document.error(path, `for pass ${index + 1}, ${message}`, at);
    return { document: { ...document, error }, manifest };
  });
}

function ownKeysOf<Kernel extends DirectKernel>(pass: Kernel): Partial<Kernel> {
  const keys: readonly string[] = OWN_KEYS[pass.backend];
  // An absent key must hide the first pass's too.
  return Object.fromEntries(keys.map((key) => [key, pass[key as keyof Kernel]])) as Partial<Kernel>;
}

/** The kernel that runs these in order. Outside `passes`, its keys are those of the first. */
export function joinPasses<Kernel extends DirectKernel>(passes: readonly Kernel[]): Kernel {
  if (passes.length === 1) return passes[0];
  return {
    ...passes[0],
    features: [...new Set(passes.flatMap(({ features }) => features))],
    passName: undefined,
    passes: passes.map((pass, index) => ({ ...ownKeysOf(pass), passName: `pass ${index + 1} (${pass.entry})` })),
  };
}

/** Each call that the kernel makes, in order. A kernel without `passes` is its own only pass. */
export function passesOf<Kernel extends DirectKernel>(kernel: Kernel): Kernel[] {
  return kernel.passes?.map((own) => ({ ...kernel, ...own, passes: undefined })) ?? [kernel];
}

export const mapPasses = <Kernel extends DirectKernel>(
  kernel: Kernel,
  change: (pass: Kernel, index: number) => Kernel,
): Kernel => joinPasses(passesOf(kernel).map(change));

/** A message about one pass, which names it if there are several. */
export const inPass = ({ passName }: { passName?: string }, message: string): string =>
  passName ? `in ${passName}: ${message}` : message;
