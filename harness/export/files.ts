// The contents of an export's files.

import type { KernelInfo } from '../../src/kernel/info.js';
import { readWasm, relaxedInstructionsOf } from '../../src/wasm/binary/module.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import type { FusedWgslKernel } from '../../src/wgsl/kernel.js';
import { withExplicitZeros } from '../../src/wgsl/language/explicit-zeros.js';
import { renderManifest } from '../draft/draft.js';
import { declarationsOf } from './declarations.js';
import { describeExport, type ExportChoices } from './describe.js';
import type { ExportSpec } from './runtime/spec.js';
import { usualShaders } from './shaders.js';
import { trimmedModule } from './trim-module.js';

export type Files = Record<string, string | Uint8Array>;

/** The bundle of runtime/wasm.ts or runtime/wgsl.ts, which declares `runtime`, and the version that it is from. */
export interface Runtime {
  code: string;
  version: string;
}

function moduleOf(spec: ExportSpec, { code, version }: Runtime, tail: string): string {
  const { name, kernel, epilogue } = spec;
  const ops = ['matmul', ...epilogue.map(({ op }) => op), 'store'].join(', ');
  const needs = kernel.features.length > 0 ? ` It needs ${kernel.features.join(', ')}.` : '';
  return `// ${name}: ${ops}.${needs} See ${name}.d.ts.
/*! Written by tilecheck ${version}. Its code here is under the MIT License, copyright (c) the tilecheck authors. */
${code}const spec = ${JSON.stringify(spec)};
${tail}
`;
}

function commonFiles(manifest: object, spec: ExportSpec): Files {
  return { [`${spec.name}.d.ts`]: declarationsOf(spec), [`${spec.name}.kernel.json`]: renderManifest(manifest) };
}

function wasmFiles(kernel: FusedWasmKernel, choices: ExportChoices, runtime: Runtime): Files {
  const { module, loopSource, sourceMap, origin, ...design } = kernel;
  const { name } = choices;
  const { manifest, spec } = describeExport(design, choices);
  const relaxedDot = relaxedInstructionsOf(readWasm(module)).has('i32x4.relaxed_dot_i8x16_i7x16_add_s') || undefined;
  // Bundlers find an asset by this very form of words.
  const beside = `new URL('./${name}.wasm', import.meta.url)`;
  const tail = `export const { load, matmul } = runtime.exportsOf(spec, () => ${beside});`;
  return {
    [`${name}.js`]: moduleOf({ ...spec, relaxedDot }, runtime, tail),
    [`${name}.wasm`]: trimmedModule(kernel),
    ...commonFiles(manifest, spec),
  };
}

async function wgslFiles(kernel: FusedWgslKernel, choices: ExportChoices, runtime: Runtime): Promise<Files> {
  const { origin, written, ...design } = kernel;
  const { name } = choices;
  // The library's backend does this to each shader. Doing it now keeps the WGSL parser out of the module.
  const own = written && { written: { file: name, text: withExplicitZeros(written.text) } };
  const { manifest, spec } = describeExport<FusedWgslKernel>({ ...design, ...own }, choices);
  const sources = await usualShaders(spec);
  const product = sources.findIndex((source) => source.includes('fn multiply('));
  const shaders = sources.map((source, index) => [
    index === product ? `${name}.wgsl` : `${name}.launch${index + 1}.wgsl`,
    `// Launch ${index + 1} of ${sources.length} for aligned operands on a GPU. This is a copy to read: ${name}.js builds\n` +
      `// it, and its variants for other shapes and adapters, and does not load this file.\n\n${source}`,
  ]);
  const tail = 'export const { features, requestDevice, load, matmul } = runtime.exportsOf(spec);';
  return {
    [`${name}.js`]: moduleOf(spec, runtime, tail),
    ...Object.fromEntries(shaders),
    ...commonFiles(manifest, spec),
  };
}

/** By file name, for a fused kernel. */
export async function exportedFiles(kernel: KernelInfo, choices: ExportChoices, runtime: Runtime): Promise<Files> {
  return kernel.backend === 'wasm'
    ? wasmFiles(kernel as FusedWasmKernel, choices, runtime)
    : wgslFiles(kernel as FusedWgslKernel, choices, runtime);
}
