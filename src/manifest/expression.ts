// Works out a manifest's values in exact fractions. They are never run as JavaScript.

import { UsageError } from '../errors.js';
import { suggest } from '../suggest.js';
import { type Fraction, fractionOf, OPERATIONS, reduced } from './fractions.js';
import { type Expression, ExpressionError, parseValue, partsOf, type Value } from './syntax.js';

export type { Value };

const MAX_CHAIN = 4096;

const mentioned = new Map<string, readonly string[]>();

/** The names that a value mentions. Throws a UsageError if it is no expression. */
export function namesIn(value: Value): readonly string[] {
  if (typeof value === 'number') return [];
  const names = mentioned.get(value) ?? [
    ...new Set(partsOf(parseValue(value)).flatMap((part) => (part.kind === 'name' ? [part.name] : []))),
  ];
  mentioned.set(value, names);
  return names;
}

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

  /** For a part of an expression over fields that has no index, element or sum. */
  evaluateTree(tree: Expression): number {
    const [top, bottom] = this.#visit(tree);
    return Number(top) / Number(bottom);
  }

  #fraction(value: Value): Fraction {
    if (typeof value === 'number') return fractionOf(value);
    return ExpressionError.within(value, () => this.#visit(parseValue(value)));
  }

  #visit(tree: Expression): Fraction {
    if (tree.kind === 'number') return tree.fraction;
    if (tree.kind === 'name') return this.#lookUp(tree.name);
    if (tree.kind !== 'apply') throw new Error(`a scope cannot work out the ${tree.kind} of a field`);
    const apply: (...operands: Fraction[]) => Fraction = OPERATIONS[tree.op];
    return reduced(apply(...tree.operands.map((operand) => this.#visit(operand))));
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
