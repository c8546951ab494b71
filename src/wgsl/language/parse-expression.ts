// Parses WGSL expressions, which include types.

import type { Expression, Name } from './syntax.js';
import type { Token, Tokens } from './tokens.js';
import { SUFFIXES } from './types.js';

const LOOSEST_FIRST = ['||', '&&', '|', '^', '&', '== != < <= > >=', '<< >>', '+ -', '* / %'];
const PRECEDENCE = new Map(LOOSEST_FIRST.flatMap((ops, rank) => ops.split(' ').map((op) => [op, rank] as const)));

function numberLiteral({ text, start, end }: Token): Expression {
  const hex = /^0x([\da-f]*)(\.[\da-f]*)?(?:p([+-]?\d+))?([iufh]?)$/i.exec(text);
  const suffix = hex ? hex[4] : (/[iufh]$/.exec(text)?.[0] ?? '');
  const digits = text.slice(0, text.length - suffix.length);
  const isFloat = hex ? Boolean(hex[2] || hex[3]) : /[.e]/i.test(digits);
  const fraction = hex?.[2]?.slice(1) ?? '';
  const value = hex
    ? Number(`0x${hex[1]}${fraction}`) * 2 ** (Number(hex[3] ?? 0) - 4 * fraction.length)
    : Number(digits);
  const type = SUFFIXES[suffix] ?? (isFloat ? 'abstract-float' : 'abstract-int');
  const exact = type !== 'abstract-int' || (value < 2 ** 64 && BigInt(digits) === BigInt(value));
  return { kind: 'literal', type, value, exact, start, end };
}

export function parseName(tokens: Tokens): Name {
  const first = tokens.next;
  const name = tokens.word();
  const template = tokens.accept('<[') ? tokens.list(']>', () => parseExpression(tokens)) : [];
  return { kind: 'name', name, template, ...tokens.spanFrom(first) };
}

function parsePrimary(tokens: Tokens): Expression {
  const first = tokens.next;
  if (first.kind === 'number') return numberLiteral(tokens.take());
  if (tokens.accept('true') || tokens.accept('false')) {
    const value = Number(first.text === 'true');
    return { kind: 'literal', type: 'bool', value, exact: true, ...tokens.spanFrom(first) };
  }
  if (tokens.accept('(')) {
    const inner = parseExpression(tokens);
    tokens.expect(')');
    return { kind: 'group', inner, ...tokens.spanFrom(first) };
  }
  if (first.kind !== 'word') tokens.fail('an expression');
  const callee = parseName(tokens);
  if (!tokens.accept('(')) return callee;
  const args = tokens.list(')', () => parseExpression(tokens));
  return { kind: 'call', callee, args, ...tokens.spanFrom(first) };
}

export function parseUnary(tokens: Tokens): Expression {
  return tokens.nested((): Expression => {
    if (['-', '--', '!', '~', '*', '&'].includes(tokens.next.text)) {
      const sign = tokens.takeFirstCharacter();
      return { kind: 'unary', op: sign.text, operand: parseUnary(tokens), ...tokens.spanFrom(sign) };
    }
    for (let base = parsePrimary(tokens); ; tokens.deepen()) {
      if (tokens.accept('.')) base = { kind: 'member', base, name: tokens.word(), ...tokens.spanFrom(base) };
      else if (tokens.accept('[')) {
        const index = parseExpression(tokens);
        tokens.expect(']');
        base = { kind: 'index', base, index, ...tokens.spanFrom(base) };
      } else return base;
    }
  });
}

export function parseExpression(tokens: Tokens, loosest = 0): Expression {
  return tokens.nested(() => {
    for (let left = parseUnary(tokens); ; tokens.deepen()) {
      const doubled = tokens.next.text === '--';
      const rank = PRECEDENCE.get(doubled ? '-' : tokens.next.text);
      if (rank === undefined || rank < loosest) return left;
      const { text: op, start, end } = doubled ? tokens.takeFirstCharacter() : tokens.take();
      const right = parseExpression(tokens, rank + 1);
      left = { kind: 'binary', op, opSpan: { start, end }, left, right, ...tokens.spanFrom(left) };
    }
  });
}
