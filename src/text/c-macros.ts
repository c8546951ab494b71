// Defines and expands C macros, with parameters, `#`, `##` and `__VA_ARGS__`.

import { failAt, isBlank, refuseAt, spelling, type Token, tokenize, trimmed } from './c-tokens.js';
import { plainText } from './mapped-text.js';

const MAX_MACRO_DEPTH = 64;
const MAX_MACRO_TOKENS = 1_000_000;
const MAX_TOKEN_LENGTH = 4096;
const REST = '__VA_ARGS__';

export interface Macro {
  /** Absent if it is used without brackets. */
  parameters?: string[];
  body: Token[];
  /** A body of several lines is code in its own right, so places point into it and not at its use. */
  spansLines?: boolean;
}

export const tokensOf = (text: string): Token[] => tokenize(plainText('', text));

/** `rest` is what follows the name in a `#define`. */
export function parseMacro(name: Token, rest: Token[]): Macro {
  const bodyOf = (tokens: Token[]) =>
    trimmed(tokens).map((token) => (isBlank(token) ? { ...token, text: ' ' } : token));
  const spansLines = rest.some(({ kind, text }) => kind === 'space' && text[0] === '\\');
  if (rest[0]?.text !== '(') return { body: bodyOf(rest), spansLines };
  const close = rest.findIndex((token) => token.text === ')');
  const list = spelling(rest.slice(1, close)).replace(/\.\.\.$/, REST);
  const parameters = list === '' ? [] : list.split(',').map((parameter) => parameter.trim());
  if (close < 0 || !parameters.every((parameter) => /^[\p{L}_][\p{L}\p{N}_]*$/u.test(parameter))) {
    throw failAt(name, `the parameters of ${name.text} must be names in brackets`);
  }
  return { parameters, body: bodyOf(rest.slice(close + 1)), spansLines };
}

/** Takes a call's arguments off `pending`, whose next token is last. Undefined if no bracket follows the name. */
function takeArguments(pending: Token[], use: Token, parameters: string[]): Map<string, Token[]> | undefined {
  const open = pending.findLastIndex((token) => !isBlank(token));
  if (pending[open]?.text !== '(') return undefined;
  pending.length = open;
  const found: Token[][] = [[]];
  for (let depth = 0; ; ) {
    const token = pending.pop();
    if (!token) throw failAt(use, `the call of ${use.text} has no closing bracket`);
    if (token.text === '(') depth++;
    if (token.text === ')' && depth-- === 0) break;
    if (token.text === ',' && depth === 0 && parameters[found.length - 1] !== REST) found.push([]);
    else found[found.length - 1].push(isBlank(token) ? { ...token, text: ' ', madeBy: new Set() } : token);
  }
  const given = found.map(trimmed);
  if (parameters.length === 0 && given.length === 1 && given[0].length === 0) given.pop();
  if (parameters[given.length] === REST) given.push([]);
  if (given.length !== parameters.length) {
    throw failAt(use, `${use.text} takes ${parameters.length} arguments, but is given ${given.length}`);
  }
  return new Map(parameters.map((parameter, index) => [parameter, given[index]]));
}

export class Macros {
  readonly table = new Map<string, Macro>();
  #tokensLeft = MAX_MACRO_TOKENS;

  expand(tokens: readonly Token[], depth = 0): Token[] {
    const pending = tokens.toReversed();
    const done: Token[] = [];
    for (let token = pending.pop(); token; token = pending.pop()) {
      const macro = token.kind === 'name' && !token.madeBy?.has(token.text) ? this.table.get(token.text) : undefined;
      const values = macro?.parameters ? takeArguments(pending, token, macro.parameters) : new Map();
      if (!macro || !values) done.push(token);
      else for (const made of this.#substitute(macro, token, values, depth).reverse()) pending.push(made);
    }
    return done;
  }

  #substitute(macro: Macro, use: Token, values: Map<string, Token[]>, depth: number): Token[] {
    const { body, parameters, spansLines } = macro;
    const madeBy = new Set(use.madeBy).add(use.text);
    if (Math.max(depth, madeBy.size) > MAX_MACRO_DEPTH) {
      throw refuseAt(use, `macros nest deeper than the limit of ${MAX_MACRO_DEPTH}.`);
    }
    const madeByBoth = (token: Token) => (token.madeBy ? new Set([...token.madeBy, ...madeBy]) : madeBy);
    const passed = (token: Token): Token => ({ ...token, madeBy: madeByBoth(token) });
    const nextSolid = (index: number) => {
      let next = index + 1;
      while (next < body.length && isBlank(body[next])) next++;
      return next;
    };
    const result: Token[] = [];
    let pasting = false;
    for (let index = 0; index < body.length; index++) {
      const token = body[index];
      const place = spansLines ? token : use;
      const made = ({ kind, text }: Pick<Token, 'kind' | 'text'>): Token => ({ ...place, kind, text, madeBy });
      const following = body[nextSolid(index)]?.text;
      if (token.text === '##') pasting = true;
      if (token.text === '##' || (isBlank(token) && (pasting || following === '##'))) continue;
      const value = values.get(token.text);
      let piece = [made(token)];
      if (parameters && token.text === '#' && values.has(following)) {
        piece = [made({ kind: 'other', text: JSON.stringify(spelling(values.get(following) ?? [])) })];
        index = nextSolid(index);
      } else if (value) {
        piece = (pasting || following === '##' ? value : this.expand(value, depth + 1)).map(passed);
        // An empty argument still takes its side of a `##`.
        if (piece.length === 0) piece = [made({ kind: 'other', text: '' })];
      }
      if (pasting) {
        const joined = (result.pop()?.text ?? '') + piece[0].text;
        piece = [...(joined ? tokensOf(joined).map(made) : [piece[0]]), ...piece.slice(1)];
      }
      pasting = false;
      this.#spend(piece, use);
      for (const each of piece) result.push(each);
    }
    return result.filter(({ text }) => text !== '');
  }

  #spend(piece: Token[], use: Token): void {
    this.#tokensLeft -= piece.length;
    if (this.#tokensLeft < 0 || piece[0].text.length > MAX_TOKEN_LENGTH) {
      const limits = `${MAX_MACRO_TOKENS} tokens of up to ${MAX_TOKEN_LENGTH} characters`;
      throw refuseAt(use, `macros expand past the limit of ${limits}.`);
    }
  }
}
