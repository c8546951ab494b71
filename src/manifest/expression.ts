// The arithmetic of manifests. It is parsed and worked out in exact fractions, and never run as JavaScript.

import jsep from 'jsep';
import { messageOf, UsageError } from '../errors.js';
import { suggest } from '../suggest.js';

/** A number, or an expression with `+ - * / %`, brackets, `ceil`, `floor`, `min` and `max`. */
export type Value = number | string;

const MAX_EXPRESSION_LENGTH = 1000;
const MAX_EXPRESSION_DEPTH = 64;
const MAX_CHAIN = 4096;
const MAX_MAGNITUDE = 1n << 4096n;

/** Numerator and denominator, which is never negative. A denominator of 0 is an infinity, as in an open clamp. */
type Fraction = readonly [bigint, bigint];

type Node = { constant: Fraction } | { name: string } | { apply: (...operands: Fraction[]) => Fraction; to: Node[] };

function fractionOf(value: number): Fraction {
  if (!Number.isFinite(value)) return [BigInt(Math.sign(value) || 0), 0n];
  let [scaled, denominator] = [value, 1n];
  for (; !Number.isInteger(scaled); denominator *= 2n) scaled *= 2;
  return [BigInt(scaled), denominator];
}

/** `0.1` means one tenth, not the double nearest to it. */
function decimal(text: string): Fraction {
  const [, whole, part = '', power = '0'] = /^(\d*)(?:\.(\d*))?(?:e(.*))?$/i.exec(text) ?? [];
  const exponent = Number(power) - part.length;
  if (!(Math.abs(exponent) <= 300)) throw new UsageError(`the number ${text} is out of range.`);
  const [digits, scale] = [BigInt(whole + part), 10n ** BigInt(Math.abs(exponent))];
  return exponent < 0 ? [digits, scale] : [digits * scale, 1n];
}

function reduced([top, bottom]: Fraction): Fraction {
  let [divisor, rest] = [top < 0n ? -top : top, bottom];
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest];
  if (divisor === 0n) return [top, bottom];
  const result = [top / divisor, bottom / divisor] as const;
  if (result.some((part) => part > MAX_MAGNITUDE || -part > MAX_MAGNITUDE)) throw new UsageError('it grows too large.');
  return result;
}

const negate = ([top, bottom]: Fraction): Fraction => [-top, bottom];
const add = ([a, b]: Fraction, [c, d]: Fraction): Fraction => [a * d + c * b, b * d];
const less = ([a, b]: Fraction, [c, d]: Fraction): boolean => (b === 0n && d === 0n ? a < c : a * d < c * b);

function floor([top, bottom]: Fraction): Fraction {
  return bottom === 0n ? [top, bottom] : [top / bottom - (top % bottom < 0n ? 1n : 0n), 1n];
}

