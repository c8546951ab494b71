// Gets a wasm module from each kind of source.

import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { KernelError } from '../errors.js';
import type { BuildOptions } from '../kernel/info.js';
import type { WasmBuild } from '../manifest/direct/kernel.js';
import { extensionOf } from '../manifest/read.js';
import { decodeText } from '../text/decode-text.js';
import { type MappedText, placeOf } from '../text/mapped-text.js';
import { readWasm } from '../wasm/binary/module.js';
import { compileAssemblyScript } from './assemblyscript.js';
import { readLimited } from './read-file.js';
import { assembleWat } from './wat.js';

const MAX_MODULE_BYTES = 64 << 20;

/** `files` has the paths of all files that were read. */
export type BuiltSource = WasmBuild & { files: string[] };

/** A source map is taken only from beside the module, whatever address the module gives for it. */
export function readWasmFile(file: string): BuiltSource {
  const module = readLimited(file, MAX_MODULE_BYTES);
  const { sourceMapUrl } = readWasm(module, file);
  const candidates = [...(sourceMapUrl ? [join(dirname(file), basename(sourceMapUrl))] : []), `${file}.map`];
  const map = candidates.find((path) => path.endsWith('.map') && existsSync(path));
  if (!map) return { file, module, files: [file] };
  return { file, module, sourceMap: decodeText(readLimited(map, MAX_MODULE_BYTES)), files: [file, map] };
}

/** Compiles AssemblyScript or WebAssembly text whose placeholders have been filled. */
export async function compileWasmText(source: MappedText, { optimize }: BuildOptions = {}): Promise<BuiltSource> {
  const file = source.files[0].name;
  if (extensionOf(file) === '.wat') return { ...(await assembleWat(source)), files: [file] };
  try {
    const target = optimize ? 'optimized' : 'as-written';
    return { file, ...(await compileAssemblyScript(file, { target, sources: { [basename(file)]: source.text } })) };
  } catch (error) {
    if (!(error instanceof KernelError) || source.spans.length === 1) throw error;
    const places = error.places.map((place) =>
      place.line && basename(place.file) === basename(file) ? placeOf(source, place.line, place.column) : place,
    );
    throw new KernelError(error.kind, error.message, places);
  }
}
