// Drafts `extract`, `preprocess` and `defines`: whatever turns a user's file into WGSL that can be read.

import { UsageError } from '../../src/errors.js';
import { namesIn, Scope } from '../../src/manifest/expression.js';
import { extensionOf } from '../../src/manifest/read.js';
import { extractString, stringConstantsIn } from '../../src/text/extract.js';
import type { ReadFile } from '../../src/text/includes.js';
import type { MappedText } from '../../src/text/mapped-text.js';
import { fillPlaceholders, placeholdersIn } from '../../src/text/placeholders.js';
import { gatherIncludes, preprocess } from '../../src/text/preprocess.js';
import type { Draft } from './draft.js';
import { meaningOf, withoutComments } from './vocabulary.js';

/** Primes that stand in for baked sizes, so that they can be recognised in the filled text. */
export const STAND_INS: Readonly<Record<string, number>> = { m: 1009, n: 1013, k: 1019, batch: 1021 };

const USUAL_BLOCK = 8;

export const shaderConstantsIn = (source: MappedText): string[] =>
  stringConstantsIn(source)
    .filter(({ text }) => /@compute|@workgroup_size/.test(text))
    .map(({ name }) => name);

/** A value for a name that the source leaves open. */
export function guessValue(draft: Draft, key: 'defines' | 'constants', name: string): string | number {
  const meaning = meaningOf(name);
  if (meaning && meaning in STAND_INS && !/^[mn]r$/i.test(name)) return meaning;
  const isType =
    key === 'defines' && /type|elem|scalar|float|precision|^t$/i.test(name) && !/size|per|count/i.test(name);
  const value = isType ? 'f32' : USUAL_BLOCK;
  draft.guess(key, `${name} is left open by the source; give it the value that your host code does`);
  return value;
}

/** Names in capitals that the text uses and nowhere declares. */
function undeclaredMacros(text: string): string[] {
  const code = withoutComments(text).replace(/\{\{[^{}]*\}\}/g, '');
  const declared = code.matchAll(/\b(?:const|let|var(?:<[^>]*>)?|override|fn|struct|alias)\s+(\w+)|(\w+)\s*:/g);
  const taken = new Set(Array.from(declared, (match) => match[1] ?? match[2]));
  return [...new Set(code.match(/(?<![\w.])[A-Z][A-Z\d_]*\b/g))].filter((name) => !taken.has(name));
}

/** Gives each placeholder's names a define, and fills them with the stand-ins. */
export function withPlaceholdersFilled(draft: Draft, source: MappedText): MappedText {
  draft.manifest.defines ??= {};
  const { defines } = draft.manifest;
  for (const name of placeholdersIn(source).flatMap(namesIn)) {
    if (!Object.hasOwn(STAND_INS, name) && !Object.hasOwn(defines, name))
      defines[name] = guessValue(draft, 'defines', name);
  }
  const isType = (name: string) => defines[name] === 'f32';
  const scope = new Scope(STAND_INS, defines);
  return fillPlaceholders(source, (expression) => (isType(expression) ? 'f32' : scope.evaluate(expression)));
}

export function shaderOf(draft: Draft, file: MappedText, read: ReadFile): MappedText {
  let source = file;
  const { name } = file.files[0];
  if (extensionOf(name) !== '.wgsl') {
    const constants = shaderConstantsIn(file);
    const lack = `${name} has no string constant that holds a @compute shader.`;
    if (constants.length === 0) throw new UsageError(`${lack} For native code, build a .wasm.`);
    source = extractString(file, draft.choose('extract', constants));
  }
  if (/^[ \t]*#[ \t]*(?:include|define|if)/m.test(source.text)) {
    const includes = gatherIncludes(source, read);
    const defines: Record<string, string | number> = {};
    Object.assign(draft.manifest, { preprocess: 'c', defines });
    for (const macro of undeclaredMacros(preprocess(source, { includes }).text)) {
      const value = guessValue(draft, 'defines', macro);
      // A macro is literal text, so one that follows the shape expands to a placeholder.
      defines[macro] = Object.hasOwn(STAND_INS, value) ? `{{ ${value} }}` : value;
    }
    const switches = new Set(
      Array.from(source.text.matchAll(/#[ \t]*(?:ifdef|(?:el)?if[ \t!]+defined)[ \t(]+(\w+)/g), (match) => match[1]),
    );
    if (switches.size > 0)
      draft.guess('preprocess', `these switches are off; turn one on in "defines": ${[...switches].join(', ')}`);
    source = preprocess(source, { includes, defines });
  }
  return withPlaceholdersFilled(draft, source);
}
