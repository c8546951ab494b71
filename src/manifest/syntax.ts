// Parses a manifest's expressions into trees.

import jsep from 'jsep';
import { messageOf, UsageError } from '../errors.js';
import { suggest } from '../suggest.js';
import { decimal, type Fraction, fractionOf, type Operation, reduced } from './fractions.js';

/** A number, or an expression with `+ - * / %`, brackets, `ceil`, `floor`, `min` and `max`. */
export type Value = number | string;

/** Only the description of a field has elements and sums. */
export type Expression =
  | { kind: 'number'; fraction: Fraction }
  | { kind: 'name'; name: string }
  | { kind: 'apply'; op: Operation; operands: Expression[] }
  | { kind: 'element'; name: string; operands: Expression[] }
  | { kind: 'sum'; index: string; operands: [count: Expression, term: Expression] };

const MAX_EXPRESSION_LENGTH = 1000;
const MAX_EXPRESSION_DEPTH = 64;

const OPERATORS = ['+', '-', '*', '/', '%'] as const;
const FUNCTIONS = ['ceil', 'floor', 'min', 'max'] as const;

const GRAMMAR = 'An expression holds numbers, names, + - * / %, brackets, ceil, floor, min and max.';

/** jsep takes one subscript only, so `b.q[j, p]` is handed to it as the call `$b$q(j, p)`. */
function subscriptsAsCalls(text: string): string {
  if (/\]\s*\[/.test(text)) throw new UsageError('put all indices in one pair of brackets, as in q[j, p].');
  const marked = (_: string, name: string) => `$${name.replace('.', '$')}(`;
  return text.replace(/([A-Za-z_]\w*(?:\.\w+)?)\s*\[/g, marked).replaceAll(']', ')');
}

function callOf(name: string, operands: Expression[], ofFields: boolean): Expression {
  if (ofFields && name.startsWith('$')) return { kind: 'element', name: name.slice(1).replace('$', '.'), operands };
  if (ofFields && name === 'sum') {
    const [index, count, term] = operands;
    if (operands.length === 3 && index.kind === 'name')
      return { kind: 'sum', index: index.name, operands: [count, term] };
    throw new UsageError('sum takes an index, a count and a term, as in sum(p, k, w[j, p]).');
  }
  const op = FUNCTIONS.find((known) => known === name);
  if (!op) throw new UsageError(`it calls an unknown function. ${suggest(name, FUNCTIONS)}`);
  const single = op === 'ceil' || op === 'floor';
  if (single ? operands.length !== 1 : operands.length === 0) {
    throw new UsageError(`${name} takes ${single ? 'one value' : 'one value or more'}, not ${operands.length}.`);
  }
  return { kind: 'apply', op, operands };
}

function convert(syntax: jsep.Expression, depth: number, ofFields: boolean): Expression {
  if (depth > MAX_EXPRESSION_DEPTH) throw new UsageError(`it nests past the limit of ${MAX_EXPRESSION_DEPTH} levels.`);
  const node = syntax as jsep.CoreExpression;
  const below = (operand: jsep.Expression) => convert(operand, depth + 1, ofFields);
  if (node.type === 'Literal' && typeof node.value === 'number')
    return { kind: 'number', fraction: reduced(decimal(node.raw)) };
  if (node.type === 'Identifier') return { kind: 'name', name: node.name };
  if (node.type === 'CallExpression')
    return callOf(
      node.callee.type === 'Identifier' ? String(node.callee.name) : '',
      node.arguments.map(below),
      ofFields,
    );
  if (node.type === 'UnaryExpression' && node.operator === '+') return below(node.argument);
  if (node.type === 'UnaryExpression' && node.operator === '-')
    return { kind: 'apply', op: 'negate', operands: [below(node.argument)] };
  if (node.type === 'UnaryExpression' || node.type === 'BinaryExpression') {
    const op = OPERATORS.find((known) => known === node.operator);
    if (op && node.type === 'BinaryExpression')
      // To its writer, 1 + 2 + 3 is flat.
      return { kind: 'apply', op, operands: [convert(node.left, depth, ofFields), below(node.right)] };
    const bits = ofFields && /^[&|^<>]/.test(node.operator) ? ' Describe each run of bits as a field of its own.' : '';
    throw new UsageError(`there is no operator ${node.operator}. ${GRAMMAR}${bits}`);
  }
  throw new UsageError(`it is not one expression. ${GRAMMAR}`);
}

/** Gives a failure the text that it arose in, once. */
export class ExpressionError extends UsageError {
  static within<T>(text: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof ExpressionError) throw error;
      const shown = JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
      const cause = error instanceof UsageError ? error.message : `${messageOf(error)}. ${GRAMMAR}`;
      throw new ExpressionError(`Cannot work out ${shown}: ${cause}`);
    }
  }
}

const knownParts = new WeakMap<Expression, readonly Expression[]>();

/** The tree and every tree within it. */
export function partsOf(tree: Expression): readonly Expression[] {
  const parts = knownParts.get(tree) ?? [tree, ...('operands' in tree ? tree.operands.flatMap(partsOf) : [])];
  knownParts.set(tree, parts);
  return parts;
}

function parser(ofFields: boolean) {
  const parsed = new Map<Value, Expression>();
  const parse = (text: string) => {
    if (text.length > MAX_EXPRESSION_LENGTH) {
      throw new UsageError(`it is longer than the limit of ${MAX_EXPRESSION_LENGTH} characters.`);
    }
    return convert(jsep(ofFields ? subscriptsAsCalls(text) : text), 0, ofFields);
  };
  return (value: Value): Expression => {
    if (typeof value === 'number') return { kind: 'number', fraction: fractionOf(value) };
    const tree = parsed.get(value) ?? ExpressionError.within(value, () => parse(value));
    parsed.set(value, tree);
    return tree;
  };
}

/** Throws a UsageError if the value is no expression. */
export const parseValue = parser(false);

/** The same, with the elements of fields and sums. */
export const parseOverFields = parser(true);