function divide([a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (c === 0n) throw new UsageError('it divides by zero.');
  return c < 0n ? [-a * d, -b * c] : [a * d, b * c];
}

/** The result has the sign of the dividend, as in C and WGSL. */
function remainder([a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (c * b === 0n) throw new UsageError('it takes a remainder by zero.');
  return [(a * d) % (c * b), b * d];
}

type Operations = ReadonlyMap<string, (...operands: Fraction[]) => Fraction>;

const SIGNS: Operations = new Map([
  ['-', negate],
  ['+', (value) => value],
]);

const OPERATORS: Operations = new Map([
  ['+', add],
  ['-', (left, right) => add(left, negate(right))],
  ['*', ([a, b], [c, d]) => [a * c, b * d]],
  ['/', divide],
  ['%', remainder],
]);

const FUNCTIONS: Operations = new Map<string, (...operands: Fraction[]) => Fraction>([
  ['ceil', (value) => negate(floor(negate(value)))],
  ['floor', floor],
  ['min', (...values) => values.reduce((least, value) => (less(value, least) ? value : least))],
  ['max', (...values) => values.reduce((most, value) => (less(most, value) ? value : most))],
]);

const GRAMMAR = 'An expression holds numbers, names, + - * / %, brackets, ceil, floor, min and max.';

function callOf({ callee, arguments: given }: jsep.CallExpression) {
  const name = callee.type === 'Identifier' ? String(callee.name) : '';
  const apply = FUNCTIONS.get(name);
  if (!apply) throw new UsageError(`it calls an unknown function. ${suggest(name, [...FUNCTIONS.keys()])}`);
  const single = name === 'ceil' || name === 'floor';
  if (single ? given.length !== 1 : given.length === 0) {
    throw new UsageError(`${name} takes ${single ? 'one value' : 'one value or more'}, not ${given.length}.`);
  }
  return apply;
}

function convert(syntax: jsep.Expression, depth: number): Node {
  if (depth > MAX_EXPRESSION_DEPTH) throw new UsageError(`it nests past the limit of ${MAX_EXPRESSION_DEPTH} levels.`);
  const node = syntax as jsep.CoreExpression;
  const below = (...operands: jsep.Expression[]) => operands.map((operand) => convert(operand, depth + 1));
  if (node.type === 'Literal' && typeof node.value === 'number') return { constant: reduced(decimal(node.raw)) };
  if (node.type === 'Identifier') return { name: node.name };
  if (node.type === 'CallExpression') return { apply: callOf(node), to: below(...node.arguments) };
  if (node.type === 'UnaryExpression' || node.type === 'BinaryExpression') {
    const apply = (node.type === 'UnaryExpression' ? SIGNS : OPERATORS).get(node.operator);
    if (!apply) throw new UsageError(`there is no operator ${node.operator}. ${GRAMMAR}`);
    if (node.type === 'UnaryExpression') return { apply, to: below(node.argument) };
    // To its writer, 1 + 2 + 3 is flat.
    return { apply, to: [convert(node.left, depth), ...below(node.right)] };
  }
  throw new UsageError(`it is not one expression. ${GRAMMAR}`);
}

/** Gives a failure the text that it arose in, once. */
class ExpressionError extends UsageError {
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

const namesOf = (node: Node): string[] => ('name' in node ? [node.name] : 'to' in node ? node.to.flatMap(namesOf) : []);

const parsed = new Map<string, { node: Node; names: readonly string[] }>();

function parse(text: string) {
  const known = parsed.get(text);
  if (known) return known;
  const node = ExpressionError.within(text, () => {
    if (text.length > MAX_EXPRESSION_LENGTH) {
      throw new UsageError(`it is longer than the limit of ${MAX_EXPRESSION_LENGTH} characters.`);
    }
    return convert(jsep(text), 0);
  });
  const result = { node, names: [...new Set(namesOf(node))] };
  parsed.set(text, result);
  return result;
}

/** The names that a value mentions. Throws a UsageError if it is no expression. */
export const namesIn = (value: Value): readonly string[] => (typeof value === 'number' ? [] : parse(value).names);

/** Named numbers, and named expressions over them and each other. */
export class Scope {
  /** Undefined marks a name that is being worked out. */
  readonly #known = new Map<string, Fraction | undefined>();

  constructor(
    private readonly given: Readonly<Record<string, Value>>,
    private readonly defines: Readonly<Record<string, Value>> = {},
  ) {}

  #valueOf(name: string): Value | undefined {
    return [this.given, this.defines].find((table) => Object.hasOwn(table, name))?.[name];
  }

  evaluate(value: Value): number {
    const named = typeof value === 'string' ? this.#valueOf(value) : value;
    if (typeof named === 'number') return named;
    const [top, bottom] = this.#fraction(value);
    return Number(top) / Number(bottom);
  }

  #fraction(value: Value): Fraction {
    if (typeof value === 'number') return fractionOf(value);
    return ExpressionError.within(value, () => this.#visit(parse(value).node));
  }

  #visit(node: Node): Fraction {
    if ('constant' in node) return node.constant;
    if ('name' in node) return this.#lookUp(node.name);
    return reduced(node.apply(...node.to.map((operand) => this.#visit(operand))));
  }

  #lookUp(name: string): Fraction {
    // Each name in the chain waits for the next. Recursion would overflow the stack on a long one.
    const chain = this.#known.has(name) ? [] : [name];
    for (let last = chain.at(-1); last !== undefined; last = chain.at(-1)) {
      const value = this.#valueOf(last);
      if (value === undefined) {
        const known = Object.keys({ ...this.defines, ...this.given });
        throw new UsageError(`"${last}" is unknown. ${suggest(last, known)}`);
      }
      this.#known.set(last, undefined);
      const next = namesIn(value).find((other) => !this.#known.has(other));
      if (next === undefined) this.#known.set(chain.pop() as string, this.#fraction(value));
      else if (chain.push(next) > MAX_CHAIN && !Object.hasOwn(this.given, next)) {
        throw new UsageError(`"${name}" starts a chain longer than the limit of ${MAX_CHAIN} defines.`);
      }
    }
    const fraction = this.#known.get(name);
    if (!fraction) throw new UsageError(`"${name}" is defined in terms of itself.`);
    return fraction;
  }
}
