// Parses WGSL statements and declarations.

import { parseExpression, parseName, parseUnary } from './parse-expression.js';
import type { Attributes, Block, Declaration, Expression, Field, Module, Name, Statement } from './syntax.js';
import { type If, type Loop, type Switch, type Variable, WgslError } from './syntax.js';
import { Tokens } from './tokens.js';

function parseAttributes(tokens: Tokens): Attributes {
  const attributes = new Map<string, Expression[]>();
  while (tokens.accept('@')) {
    attributes.set(tokens.word(), tokens.accept('(') ? tokens.list(')', () => parseExpression(tokens)) : []);
  }
  return attributes;
}

function parseVariable(tokens: Tokens, attributes: Attributes): Variable {
  const head = parseName(tokens);
  const { name: keyword, template } = head as Name & { name: Variable['keyword'] };
  const name = tokens.word();
  const type = tokens.accept(':') ? parseName(tokens) : undefined;
  const needsValue = !type || keyword === 'let' || keyword === 'const';
  if (needsValue && tokens.next.text !== '=') tokens.fail('"="');
  const value = tokens.accept('=') ? parseExpression(tokens) : undefined;
  return { kind: 'variable', attributes, keyword, template, name, type, value, ...tokens.spanFrom(head) };
}

/** A statement that may stand in the head of a `for`: a declaration, an assignment or a call. */
function parseSimpleStatement(tokens: Tokens): Statement {
  const first = tokens.next;
  if (['var', 'let', 'const'].includes(first.text)) return parseVariable(tokens, new Map());
  const target = tokens.accept('_') ? undefined : parseUnary(tokens);
  if (target?.kind === 'call') return { kind: 'evaluate', call: target, ...tokens.spanFrom(first) };
  if (!/^(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=)$/.test(tokens.next.text)) tokens.fail('an assignment or a call');
  const { text, start, end } = tokens.take();
  const value: Expression = text.endsWith('=')
    ? parseExpression(tokens)
    : { kind: 'literal', type: 'abstract-int', value: 1, exact: true, start, end };
  const op = text.slice(0, -1) || undefined;
  return { kind: 'assign', target, op, opSpan: { start, end }, value, ...tokens.spanFrom(first) };
}

/** Stops before `}` or `continuing`. */
function parseOpenBlock(tokens: Tokens): Statement[] {
  parseAttributes(tokens);
  tokens.expect('{');
  const body: Statement[] = [];
  while (tokens.next.text !== '}' && tokens.next.text !== 'continuing') {
    if (tokens.next.kind === 'end') tokens.fail('"}"');
    if (!tokens.accept(';')) body.push(tokens.nested(() => parseStatement(tokens)));
  }
  return body;
}

function parseBlock(tokens: Tokens): Block {
  const first = tokens.next;
  const body = parseOpenBlock(tokens);
  tokens.expect('}');
  return { kind: 'block', body, ...tokens.spanFrom(first) };
}

function parseIf(tokens: Tokens): If {
  const first = tokens.take();
  const clauses: If['clauses'] = [];
  let hasElse: boolean;
  do {
    clauses.push({ condition: parseExpression(tokens), body: parseBlock(tokens) });
    hasElse = tokens.accept('else');
  } while (hasElse && tokens.accept('if'));
  const otherwise = hasElse ? parseBlock(tokens) : undefined;
  return { kind: 'if', clauses, otherwise, ...tokens.spanFrom(first) };
}

function parseSwitch(tokens: Tokens): Switch {
  const first = tokens.take();
  const selector = parseExpression(tokens);
  parseAttributes(tokens);
  tokens.expect('{');
  const clauses: Switch['clauses'] = [];
  while (!tokens.accept('}')) {
    if (tokens.next.text !== 'default') tokens.expect('case');
    const values: Expression[] = [];
    let isDefault = false;
    do {
      if (tokens.accept('default')) isDefault = true;
      else values.push(parseExpression(tokens));
    } while (tokens.accept(',') && !['{', ':', '@'].includes(tokens.next.text));
    tokens.accept(':');
    clauses.push({ values, isDefault, body: parseBlock(tokens) });
  }
  return { kind: 'switch', selector, clauses, ...tokens.spanFrom(first) };
}

