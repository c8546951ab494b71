// What any manifest tells of its kernel, before the source is read.

import type { BackendKind } from '../backend.js';
import type { KernelInfo, KernelTypes } from '../kernel/info.js';
import { type ElementType, isBlock, isInteger } from '../tensor/element-type.js';
import { writtenPasses } from './direct/passes.js';
import type { ManifestDocument } from './document.js';
import type { DirectManifest, Manifest } from './schema.js';

const ACCUMULATORS: readonly ElementType[] = ['f64', 'f32', 'f16', 'bf16', 'i32'];

type Description = Omit<Manifest, 'source'>;

export const extensionOf = (path: string): string => /\.[^./\\]*$/.exec(path)?.[0].toLowerCase() ?? '';

function backendOfSource(document: ManifestDocument, manifest: Manifest): BackendKind {
  const extension = extensionOf(manifest.source);
  const extracts = manifest.abi !== 'fused' && manifest.extract !== undefined;
  if (extracts && ['.wasm', '.wat', '.wgsl'].includes(extension)) {
    const message = `this is for WGSL inside JavaScript, TypeScript or Rust, not ${extension}. Remove it.`;
    throw document.error(['extract'], message);
  }
  if (extracts || extension === '.wgsl') return 'wgsl';
  if (['.ts', '.wasm', '.wat'].includes(extension)) return 'wasm';
  const fix = /^\.(c|cc|cpp|zig)$/.test(extension)
    ? 'Compile it for wasm32 and name the .wasm.'
    : 'For WGSL in a string constant of another language, add "extract": "NAME". For JavaScript that drives WebGPU, add "abi": "host".';
  throw document.error(['source'], `a source is a .ts (AssemblyScript), .wasm, .wat or .wgsl file. ${fix}`);
}

export function backendOf(document: ManifestDocument, manifest: Manifest): BackendKind {
  if (manifest.abi === 'fused') return backendOfSource(document, manifest);
  if (manifest.abi === 'host') {
    if (/^\.[cm]?[jt]s$/.test(extensionOf(manifest.source))) return 'wgsl';
    throw document.error(['source'], 'the source of a host kernel is a JavaScript module: a .js, .mjs or .cjs file.');
  }
  const passes = writtenPasses(document, manifest);
  const backends = passes.map((pass) => backendOfSource(pass.document, pass.manifest));
  const other = passes[backends.findIndex((backend) => backend !== backends[0])];
  if (other) throw other.document.error(['source'], `the first pass is ${backends[0]}, and all run on one backend.`);
  return backends[0];
}

/** An operand that is `decoded` from fields has no type of its own, and is said to have the accumulator's. */
export function typesOf(document: ManifestDocument, given: Manifest['types'] = {}, decoded: object = {}): KernelTypes {
  const { acc = 'f32', c = 'f32' } = given;
  const [a, b] = ['a', 'b'].map((side) => (side in decoded ? acc : (given[side] ?? 'f32')));
  const fail = (key: string, message: string) => document.error(['types', key], message);
  if (!ACCUMULATORS.includes(acc)) throw fail('acc', `an accumulator is one of ${ACCUMULATORS.join(', ')}.`);
  if (isBlock(c)) throw fail('c', `${c} runs along k, so only a and b can have it.`);
  if (isInteger(c) && !isInteger(acc)) {
    throw fail('c', `a float accumulator (${acc}) cannot be stored as ${c}. Set "acc" to "i32", or "c" to a float.`);
  }
  for (const [key, type] of Object.entries({ a, b })) {
    if (isInteger(acc) && !isInteger(type)) throw fail(key, `an i32 accumulator needs integer operands, not ${type}.`);
  }
  return { a, b, acc, c };
}

/** `features` stays empty until the source has been read. */
export function infoOf(document: ManifestDocument, manifest: Description, backend: BackendKind): KernelInfo {
  const { decode, formats = {} }: Pick<DirectManifest, 'decode' | 'formats' | 'tile'> = manifest;
  const stored = Object.keys(decode ?? {}).map((side) => [side, formats[side as 'a' | 'b']?.name ?? 'fields']);
  return {
    name: manifest.name ?? document.file.replace(/^.*[/\\]/, '').replace(/(\.kernel)?\.jsonc?$/i, ''),
    abi: manifest.abi ?? 'direct',
    backend,
    tile: { mr: 1, nr: 1, ...manifest.tile, kr: manifest.tile?.kr ?? 1 },
    types: typesOf(document, manifest.types, decode),
    ...(stored.length > 0 && { formats: Object.fromEntries(stored) }),
    features: [],
  };
}
