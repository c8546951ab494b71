// Finds the files that a source may include, once, so that preprocessing needs no file system.

import { UsageError } from '../errors.js';
import { MAX_TEXT_LENGTH, type MappedText } from './mapped-text.js';

const MAX_FILES = 256;

/** By path. A file that cannot be had is an error only if an `#include` of it is reached. */
export type Includes = Record<string, { text: string } | { refused: string }>;

/** Returns a file's text, or throws a UsageError that says why not. */
export type ReadFile = (path: string) => string;

/** The path of `name`, as included from the file `from`. */
export function includedPath(from: string, name: string): string {
  const base = /^(?:[a-z]:)?[\\/]/i.test(name) ? [] : from.split(/[\\/]/).slice(0, -1);
  const parts: string[] = [];
  for (const part of [...base, ...name.split(/[\\/]/)]) {
    const last = parts.at(-1);
    if (part === '..' && last && last !== '..') parts.pop();
    else if (part !== '.' && (part !== '' || parts.length === 0)) parts.push(part);
  }
  return parts.join('/');
}

/** A `#define` of a quoted name counts too, since `#include MACRO` may use it. */
const INCLUDE = /#[ \t]*(?:include|define[ \t]+\w+[ \t])[ \t]*(?:"([^"\r\n]+)"|<([^>\r\n]+)>)/g;

/** Follows every `#include`, whatever condition it is under, since conditions may depend on the shape. */
export function gatherIncludes(source: MappedText, read: ReadFile): Includes {
  const includes = new Map<string, Includes[string]>();
  const pending = [{ path: source.files[0].name, text: source.text }];
  let length = 0;
  for (const file of pending) {
    for (const match of file.text.matchAll(INCLUDE)) {
      const path = includedPath(file.path, match[1] ?? match[2]);
      if (includes.has(path)) continue;
      try {
        const text = read(path);
        includes.set(path, { text });
        pending.push({ path, text });
        length += text.length;
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        includes.set(path, { refused: error.message });
      }
      if (includes.size > MAX_FILES || length > MAX_TEXT_LENGTH) {
        const limits = `${MAX_FILES} files or ${MAX_TEXT_LENGTH} characters`;
        throw new UsageError(`${source.files[0].name} includes more than the limit of ${limits}.`);
      }
    }
  }
  return Object.fromEntries(includes);
}

/** The paths of the files that were read. */
export const includedFiles = (includes: Includes): string[] =>
  Object.keys(includes).filter((path) => 'text' in includes[path]);
