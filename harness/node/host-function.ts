// A host kernel whose function the caller hands over. It runs in the caller's own thread.

import { documentOf } from '../../src/manifest/document.js';
import { describeHost, type HostKernel } from '../../src/manifest/host.js';
import { infoOf } from '../../src/manifest/read.js';
import type { DirectManifest, WrittenManifest } from '../../src/manifest/schema.js';
import { validateManifest } from '../../src/manifest/validate.js';
import type { OpenSubject } from '../isolation/local-judge.js';
import type { HostFunction } from '../model/subject.js';
import { provideGpu } from '../subjects/host/module.js';
import { openHostSubject } from '../subjects/host/subject.js';
import { hostRuntime } from './host-runtime.js';

/** It gets `gpu`, the sizes and the operands by name, and returns C. */
export type HostEntry = (request: never) => unknown;

type SharedKeys =
  | 'name'
  | 'tile'
  | 'types'
  | 'shape'
  | 'layout'
  | 'epilogue'
  | 'contract'
  | 'shared'
  | 'fields'
  | 'decode'
  | 'buffers'
  | 'vary'
  | 'defines';

/** The keys of a host kernel's manifest, with the function in place of the source. */
export interface HostFunctionKernel extends Pick<WrittenManifest, SharedKeys> {
  abi: 'host';
  run: HostEntry;
}

export function hostFunctionKernel(given: HostFunctionKernel | HostEntry): { kernel: HostKernel; open: OpenSubject } {
  const { run, ...keys }: HostFunctionKernel = typeof given === 'function' ? { abi: 'host', run: given } : given;
  const name = keys.name ?? (run?.name || 'function');
  const document = documentOf(name, { ...keys, name, source: 'run' });
  const manifest = validateManifest(document) as DirectManifest;
  if (typeof run !== 'function') throw document.error(['run'], 'this must be the function to check.');
  const spec = describeHost(document, manifest, infoOf(document, manifest, 'wgsl'));
  const module = { file: '', text: String(run), entry: name, missingPackages: [], opaque: [] };
  const kernel: HostKernel = { ...spec, abi: 'host', backend: 'wgsl', ...module };
  const load = async (_: HostKernel, gpu: GPU) => {
    provideGpu(gpu);
    return run as HostFunction;
  };
  // The caller's process has its own way with errors that nothing catches.
  const runtime = { ...hostRuntime, load, onStrayError: undefined, sharesProcess: true };
  return { kernel, open: () => openHostSubject(kernel, runtime) };
}
