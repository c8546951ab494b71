// The C preprocessor: follows directives, and keeps each part of the result tied to its place in the user's files.

import { integerOf, isTrue } from './c-condition.js';
import { Macros, parseMacro, tokensOf } from './c-macros.js';
import { failAt, isBlank, refuseAt, spelling, type Token, tokenize, trimmed } from './c-tokens.js';
import { type Includes, includedPath } from './includes.js';
import { MAX_TEXT_LENGTH, type MappedText, plainText, TextBuilder } from './mapped-text.js';

export { gatherIncludes, type Includes, includedFiles } from './includes.js';

const MAX_INCLUDE_DEPTH = 32;

export interface PreprocessOptions {
  /** Macros that are defined before the first line, as literal text. */
  defines?: Readonly<Record<string, string | number>>;
  includes?: Includes;
}

/** One open `#if`. */
interface Conditional {
  directive: Token;
  active: boolean;
  /** No later branch may be taken. */
  settled: boolean;
  hasElse: boolean;
}

const IGNORED = ['line', 'warning'];
/** Pairs of characters that would read as one token if a macro put them side by side. */
const MERGING = /^(?:\w\w|--|\+\+|&&|\|\||\/[/*]|<<|[-+*/%&|^<>=!]=)$/;

function linesOf(tokens: Token[]): Token[][] {
  const lines: Token[][] = [[]];
  for (const token of tokens) {
    lines[lines.length - 1].push(token);
    if (token.kind === 'newline') lines.push([]);
  }
  return lines;
}

function nameAfter(directive: Token, rest: Token[]): Token {
  if (rest[0]?.kind !== 'name') throw failAt(directive, `#${directive.text} needs a macro's name`);
  return rest[0];
}

class Preprocessor {
  readonly output: TextBuilder;
  readonly #macros = new Macros();
  readonly #given: Map<string, string>;
  readonly #includes: Includes;
  readonly #once = new Set<string>();
  #charactersLeft = MAX_TEXT_LENGTH;
  #last?: Token;

  constructor(root: MappedText, { defines = {}, includes = {} }: PreprocessOptions) {
    this.output = new TextBuilder(root);
    this.#includes = includes;
    this.#given = new Map(Object.entries(defines).map(([name, value]) => [name, String(value)]));
    for (const [name, value] of this.#given) this.#macros.table.set(name, { body: tokensOf(value) });
  }

  run(source: MappedText, depth: number): void {
    const open: Conditional[] = [];
    // Lines between directives expand together, since a macro's arguments may span several.
    let text: Token[][] = [];
    for (const line of linesOf(tokenize(source))) {
      const active = open.at(-1)?.active ?? true;
      const solid = trimmed(line);
      if (solid[0]?.text !== '#') {
        if (active) text.push(line);
        continue;
      }
      this.#emit(text.flat());
      text = [];
      const [directive, ...after] = trimmed(solid.slice(1));
      if (!directive || this.#branch(directive, trimmed(after), open) || !active) continue;
      this.#obey(directive, trimmed(after), depth);
    }
    this.#emit(text.flat());
    if (open.length > 0) throw failAt(open[0].directive, `#${open[0].directive.text} has no #endif`);
  }

  #emit(tokens: Token[]): void {
    for (const token of this.#macros.expand(tokens)) {
      const { source, offset, text, madeBy } = token;
      const last = this.#last;
      if (text[0] === '\\' && token.kind === 'space') continue;
      const parted = last && (madeBy || last.madeBy) && !isBlank(last);
      if (parted && MERGING.test(last.text.slice(-1) + text[0])) this.output.insert(' ', source, offset);
      if (source.text.startsWith(text, offset)) this.output.copy(source, offset, offset + text.length);
      else this.output.insert(text, source, offset);
      this.#last = token;
    }
  }

  /** Returns whether the directive was a conditional one. */
  #branch(directive: Token, rest: Token[], open: Conditional[]): boolean {
    const word = directive.text;
    if (!/^(?:(?:el)?if(?:n?def)?|else|endif)$/.test(word)) return false;
    if (word.startsWith('if'))
      open.push({ directive, active: false, settled: open.at(-1)?.active === false, hasElse: false });
    const current = open.at(-1);
    if (!current) throw failAt(directive, `#${word} has no #if`);
    if (word === 'endif') open.pop();
    else if (current.hasElse) throw failAt(directive, `#${word} follows #else`);
    else {
      current.hasElse = word === 'else';
      current.active = !current.settled && (current.hasElse || this.#holds(directive, rest));
      current.settled ||= current.active;
    }
    return true;
  }

  #holds(directive: Token, rest: Token[]): boolean {
    const { table } = this.#macros;
    if (directive.text.endsWith('def'))
      return table.has(nameAfter(directive, rest).text) !== directive.text.endsWith('ndef');
    const solid = rest.filter((token) => !isBlank(token));
    const answered: Token[] = [];
    for (let index = 0; index < solid.length; index++) {
      const token = solid[index];
      if (token.text.startsWith('{{')) {
        const inside = tokensOf(`(${token.text.slice(2, -2)})`);
        answered.push(...inside.map(({ kind, text }) => ({ ...token, kind, text })));
      } else if (token.text === 'defined') {
        const bracketed = solid[index + 1]?.text === '(' && solid[index + 3]?.text === ')';
        const name = solid[index + (bracketed ? 2 : 1)];
        if (name?.kind !== 'name') throw failAt(token, "defined needs a macro's name");
        answered.push({ ...token, kind: 'other', text: table.has(name.text) ? '1' : '0' });
        index += bracketed ? 3 : 1;
      } else answered.push(token);
    }
    const expanded = this.#macros.expand(answered).filter((token) => !isBlank(token));
    return isTrue(expanded, directive);
  }

