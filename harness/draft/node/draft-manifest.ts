// `tilecheck new --from`: reads a source of any kind, and drafts its manifest.

import { existsSync } from 'node:fs';
import { UsageError } from '../../../src/errors.js';
import { locatingIn } from '../../../src/manifest/direct/wgsl-call.js';
import { extensionOf } from '../../../src/manifest/read.js';
import { sourcesNamedBy } from '../../../src/node/built-from.js';
import { confinedReader } from '../../../src/node/confined-reader.js';
import { pathFrom } from '../../../src/node/paths.js';
import { readLimited } from '../../../src/node/read-file.js';
import { compileWasmText, readWasmFile } from '../../../src/node/wasm-source.js';
import { decodeText } from '../../../src/text/decode-text.js';
import { MAX_TEXT_LENGTH, plainText } from '../../../src/text/mapped-text.js';
import { readWasm } from '../../../src/wasm/binary/module.js';
import type { Draft } from '../draft.js';
import { draftWasm } from '../wasm.js';
import { draftWgsl } from '../wgsl.js';
import { shaderConstantsIn, shaderOf, withPlaceholdersFilled } from '../wgsl-text.js';

const NATIVE_SOURCES = ['.c', '.cc', '.cpp', '.rs'];
const SHADER_HOSTS = /^\.(?:wgsl|[cm]?[jt]sx?|rs)$/;

const readText = (file: string): string => decodeText(readLimited(file, MAX_TEXT_LENGTH));

/** A compiled module rarely names its parameters, but a source of the same name beside it does. */
function textBeside(file: string): string {
  const sibling = [...NATIVE_SOURCES, '.ts'].map((extension) => file.replace(/\.wasm$/i, extension)).find(existsSync);
  return sibling ? readText(sibling) : '';
}

/** Includes are read from within `folder`, where the manifest will be. */
export async function draftFrom(draft: Draft, file: string, folder: string): Promise<void> {
  const extension = extensionOf(file);
  if (extension === '.wasm') {
    const build = readWasmFile(file);
    draft.manifest.builtFrom = sourcesNamedBy(build).map((source) => pathFrom(folder, source));
    draft.guess('builtFrom', "the files that the module's debug information names");
    return draftWasm(draft, readWasm(build.module, file), textBeside(file));
  }
  const source = plainText(file, readText(file));
  if (extension === '.wat' || (extension === '.ts' && shaderConstantsIn(source).length === 0)) {
    const { module } = await compileWasmText(withPlaceholdersFilled(draft, source));
    return draftWasm(draft, readWasm(module, file), extension === '.ts' ? source.text : '');
  }
  if (!SHADER_HOSTS.test(extension)) {
    const fix = NATIVE_SOURCES.includes(extension)
      ? 'Compile it for wasm32, as docs/c-and-rust.md shows, and give the .wasm.'
      : 'Give a .ts (AssemblyScript), .wasm, .wat or .wgsl file, or a JavaScript or Rust file that holds a shader.';
    throw new UsageError(`No manifest can be drafted from ${file}. ${fix}`);
  }
  const shader = shaderOf(draft, source, confinedReader(folder));
  return locatingIn(shader, () => draftWgsl(draft, shader.text));
}
