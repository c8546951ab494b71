// Finds what a JavaScript, TypeScript or Rust file gives each name, without running it.

import type { HostToken } from './host-tokens.js';

export interface Constant {
  name: HostToken;
  /** The expression, or what a function returns. */
  value: HostToken[];
  /** Present for a function: every name in its parameter list. */
  parameters?: string[];
  /** Declared by `const`, `static`, `let` or `var`, and not as a property or a function. */
  variable: boolean;
}

const OPENERS = ['(', '[', '{'];
const CLOSERS = [')', ']', '}'];
const DECLARING = ['const', 'static', 'let', 'var', 'mut'];
/** No declaration of a shader is longer, and the limit keeps the search linear. */
const MAX_TOKENS = 4000;
const MAX_SETTINGS = 32;
const UPDATE = /^(?:[-+*/%|&]=|\+\+|--|\.push(?:_str)?)$/;

/** The index of the first token from `start` on that is outside all brackets and meets `stops`, or closes a bracket. */
function scan(tokens: HostToken[], start: number, stops: (token: HostToken, index: number) => boolean): number {
  let index = start;
  for (let depth = 0; index < Math.min(tokens.length, start + MAX_TOKENS); index++) {
    const token = tokens[index];
    if (depth === 0 && (CLOSERS.includes(token.text) || stops(token, index))) break;
    if (OPENERS.includes(token.text)) depth++;
    if (CLOSERS.includes(token.text)) depth--;
  }
  return index;
}

const closeOf = (tokens: HostToken[], open: number): number => scan(tokens, open + 1, () => false);

function expressionAt(tokens: HostToken[], start: number): HostToken[] {
  // Without semicolons, a statement ends where a name follows a complete value.
  const startsStatement = (token: HostToken, index: number) =>
    index > start &&
    token.kind === 'name' &&
    (tokens[index - 1].kind !== 'other' || CLOSERS.includes(tokens[index - 1].text));
  const ends = (token: HostToken, index: number) => [';', ','].includes(token.text) || startsStatement(token, index);
  return tokens.slice(start, scan(tokens, start, ends));
}

/** A body with several returns has no one value. */
function returnedBy(tokens: HostToken[], open: number): HostToken[] {
  const body = tokens.slice(open + 1, closeOf(tokens, open));
  const returns = body.flatMap((token, index) => (token.text === 'return' ? [index] : []));
  if (returns.length > 1) return [];
  if (returns.length === 1) return expressionAt(body, returns[0] + 1);
  // A Rust function's value is its last expression.
  return body.slice(body.findLastIndex((token) => token.text === ';') + 1);
}

/** The function whose parameters start at `start`, if one does. */
function functionAt(tokens: HostToken[], start: number, arrow: boolean): Omit<Constant, 'name'> | undefined {
  const bracketed = tokens[start]?.text === '(';
  const after = bracketed ? closeOf(tokens, start) + 1 : start + 1;
  const mark = arrow ? '=>' : '{';
  const hasReturnType = bracketed && [':', '-'].includes(tokens[after]?.text);
  const at = hasReturnType ? scan(tokens, after, (token) => token.text === mark || token.text === ';') : after;
  if (tokens[at]?.text !== mark) return undefined;
  const body = arrow ? at + 1 : at;
  return {
    parameters: tokens.slice(start, after).flatMap((token) => (token.kind === 'name' ? [token.text] : [])),
    value: tokens[body]?.text === '{' ? returnedBy(tokens, body) : expressionAt(tokens, body),
    variable: false,
  };
}

function constantAt(tokens: HostToken[], index: number): Omit<Constant, 'name'> | undefined {
  const [before, after] = [tokens[index - 1]?.text, tokens[index + 1]?.text];
  if (before === 'function' || before === 'fn') return functionAt(tokens, index + 1, false);
  if (before === 'export' && tokens[index].text === 'default') {
    return { value: expressionAt(tokens, index + 1), variable: false };
  }
  // The last word of a type, as in `NAME: &'static str = …`, is no constant.
  if (before === ':' || before === '&' || tokens[index - 2]?.text === "'") return undefined;
  const variable = DECLARING.includes(before) || (before === ',' && after === '=');
  let sign = index + 1;
  if (variable && after === ':') sign = scan(tokens, sign, (token) => token.text === '=' || token.text === ';');
  const isProperty = after === ':' && (before === '{' || before === ',');
  if (tokens[sign]?.text !== '=' && !isProperty) return undefined;
  return functionAt(tokens, sign + 1, true) ?? { value: expressionAt(tokens, sign + 1), variable };
}

/** Works each name out only when it is asked for. */
export class Constants {
  readonly #positions = new Map<string, number[]>();
  readonly #found = new Map<string, Constant[]>();
  /** The names that something like `name += …` or `name++` changes. */
  readonly updated = new Set<string>();

  constructor(private readonly tokens: HostToken[]) {
    for (const [index, { kind, text }] of tokens.entries()) {
      if (kind !== 'name') continue;
      if (UPDATE.test(`${tokens[index + 1]?.text}${tokens[index + 2]?.text}`)) this.updated.add(text);
      if (!this.#positions.get(text)?.push(index)) this.#positions.set(text, [index]);
    }
  }

  /** Each place where the file sets `name`, up to a few. */
  named(name: string): Constant[] {
    const known = this.#found.get(name);
    if (known) return known;
    const found: Constant[] = [];
    for (const index of this.#positions.get(name) ?? []) {
      const constant = constantAt(this.tokens, index);
      if (constant && found.push({ name: this.tokens[index], ...constant }) === MAX_SETTINGS) break;
    }
    this.#found.set(name, found);
    return found;
  }

  all(): Constant[] {
    return [...this.#positions.keys()].flatMap((name) => this.named(name));
  }
}
