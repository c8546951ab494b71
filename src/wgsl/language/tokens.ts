// Cuts WGSL into tokens, telling the brackets of template lists from comparisons, and reads them in order.

import { type Span, WgslError } from './syntax.js';

export interface Token extends Span {
  kind: 'word' | 'number' | 'symbol' | 'end';
  /** The brackets of a template list are `<[` and `]>`. */
  text: string;
}

const MAX_SOURCE_LENGTH = 4 * 2 ** 20;
const MAX_DEPTH = 600;

const BLANK = /[\t-\r \u0085\u200e\u200f\u2028\u2029]+|\/\/[^\n-\r\u0085\u2028\u2029]*/y;
const WORD = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const NUMBER =
  /0[xX](?:[\da-fA-F]+\.?[\da-fA-F]*|\.[\da-fA-F]+)(?:[pP][+-]?\d+[fh]?|[iu])?|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[iufh]?/y;
const SYMBOL = /<<=?|>>=?|\+\+|--|&&|\|\||->|[-+*/%&|^<>=!]=?|[~@.,:;(){}[\]]/y;
const PATTERNS = [
  ['word', WORD],
  ['number', NUMBER],
  ['symbol', SYMBOL],
] as const;

function matchAt(pattern: RegExp, source: string, offset: number): string | undefined {
  pattern.lastIndex = offset;
  return pattern.exec(source)?.[0];
}

/** Block comments nest. */
function endOfComment(source: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(source); mark; mark = marks.exec(source)) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  throw new WgslError('this comment is never closed', { start, end: start + 2 });
}

function tokenAt(source: string, start: number): Token {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, start);
    if (text) return { kind, text, start, end: start + text.length };
  }
  throw new WgslError(`unexpected character ${JSON.stringify(source[start])}`, { start, end: start + 1 });
}

/** Follows the specification's template list discovery. */
function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let candidates: { opener: Token; depth: number }[] = [];
  let depth = 0;
  for (let offset = 0; offset < source.length; ) {
    const blank = matchAt(BLANK, source, offset);
    if (blank || source.startsWith('/*', offset)) {
      offset = blank ? offset + blank.length : endOfComment(source, offset);
      continue;
    }
    const token = tokenAt(source, offset);
    const { text } = token;
    const innermost = candidates.at(-1);
    if (text === '<' && tokens.at(-1)?.kind === 'word') candidates.push({ opener: token, depth });
    else if (text[0] === '>' && innermost?.depth === depth) {
      candidates.pop();
      innermost.opener.text = '<[';
      Object.assign(token, { text: ']>', end: offset + 1 });
    } else if (text === '(' || text === '[') depth++;
    else if ([')', ']', '&&', '||'].includes(text)) {
      while ((candidates.at(-1)?.depth ?? -1) >= depth) candidates.pop();
      if (text.length === 1) depth = Math.max(0, depth - 1);
    } else if (/^(?:[;{:]|(?:[-+*/%&|^]|<<|>>)?=)$/.test(text)) [candidates, depth] = [[], 0];
    tokens.push(token);
    offset = token.end;
  }
  tokens.push({ kind: 'end', text: '', start: source.length, end: source.length });
  return tokens;
}

const spelling = (text: string) => `"${text.replace(/^<\[$/, '<').replace(/^\]>$/, '>').slice(0, 40)}"`;

export class Tokens {
  readonly #tokens: Token[];
  #position = 0;
  #depth = 0;

  constructor(source: string) {
    if (source.length > MAX_SOURCE_LENGTH) {
      throw new WgslError(`the shader is longer than ${MAX_SOURCE_LENGTH} characters`, { start: 0, end: 0 });
    }
    this.#tokens = tokenize(source);
  }

  get next(): Token {
    return this.#tokens[this.#position];
  }

  take(): Token {
    return this.next.kind === 'end' ? this.next : this.#tokens[this.#position++];
  }

  /** Takes only the first character of a token such as `--`, which is two signs within an expression. */
  takeFirstCharacter(): Token {
    const { start, text } = this.next;
    if (text.length === 1) return this.take();
    Object.assign(this.next, { start: start + 1, text: text.slice(1) });
    return { kind: 'symbol', text: text[0], start, end: start + 1 };
  }

  accept(text: string): boolean {
    const found = this.next.text === text;
    if (found) this.#position++;
    return found;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.fail(spelling(text));
  }

  word(): string {
    return this.next.kind === 'word' ? this.take().text : this.fail('a name');
  }

  /** Items separated by commas, with an optional last one, up to and including `close`. */
  list<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(close)) {
      items.push(item());
      if (!this.accept(',') && this.next.text !== close) this.fail(`"," or ${spelling(close)}`);
    }
    return items;
  }

  fail(wanted: string): never {
    const found = this.next.kind === 'end' ? 'the end of the shader' : spelling(this.next.text);
    throw new WgslError(`expected ${wanted}, found ${found}`, this.next);
  }

  /** From the start of `first` to the end of the last token taken. */
  spanFrom(first: Span): Span {
    return { start: first.start, end: this.#tokens[this.#position - 1].end };
  }

  /** Counts one more layer of nesting, until the enclosing `nested` returns. */
  deepen(): void {
    if (++this.#depth > MAX_DEPTH) throw new WgslError(`this is nested more than ${MAX_DEPTH} deep`, this.next);
  }

  nested<T>(parse: () => T): T {
    const depth = this.#depth;
    this.deepen();
    const result = parse();
    this.#depth = depth;
    return result;
  }
}
