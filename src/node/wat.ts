// Assembles WebAssembly text with binaryen, which is loaded only then.

import { basename, dirname } from 'node:path';
import { KernelError } from '../errors.js';
import type { WasmBuild } from '../manifest/direct/kernel.js';
import { describePlace, lineStarts } from '../text/code-frame.js';
import { lastAtOrBefore, type MappedText, originAt, placeOf } from '../text/mapped-text.js';
import { pathFrom } from './paths.js';

/** A source map costs a second assembly, so a longer text gets none. */
const LONGEST_MAPPED = 1 << 17;

const MEMORY_FEATURES = ['Atomics', 'BulkMemory', 'BulkMemoryOpt', 'Memory64', 'MultiMemory'] as const;
const NUMBER_FEATURES = ['ExtendedConst', 'NontrappingFPToInt', 'RelaxedSIMD', 'SIMD128', 'SignExt'] as const;
const OTHER_FEATURES = ['ExceptionHandling', 'Multivalue', 'MutableGlobals', 'ReferenceTypes', 'TailCall'] as const;
/** Not `All`: with that, binaryen picks encodings that engines do not have yet. */
const FEATURES = [...MEMORY_FEATURES, ...NUMBER_FEATURES, ...OTHER_FEATURES];

/** Binaryen makes a source map from `;;@ file:line:column` comments. A file goes by its index, and columns count from 0. */
function withLocations(source: MappedText): string {
  const starts = source.files.map(({ text }) => lineStarts(text));
  return source.text.replace(/\S[^\r\n]*/g, (text, at: number) => {
    const [file, offset] = originAt(source, at);
    const line = lastAtOrBefore(starts[file], offset, Number);
    return `;;@ ${file}:${line + 1}:${offset - starts[file][line]}\n${text}`;
  });
}

function withFileNames(sourceMap: string, { files }: MappedText): string {
  const map = JSON.parse(sourceMap) as { sources: string[] };
  const used = map.sources.map((index) => files[Number(index)] ?? files[0]);
  const sources = used.map(({ name }) => pathFrom(dirname(files[0].name), name));
  return JSON.stringify({ ...map, sources, sourcesContent: used.map(({ text }) => text) });
}

export async function assembleWat(source: MappedText): Promise<WasmBuild> {
  const { default: binaryen } = await import('binaryen');
  const file = source.files[0].name;
  const features = FEATURES.reduce((all, name) => all | binaryen.Features[name], 0);
  const assemble = (text: string) => {
    const module = binaryen.parseText(text);
    try {
      module.setFeatures(features);
      return module.emitBinary(`${basename(file)}.map`);
    } finally {
      module.dispose();
    }
  };
  binaryen.setDebugInfo(true);
  try {
    // Only the text as it was written has the right line numbers for an error.
    const plain = assemble(source.text);
    if (source.text.length > LONGEST_MAPPED) return { file, module: plain.binary };
    const { binary, sourceMap } = assemble(withLocations(source));
    return { file, module: binary, sourceMap: sourceMap ? withFileNames(sourceMap, source) : undefined };
  } catch (error) {
    const told = String((error as { message?: unknown }).message ?? 'binaryen cannot assemble it');
    const [, line, column, cause] = /^(\d+):(\d+): (?:error: )?(.*)/s.exec(told) ?? [];
    const place = line ? placeOf(source, Number(line), Number(column) + 1) : { file };
    throw new KernelError('compile', `${describePlace(place)}: ${cause ?? told}`, [place]);
  }
}
