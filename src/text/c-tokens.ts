// The tokens that the C preprocessor works on.

import { compileErrorAt, type MappedText, usageErrorAt } from './mapped-text.js';

export interface Token {
  /** A comment counts as space. */
  kind: 'name' | 'space' | 'newline' | 'other';
  text: string;
  source: MappedText;
  offset: number;
  /** Set when a macro made the token. Those macros do not expand it again. */
  madeBy?: ReadonlySet<string>;
}

const TOKEN_KINDS = [
  /(\r\n|[\r\n])/,
  /([ \t\f\v]+|\/\/.*|\\[ \t]*(?:\r\n|[\r\n]))/,
  /([\p{L}_][\p{L}\p{N}_]*)/u,
  /\.?\d(?:[eEpP][+-]|[\w.])*|"(?:\\.|[^"\\\r\n]){0,500}"/,
  // A placeholder is one token, so that no macro changes the names inside it.
  /\{\{[^{};=\r\n]*\}\}|\.\.\.|##|&&|\|\||<<|>>|[<>=!]=|[\s\S]/,
];
const TOKEN = new RegExp(TOKEN_KINDS.map((kind) => kind.source).join('|'), 'uy');

/** Where the block comment at `start` ends. They nest in WGSL and Rust, but not in C or JavaScript. */
export function blockCommentEnd(text: string, start: number, nests: boolean): number {
  const marks = nests ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === '/*' ? 1 : -1;
  }
  return marks.lastIndex;
}

export function tokenize(source: MappedText): Token[] {
  const { text } = source;
  const tokens: Token[] = [];
  for (let offset = 0; offset < text.length; offset += tokens[tokens.length - 1].text.length) {
    if (text.startsWith('/*', offset)) {
      tokens.push({ kind: 'space', text: text.slice(offset, blockCommentEnd(text, offset, false)), source, offset });
      continue;
    }
    TOKEN.lastIndex = offset;
    const [whole, newline, space, name] = TOKEN.exec(text) as RegExpExecArray;
    const kind = newline ? 'newline' : space ? 'space' : name ? 'name' : 'other';
    tokens.push({ kind, text: whole, source, offset });
  }
  return tokens;
}

export const isBlank = ({ kind }: Token): boolean => kind === 'space' || kind === 'newline';

export function trimmed(tokens: readonly Token[]): Token[] {
  const first = tokens.findIndex((token) => !isBlank(token));
  return tokens.slice(Math.max(first, 0), tokens.findLastIndex((token) => !isBlank(token)) + 1);
}

export function spelling(tokens: readonly Token[]): string {
  const words = trimmed(tokens).map((token) => (isBlank(token) ? ' ' : token.text));
  return words.join('').replace(/ +/g, ' ');
}

export const failAt = ({ source, offset }: Token, message: string) => compileErrorAt(source, offset, message);
export const refuseAt = ({ source, offset }: Token, message: string) => usageErrorAt(source, offset, message);
