// A manifest's defines as settings: the sizes that follow them, and other values put in their place.

import { UsageError } from '../errors.js';
import type { Defines } from '../kernel/info.js';
import { suggest } from '../suggest.js';
import { located, type ManifestDocument, type Path } from './document.js';
import { namesIn, Scope, type Value } from './expression.js';
import { MAX_TILE, type Sized, type WrittenSizes } from './schema.js';

/** As a source may spell a number, which a macro can stand for. */
const LITERAL = /^-?(0x[\da-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)[uifh]?$/i;

export const assignmentsOf = (defines: Defines = {}): string[] =>
  Object.entries(defines).map(([name, value]) => `${name}=${value}`);

/** The manifest as if it had been edited to hold these values. Its errors say which those are. */
export function overridden(document: ManifestDocument, defines: Defines = {}): ManifestDocument {
  const given = assignmentsOf(defines).join(', ');
  if (!given) return document;
  const written = document.value as { defines?: Defines };
  return {
    file: document.file,
    value: { ...written, defines: { ...written.defines, ...defines } },
    error: (path, message, at) => document.error(path, `with ${given}, ${message}`, at),
  };
}

/** Throws a UsageError unless the value is a number, or an expression over these names. */
export function checkNumeric(value: Value, known: readonly string[]): void {
  if (LITERAL.test(String(value))) return;
  const unknown = namesIn(value).find((name) => !known.includes(name));
  if (unknown) throw new UsageError(`it takes a number, and "${unknown}" is neither a number nor a define.`);
}

/** Works out `tile` and `workgroup`. They are fixed for a kernel, so they may use its defines and nothing else. */
export function withSizes<Written extends WrittenSizes & { defines?: Defines }>(
  document: ManifestDocument,
  manifest: Written,
): Sized<Written> {
  const { tile, workgroup, defines = {} } = manifest;
  const scope = new Scope({}, defines);
  const sizeOf = (value: Value, ...path: Path) =>
    located(document, path, () => {
      const size = scope.evaluate(value);
      if (Number.isInteger(size) && size >= 1 && size <= MAX_TILE) return size;
      throw new UsageError(`"${value}" is ${size}, and must be a whole number from 1 to ${MAX_TILE}.`);
    });
  const sides = Object.entries(tile ?? {}).map(([key, value]) => [key, sizeOf(value, 'tile', key)]);
  return {
    ...manifest,
    tile: tile && Object.fromEntries(sides),
    workgroup: workgroup?.map((value, axis) => sizeOf(value, 'workgroup', axis)),
  };
}

export function checkTuned(
  document: ManifestDocument,
  { tune = {}, defines = {} }: { tune?: object; defines?: Defines },
) {
  const unknown = Object.keys(tune).find((name) => !Object.hasOwn(defines, name));
  if (unknown === undefined) return;
  const names = Object.keys(defines);
  const hint = names.length > 0 ? ` ${suggest(unknown, names)}` : '';
  throw document.error(
    ['tune', unknown],
    `this is not under "defines", which must give its present value.${hint}`,
    'key',
  );
}
