// Cuts JavaScript, TypeScript or Rust into tokens, just well enough to tell strings from comments and code.

import { blockCommentEnd } from './c-tokens.js';
import { type MappedText, usageErrorAt } from './mapped-text.js';

const MAX_TEMPLATE_DEPTH = 32;

/** A `${…}` of a template. */
type Hole = { start: number; end: number; tokens: HostToken[] };

export interface HostToken {
  kind: 'name' | 'number' | 'string' | 'other';
  text: string;
  offset: number;
  /** What lies between a string's quotes. */
  content?: { start: number; end: number; raw: boolean; holes: Hole[] };
}

export const isRust = (source: MappedText): boolean => /\.rs$/i.test(source.files[0].name);

const SPACE = /\s+|\/\/.*/y;
const NAME = /[\p{L}_$][\p{L}\p{N}_$]*/uy;
const NUMBER = /\d\w*(?:\.\d\w*)?/y;
const SYMBOL = /=>|[=!<>]==?|::|[\s\S]/y;
const RUST_CHARACTER = /'(?:\\.[^'\n]*|[^'\\])'/uy;
const RUST_RAW_QUOTE = /[bc]?r#*"/y;
const REGULAR_EXPRESSION = /\/(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\[\n]){1,200}\//y;

class Scanner {
  readonly #text: string;
  readonly #rust: boolean;
  #at = 0;

  constructor(readonly source: MappedText) {
    this.#text = source.text;
    this.#rust = isRust(source);
  }

  /** Up to the end of the file or, inside a template, past the brace that closes the hole. */
  tokens(depth: number): HostToken[] {
    if (depth > MAX_TEMPLATE_DEPTH) {
      throw usageErrorAt(this.source, this.#at, `templates nest deeper than the limit of ${MAX_TEMPLATE_DEPTH}.`);
    }
    const tokens: HostToken[] = [];
    for (let braces = 0; this.#at < this.#text.length; ) {
      if (this.#take(SPACE)) continue;
      const offset = this.#at;
      if (this.#text.startsWith('/*', offset)) {
        this.#at = blockCommentEnd(this.#text, offset, this.#rust);
        continue;
      }
      const content = this.#string(depth);
      const kind = content ? 'string' : this.#plain(tokens.at(-1));
      const text = this.#text.slice(offset, this.#at);
      if (text === '{') braces++;
      if (text === '}' && braces-- === 0 && depth > 0) break;
      tokens.push({ kind, text, offset, content });
    }
    return tokens;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.#text)?.[0];
    this.#at += text?.length ?? 0;
    return text;
  }

  #plain(previous?: HostToken): HostToken['kind'] {
    if (this.#take(NAME)) return 'name';
    if (this.#take(NUMBER)) return 'number';
    const valueIsDue = !previous || /^(?:[(,=:[!&|?{;]|=>|return)$/.test(previous.text);
    const literal = this.#rust ? this.#take(RUST_CHARACTER) : valueIsDue && this.#take(REGULAR_EXPRESSION);
    if (!literal) this.#take(SYMBOL);
    return 'other';
  }

  #string(depth: number): HostToken['content'] {
    const offset = this.#at;
    const rawQuote = this.#rust ? this.#take(RUST_RAW_QUOTE) : undefined;
    const quote = rawQuote ?? this.#take(this.#rust ? /"/y : /["'`]/y);
    if (!quote) return undefined;
    const close = rawQuote ? `"${rawQuote.replace(/[^#]/g, '')}` : quote;
    const start = this.#at;
    const holes: Hole[] = [];
    while (!this.#text.startsWith(close, this.#at)) {
      const character = this.#text[this.#at];
      if (!this.#rust && quote !== '`' && (character === '\n' || character === undefined)) {
        // An apostrophe in markup, and no string after all.
        this.#at = offset;
        return undefined;
      }
      if (character === undefined)
        throw usageErrorAt(this.source, offset, 'this string never ends. Is the file cut short?');
      if (quote === '`' && this.#text.startsWith('${', this.#at)) {
        const holeStart = this.#at;
        this.#at += 2;
        const tokens = this.tokens(depth + 1);
        holes.push({ start: holeStart, end: this.#at, tokens });
      } else if (rawQuote || !this.#take(/\\(?:\r\n|[\s\S])/y)) this.#at++;
    }
    const end = this.#at;
    this.#at += close.length;
    return { start, end, raw: rawQuote !== undefined, holes };
  }
}

export const hostTokens = (source: MappedText): HostToken[] => new Scanner(source).tokens(0);
