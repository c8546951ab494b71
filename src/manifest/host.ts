// A host kernel: a JavaScript function that drives WebGPU itself. Its manifest describes the product as a direct one
// does, and the function receives every operand by name.

import type { KernelInfo } from '../kernel/info.js';
import { describeDirect, withCall } from './direct/describe.js';
import type { DirectSpec } from './direct/kernel.js';
import { bufferNames, scalarType } from './direct/names.js';
import { specOf } from './direct/spec.js';
import type { ManifestDocument } from './document.js';
import { scalarFields } from './fields/storage.js';
import type { DirectManifest } from './schema.js';

export interface HostKernel extends DirectSpec {
  abi: 'host';
  backend: 'wgsl';
  /** The module's path, and its text. */
  file: string;
  text: string;
  /** The name of the export. */
  entry: string;
  /** The packages that it imports, and that its project lacks. */
  missingPackages: readonly string[];
  /** Those of its files that may import others, by names that only a run would show. */
  opaque: readonly string[];
  /** For a browser: the module with all that it imports, and the source map of that. */
  bundle?: { code: string; map: string };
}

/** Reads no source. */
export function describeHost(document: ManifestDocument, manifest: DirectManifest, info: KernelInfo): DirectSpec {
  if (manifest.layout?.c)
    throw document.error(['layout', 'c'], 'a host kernel returns C row-major. Remove this.', 'key');
  const draft = specOf(document, manifest, info);
  if ([...Object.keys({ ...draft.operands, ...draft.vary }), ...bufferNames(draft)].includes('gpu'))
    throw document.error([], 'the function receives WebGPU as "gpu", so nothing else can have that name.');
  const scalars = [
    ...Object.keys(draft.operands).filter((name) => scalarType(draft, name)),
    ...scalarFields(draft.storage),
  ];
  const isInPanels = (name: string) =>
    Object.values(draft.operands).some(
      ({ layout }) => layout.order === 'packed' && [...layout.prefix, ...layout.suffix].includes(name),
    );
  const passed = [
    ...bufferNames(draft).filter((name) => !isInPanels(name)),
    ...scalars,
    ...Object.keys(draft.vary),
    ...(manifest.shape?.batch === undefined ? [] : ['batch']),
  ];
  const called = { ...manifest, bindings: Object.fromEntries(passed.map((name) => [name, name])), dispatch: [1] };
  return { ...withCall(document, called, describeDirect(document, called, info)), abi: 'host' };
}
