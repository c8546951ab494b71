// A manifest's text as JSON with comments, and errors that point into it.

import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { UsageError } from '../errors.js';
import { describePlace, placeAt } from '../text/code-frame.js';

export type Path = readonly (string | number)[];

const MAX_DEPTH = 32;

export interface ManifestDocument {
  readonly file: string;
  readonly value: unknown;
  /** Points at the value at `path`, at its key, or failing those at the nearest thing around it. */
  error(path: Path, message: string, at?: 'key' | 'value'): UsageError;
}

const SYNTAX_FIXES: Readonly<Record<string, string>> = {
  InvalidSymbol: 'this is not JSON. Put keys, names and expressions in straight double quotes.',
  InvalidNumberFormat: 'this number is malformed. Write it as 12 or 0.5.',
  PropertyNameExpected: 'a key in double quotes should come here.',
  ValueExpected: 'a value should come here.',
  ColonExpected: 'a colon is missing before this.',
  CommaExpected: 'a comma is missing before this.',
  CloseBraceExpected: 'a } is missing. Is the file cut short?',
  CloseBracketExpected: 'a ] is missing. Is the file cut short?',
  EndOfFileExpected: 'the manifest has ended before this. A file holds one object.',
  UnexpectedEndOfComment: 'this comment is never closed. Add */.',
  UnexpectedEndOfString: 'this string is never closed. Add the quote, or see whether the file is cut short.',
  InvalidEscapeCharacter: 'this string has a bad escape. Write / in paths, or \\\\ for a backslash.',
};

function describePath(path: Path): string {
  const text = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  return text && `${text.slice(1)}: `;
}

/** For a manifest that a program gives as an object. */
export function documentOf(file: string, value: unknown): ManifestDocument {
  return { file, value, error: (path, message) => new UsageError(`${file}: ${describePath(path)}${message}`) };
}

export function parseDocument(file: string, source: string): ManifestDocument {
  const text = source.replace(/^\uFEFF/, '');
  const errorAt = (offset: number, message: string) => {
    const place = placeAt(file, text, offset);
    const error = new UsageError([`${describePlace(place)}: ${message}`, place.frame].filter(Boolean).join('\n'));
    return Object.assign(error, { places: [place] });
  };
  const tooDeep = (offset: number) => errorAt(offset, `it nests past the limit of ${MAX_DEPTH} levels.`);

  function valueAt(node: Node, depth: number): unknown {
    if (depth > MAX_DEPTH) throw tooDeep(node.offset);
    if (node.type === 'array') return node.children?.map((child) => valueAt(child, depth + 1));
    if (node.type !== 'object') return node.value;
    const entries = new Map<string, unknown>();
    for (const [key, value] of (node.children ?? []).map((property) => property.children ?? [])) {
      if (entries.has(key.value)) throw errorAt(key.offset, `the key "${key.value}" is given twice. Remove one.`);
      if (key.value === '__proto__') throw errorAt(key.offset, '"__proto__" cannot be a key. Pick another name.');
      entries.set(key.value, valueAt(value, depth + 1));
    }
    return Object.fromEntries(entries);
  }

  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true });
  } catch (error) {
    throw error instanceof RangeError ? tooDeep(0) : error;
  }
  if (text.trim() === '')
    throw new UsageError(`${file} is empty. A manifest needs at least "source" and how to call it.`);
  if (!root || errors.length > 0) {
    const fix = SYNTAX_FIXES[printParseErrorCode(errors[0].error)] ?? 'JSON does not allow this character here.';
    throw errorAt(errors[0].offset, fix);
  }
  return {
    file,
    value: valueAt(root, 0),
    error(path, message, at = 'value') {
      let node: Node | undefined;
      for (let length = path.length; !node; length--) node = findNodeAtLocation(root, path.slice(0, length));
      const target = at === 'key' && node.parent?.type === 'property' ? node.parent : node;
      return errorAt(target.offset, describePath(path) + message);
    },
  };
}

/** Runs `work`, and gives any UsageError from it the place of `path`. */
export function located<T>(document: ManifestDocument, path: Path, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof UsageError ? document.error(path, error.message) : error;
  }
}