function parseLoop(tokens: Tokens): Loop {
  const first = tokens.take();
  const upTo = <T>(close: string, parse: (tokens: Tokens) => T) => {
    const result = tokens.next.text === close ? undefined : parse(tokens);
    tokens.expect(close);
    return result;
  };
  let head: Partial<Loop> = {};
  if (first.text === 'while') head = { condition: parseExpression(tokens) };
  else if (first.text === 'for') {
    tokens.expect('(');
    const init = upTo(';', parseSimpleStatement);
    head = { init, condition: upTo(';', parseExpression), update: upTo(')', parseSimpleStatement) };
  }
  const body = parseOpenBlock(tokens);
  const continuing = first.text === 'loop' && tokens.accept('continuing') ? parseBlock(tokens) : undefined;
  tokens.expect('}');
  return { kind: 'loop', ...head, body, continuing, ...tokens.spanFrom(first) };
}

function parseEndedStatement(tokens: Tokens): Statement {
  const first = tokens.next;
  const expressionIf = (present: boolean) => (present ? parseExpression(tokens) : undefined);
  const span = () => tokens.spanFrom(first);
  if (tokens.accept('return')) return { kind: 'return', value: expressionIf(tokens.next.text !== ';'), ...span() };
  if (tokens.accept('break')) return { kind: 'break', condition: expressionIf(tokens.accept('if')), ...span() };
  if (tokens.accept('continue')) return { kind: 'continue', ...span() };
  if (tokens.accept('discard')) return { kind: 'discard', ...span() };
  if (tokens.accept('const_assert')) return { kind: 'assert', condition: parseExpression(tokens), ...span() };
  return parseSimpleStatement(tokens);
}

function parseStatement(tokens: Tokens): Statement {
  parseAttributes(tokens);
  const { text } = tokens.next;
  if (text === '{') return parseBlock(tokens);
  if (text === 'if') return parseIf(tokens);
  if (text === 'switch') return parseSwitch(tokens);
  if (['for', 'while', 'loop'].includes(text)) return parseLoop(tokens);
  const statement = parseEndedStatement(tokens);
  tokens.expect(';');
  return statement;
}

function parseField(tokens: Tokens): Field {
  const attributes = parseAttributes(tokens);
  const first = tokens.next;
  const name = tokens.word();
  tokens.expect(':');
  return { kind: 'field', attributes, name, type: parseName(tokens), ...tokens.spanFrom(first) };
}

function parseDeclaration(tokens: Tokens): Declaration {
  const attributes = parseAttributes(tokens);
  const first = tokens.next;
  if (tokens.accept('fn')) {
    const name = tokens.word();
    tokens.expect('(');
    const parameters = tokens.list(')', () => parseField(tokens));
    const result = tokens.accept('->') && parseAttributes(tokens) ? parseName(tokens) : undefined;
    const body = parseBlock(tokens);
    return { kind: 'function', attributes, name, parameters, result, body, ...tokens.spanFrom(first) };
  }
  if (tokens.accept('struct')) {
    const name = tokens.word();
    tokens.expect('{');
    if (tokens.next.text === '}') tokens.fail('a member');
    return { kind: 'struct', name, members: tokens.list('}', () => parseField(tokens)), ...tokens.spanFrom(first) };
  }
  let declaration: Declaration;
  if (tokens.accept('alias')) {
    const name = tokens.word();
    tokens.expect('=');
    declaration = { kind: 'alias', name, type: parseName(tokens), ...tokens.spanFrom(first) };
  } else if (['var', 'const', 'override'].includes(first.text)) declaration = parseVariable(tokens, attributes);
  else tokens.fail('a declaration');
  tokens.expect(';');
  return declaration;
}

/** Throws a WgslError at the first syntax error. */
export function parse(source: string): Module {
  const tokens = new Tokens(source);
  const enables: string[] = [];
  const requires: string[] = [];
  const declarations = new Map<string, Declaration>();
  while (tokens.next.kind !== 'end') {
    if (tokens.accept(';')) continue;
    if (tokens.accept('enable')) enables.push(...tokens.list(';', () => tokens.word()));
    else if (tokens.accept('requires')) requires.push(...tokens.list(';', () => tokens.word()));
    else if (['diagnostic', 'const_assert'].includes(tokens.next.text)) parseStatement(tokens);
    else {
      const declaration = parseDeclaration(tokens);
      if (declarations.has(declaration.name)) throw new WgslError(`${declaration.name} is declared twice`, declaration);
      declarations.set(declaration.name, declaration);
    }
  }
  return { enables, requires, declarations };
}
