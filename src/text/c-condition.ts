// Evaluates the expression of an `#if`, once its macros are expanded.

import { refuseAt, type Token } from './c-tokens.js';
import { compileErrorAt } from './mapped-text.js';

const MAX_DEPTH = 64;

type Binary = (left: bigint, right: bigint) => bigint | boolean;

/** From the loosest binding to the tightest. */
const LEVELS: readonly Readonly<Record<string, Binary>>[] = [
  { '||': (a, b) => a !== 0n || b !== 0n },
  { '&&': (a, b) => a !== 0n && b !== 0n },
  { '|': (a, b) => a | b },
  { '^': (a, b) => a ^ b },
  { '&': (a, b) => a & b },
  { '==': (a, b) => a === b, '!=': (a, b) => a !== b },
  { '<': (a, b) => a < b, '>': (a, b) => a > b, '<=': (a, b) => a <= b, '>=': (a, b) => a >= b },
  { '<<': (a, b) => a << (b & 63n), '>>': (a, b) => a >> (b & 63n) },
  { '+': (a, b) => a + b, '-': (a, b) => a - b },
  { '*': (a, b) => a * b, '/': (a, b) => a / b, '%': (a, b) => a % b },
];

const UNARY = new Map<string, (value: bigint) => bigint>([
  ['!', (value) => BigInt(value === 0n)],
  ['~', (value) => ~value],
  ['-', (value) => -value],
  ['+', (value) => value],
]);

/** C's integers, and WGSL's `8i`. */
export function integerOf(text: string): bigint | undefined {
  const digits = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)[uli]*$/i.exec(text)?.[1];
  return digits === undefined ? undefined : BigInt(digits.replace(/^0(?=\d)/, '0o'));
}

/** `tokens` holds no space. Arithmetic is signed, in 64 bits, and a name that is no macro counts as 0. */
export function isTrue(tokens: readonly Token[], directive: Token): boolean {
  let next = 0;
  const fail = (message: string) => compileErrorAt(directive.source, (tokens[next] ?? directive).offset, message);
  const take = (text: string) => tokens[next]?.text === text && ++next > 0;
  const expect = (text: string) => {
    if (!take(text)) throw fail(`#${directive.text} expects "${text}" here`);
  };

  // `live` is false on the side of `&&`, `||` or `?:` that C does not evaluate.
  function operand(depth: number, live: boolean): bigint {
    if (depth > MAX_DEPTH) throw refuseAt(directive, `the condition nests deeper than ${MAX_DEPTH} levels.`);
    if (take('(')) {
      const value = conditional(depth + 1, live);
      expect(')');
      return value;
    }
    const token = tokens[next];
    if (!token) throw fail(`the condition of #${directive.text} is incomplete`);
    const unary = UNARY.get(token.text);
    const value = token.kind === 'name' ? BigInt(token.text === 'true') : integerOf(token.text);
    if (!unary && value === undefined) throw fail(`#${directive.text} expects an integer, not "${token.text}"`);
    next++;
    return unary ? unary(operand(depth + 1, live)) : (value as bigint);
  }

  function binary(level: number, depth: number, live: boolean): bigint {
    if (level === LEVELS.length) return operand(depth, live);
    let left = binary(level + 1, depth, live);
    while (next < tokens.length && Object.hasOwn(LEVELS[level], tokens[next].text)) {
      const symbol = tokens[next++].text;
      const settled = (symbol === '&&' && left === 0n) || (symbol === '||' && left !== 0n);
      const right = binary(level + 1, depth, live && !settled);
      const byZero = right === 0n && (symbol === '/' || symbol === '%');
      if (byZero && live) throw fail(`#${directive.text} divides by zero`);
      left = byZero ? 0n : BigInt.asIntN(64, BigInt(LEVELS[level][symbol](left, right)));
    }
    return left;
  }

  function conditional(depth: number, live: boolean): bigint {
    const test = binary(0, depth, live);
    if (!take('?')) return test;
    const ifTrue = conditional(depth + 1, live && test !== 0n);
    expect(':');
    const ifFalse = conditional(depth + 1, live && test === 0n);
    return test !== 0n ? ifTrue : ifFalse;
  }

  const value = conditional(0, true);
  if (next < tokens.length) throw fail(`#${directive.text} does not expect "${tokens[next].text}" here`);
  return value !== 0n;
}
