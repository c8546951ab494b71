// What a report tells of a user's kernel beside its verdict: how it is built, and the text of code that never ran.

import type { KernelInfo } from '../../src/kernel/info.js';
import { passesOf } from '../../src/manifest/direct/passes.js';
import type { Storage } from '../../src/manifest/fields/storage.js';
import type { Kernel } from '../../src/manifest/kernel.js';
import { placeIn } from '../../src/text/code-frame.js';
import { groupBy } from '../group-by.js';
import type { BranchLists } from '../model/coverage.js';
import type { GeneratedShader, KernelParts, SourceListing } from '../model/parts.js';
import type { KernelReport } from '../model/report.js';
import { orElse } from '../or-else.js';

const MOST_LISTED_CHARACTERS = 200_000;
const MOST_SHADERS = 24;

export function addParts(report: KernelReport, parts: KernelParts): void {
  if (Object.keys(parts).length > 0) report.parts = { ...report.parts, ...parts };
}

/** Each setting of the adapter has a survey of its own, and most see the same shaders. */
export const shownShaders = (shaders: readonly GeneratedShader[]): GeneratedShader[] =>
  groupBy(shaders, ({ source }) => source)
    .map(([first]) => first)
    .filter(({ source }) => source.length <= MOST_LISTED_CHARACTERS)
    .slice(0, MOST_SHADERS);

function storageParts({ fields, decode }: Storage): KernelParts {
  const listed = Object.entries(fields).map(([name, { type, over, buffer, is }]) => ({
    name,
    type,
    over: over.map(([index, extent]) => `${index} < ${extent}`),
    buffer,
    is,
  }));
  return { fields: listed, decode };
}

export function partsOf(info: KernelInfo): KernelParts {
  const kernel = info as Kernel;
  if (kernel.abi === 'fused') return {};
  const passes = (kernel.abi === 'direct' && kernel.passes ? passesOf(kernel) : []).map((pass) => ({
    entry: pass.entry,
    source: pass.backend === 'wasm' ? pass.file : pass.template.files[0].name,
  }));
  return { ...(kernel.storage && storageParts(kernel.storage)), ...(passes.length > 0 && { passes }) };
}

const textsInMap = (sourceMap = '{}'): string[] =>
  orElse(() => JSON.parse(sourceMap).sourcesContent.filter((text: unknown) => typeof text === 'string'), []);

function textsOf(kernel: Kernel): string[] {
  if (kernel.abi === 'host') return [];
  if (kernel.abi === 'fused')
    return kernel.backend === 'wgsl' ? [kernel.written?.text ?? ''] : textsInMap(kernel.sourceMap);
  return passesOf(kernel).flatMap((pass) => [
    ...(pass.template?.files.map(({ text }) => text) ?? []),
    ...(pass.backend === 'wasm' ? textsInMap(pass.sourceMap) : []),
  ]);
}

/** A source map names files in its own way, so the text of a place is known by giving the same code frame. */
export function listingsOf(kernel: KernelInfo, { unreached }: BranchLists): SourceListing[] {
  const places = unreached.flatMap(({ place }) => (place?.frame ? [{ line: 1, ...place }] : []));
  const texts = places.length > 0 ? textsOf(kernel as Kernel) : [];
  return groupBy(places, ({ file }) => file).flatMap((inFile) => {
    const [{ file, line, column, frame }] = inFile;
    const text = texts.find(
      (one) => one.length <= MOST_LISTED_CHARACTERS && placeIn(file, one, line, column).frame === frame,
    );
    const lines = [...new Set(inFile.map((place) => place.line))].sort((left, right) => left - right);
    return text ? [{ file, text, unreached: lines }] : [];
  });
}