  #obey(directive: Token, rest: Token[], depth: number): void {
    const word = directive.text;
    if (word === 'define') this.#define(nameAfter(directive, rest), rest.slice(1));
    else if (word === 'include') this.#include(directive, rest, depth);
    else if (word === 'error') throw failAt(directive, `#error ${spelling(rest)}`);
    else if (word === 'undef') {
      const name = nameAfter(directive, rest).text;
      this.#macros.table.delete(name);
      this.#given.delete(name);
    } else if (word === 'pragma') {
      if (spelling(rest) === 'once') this.#once.add(directive.source.files[0].name);
    } else if (!IGNORED.includes(word)) throw failAt(directive, `#${word} is not a directive of the C preprocessor`);
  }

  #define(name: Token, rest: Token[]): void {
    const macro = parseMacro(name, rest);
    const given = this.#given.get(name.text);
    const own = spelling(macro.body);
    // Preprocessors differ on which value wins, and the manifest's other expressions would go on using its own.
    if (given !== undefined && (integerOf(given) ?? given) !== (integerOf(own) ?? own)) {
      const clash = `${name.text} is ${own || 'empty'} here, but ${given} in the manifest's "defines"`;
      throw refuseAt(name, `${clash}. Make them agree, or take it out of the manifest.`);
    }
    this.#macros.table.set(name.text, macro);
  }

  #include(directive: Token, rest: Token[], depth: number): void {
    const target = spelling(rest[0]?.kind === 'name' ? this.#macros.expand(rest) : rest);
    const name = /^(?:"([^"]+)"|<([^>]+)>) ?;?$/.exec(target);
    if (!name) throw failAt(directive, '#include needs a file name in quotes');
    const path = includedPath(directive.source.files[0].name, name[1] ?? name[2]);
    if (this.#once.has(path)) return;
    if (depth >= MAX_INCLUDE_DEPTH) {
      const fix = 'If a file includes itself, give it an include guard or #pragma once.';
      throw refuseAt(directive, `includes nest deeper than the limit of ${MAX_INCLUDE_DEPTH}. ${fix}`);
    }
    const file = Object.hasOwn(this.#includes, path) ? this.#includes[path] : undefined;
    if (!file) throw refuseAt(directive, `${path} was not read. Name it in an #include or a #define of the source.`);
    if ('refused' in file) throw refuseAt(directive, file.refused);
    this.#charactersLeft -= file.text.length + 1;
    if (this.#charactersLeft < 0) {
      throw refuseAt(directive, `the included text passes the limit of ${MAX_TEXT_LENGTH} characters.`);
    }
    this.run(plainText(path, file.text), depth + 1);
    this.output.insert('\n', directive.source, directive.offset);
    this.#last = undefined;
  }
}

export function preprocess(source: MappedText, options: PreprocessOptions = {}): MappedText {
  const preprocessor = new Preprocessor(source, options);
  preprocessor.run(source, 0);
  return preprocessor.output.finish();
}
