// Follows a shader's arithmetic symbolically, to see how the index of each buffer access is made up.

import type { Expression, Field, FunctionDeclaration, Module, Statement } from '../../src/wgsl/language/syntax.js';
import { childrenOf, type SyntaxNode } from '../../src/wgsl/language/syntax.js';

/** A number times unknowns: `@x` is the workgroup's id, `#3` a loop's turn, `dims.k` a value in a buffer, `?` all else. */
export interface Term {
  factor: number;
  unknowns: string[];
}

export interface Access {
  /** The variable and any members, as `a.numbers`. */
  path: string;
  index: Term[];
  written: boolean;
}

/** One sum of terms for each component. */
type Value = Term[][];
type Names = Map<string, Value>;

const MAX_TERMS = 64;
const MAX_CALL_DEPTH = 8;
const MAX_STEPS = 200_000;

const isBlock = (node: SyntaxNode) => node.kind === 'block';
const constant = (factor: number): Term[] => (factor === 0 ? [] : [{ factor, unknowns: [] }]);
const unknown = (name: string, factor = 1): Term[] => [{ factor, unknowns: [name] }];

export const numberOf = (terms: Term[]): number | undefined =>
  terms.every(({ unknowns }) => unknowns.length === 0) ? terms.reduce((sum, { factor }) => sum + factor, 0) : undefined;

const product = (left: Term[], right: Term[]): Term[] =>
  left.flatMap((a) =>
    right.map((b) => ({ factor: a.factor * b.factor, unknowns: [...a.unknowns, ...b.unknowns].slice(0, 8) })),
  );

/** A value that cannot be followed, though it is known which workgroup ids it depends on. */
function blurred(terms: Term[]): Term[] {
  const ids = new Set(terms.flatMap(({ unknowns }) => unknowns.filter((name) => name[0] === '@')));
  return [{ factor: 1, unknowns: ['?', ...ids] }];
}

function combine(op: string, left: Term[], right: Term[]): Term[] {
  const by = numberOf(right);
  if (op === '+') return [...left, ...right];
  if (op === '-') return [...left, ...product(right, constant(-1))];
  if (op === '*') return product(left, right);
  if (by && op === '/') return product(left, constant(1 / by));
  if (by && (op === '<<' || op === '>>')) return product(left, constant(2 ** (op === '<<' ? by : -by)));
  return by ? unknown('?') : blurred([...left, ...right]);
}

class Follower {
  readonly accesses: Access[] = [];
  readonly #privates: Names = new Map();
  #depth = 0;
  #steps = 0;

  constructor(
    readonly module: Module,
    /** Overrides and literals that stand for a size or have a chosen value. */
    readonly known: ReadonlyMap<string | number, string | number>,
  ) {}

  /** Returns the last value that the statements return. */
  run(statements: Statement[], names: Names): Value | undefined {
    let returned: Value | undefined;
    for (const statement of statements) returned = this.#step(statement, names) ?? returned;
    return returned;
  }

  #step(node: Statement, names: Names): Value | undefined {
    if (node.kind === 'return') return node.value && this.#value(node.value, names);
    if (node.kind === 'variable') names.set(node.name, node.value ? this.#value(node.value, names) : [[]]);
    else if (node.kind === 'assign') {
      const value = this.#value(node.value, names);
      if (node.target?.kind !== 'name') this.#value(node.target ?? node.value, names, true);
      else if (!node.op) (names.has(node.target.name) ? names : this.#privates).set(node.target.name, value);
    } else if (node.kind === 'loop') {
      if (node.init) this.#step(node.init, names);
      const body = [...node.body, ...(node.continuing?.body ?? []), ...(node.update ? [node.update] : [])];
      for (const each of body) this.#advance(each, names, `#${node.start}`);
      return this.run(node.body, names);
    } else if (node.kind === 'evaluate') this.#value(node.call, names);
    else if (node.kind === 'block') return this.run(node.body, names);
    else return this.run(childrenOf(node).filter(isBlock), names);
    return undefined;
  }

  /** A variable that each turn moves by a step gains that step times the turn. */
  #advance(node: Statement, names: Names, turn: string): void {
    if (node.kind !== 'assign' || node.target?.kind !== 'name') return;
    const { name } = node.target;
    const { value } = node;
    const spelt = value.kind === 'binary' && value.op === '+' && value.left.kind === 'name' && value.left.name === name;
    const step = node.op?.[0] === '+' ? value : spelt ? value.right : undefined;
    if (!step) return;
    const recorded = this.accesses.length;
    const moved = product(this.#value(step, names)[0], unknown(turn));
    this.accesses.length = recorded;
    names.set(name, [[...(names.get(name)?.[0] ?? []), ...moved]]);
  }

  #value(node: Expression, names: Names, written = false): Value {
    if (++this.#steps > MAX_STEPS || this.#depth > MAX_CALL_DEPTH) return [unknown('?')];
    const value = (inner: Expression) => this.#value(inner, names, written);
    switch (node.kind) {
      case 'literal':
        return this.#knownAs(node.value) ?? [constant(node.value)];
      case 'name':
        return (
          names.get(node.name) ?? this.#privates.get(node.name) ?? this.#knownAs(node.name) ?? this.#global(node.name)
        );
      case 'group':
        return value(node.inner);
      case 'unary':
        return value(node.operand);
      case 'binary': {
        const [left, right] = [value(node.left), value(node.right)];
        const wider = left.length > right.length ? left : right;
        return wider.map((_, at) => combine(node.op, left[at] ?? left[0], right[at] ?? right[0]).slice(0, MAX_TERMS));
      }
      case 'member': {
        const base = value(node.base);
        const path = `${base[0][0]?.unknowns[0]}.${node.name}`;
        if (base.length === 1) return names.get(path) ?? [unknown(path)];
        return [...node.name].map((letter) => base['xyzwrgba'.indexOf(letter) % 4] ?? unknown('?'));
      }
      case 'index': {
        const path = this.#value(node.base, names)[0][0]?.unknowns[0] ?? '?';
        const [index] = this.#value(node.index, names);
        this.accesses.push({ path, index, written });
        return [unknown(numberOf(index) === undefined ? '?' : `${path}.${numberOf(index)}`)];
      }
      case 'call': {
        const writes = /^atomic(?!Load)/.test(node.callee.name);
        const args = node.args.map((argument) => this.#value(argument, names, writes));
        return this.#call(node.callee.name, args);
      }
    }
  }

  #knownAs(key: string | number): Value | undefined {
    const known = this.known.get(key);
    return known === undefined ? undefined : [typeof known === 'string' ? unknown(known) : constant(known)];
  }

  #nested<T>(work: () => T): T {
    this.#depth++;
    const result = work();
    this.#depth--;
    return result;
  }

  #global(name: string): Value {
    const declaration = this.module.declarations.get(name);
    const value = declaration?.kind === 'variable' ? declaration.value : undefined;
    return value ? this.#nested(() => this.#value(value, new Map())) : [unknown(name)];
  }

  #call(name: string, args: Value[]): Value {
    const callee = this.module.declarations.get(name);
    if (callee?.kind === 'function') {
      const names = new Map(callee.parameters.map((parameter, index) => [parameter.name, args[index] ?? [[]]]));
      return this.#nested(() => this.run(callee.body.body, names)) ?? [unknown('?')];
    }
    if (args.length === 0) return [[]];
    if (/^vec\d/.test(name)) return args.flat().slice(0, 4);
    // Conversions and clamps leave an index as it is inside the matrix.
    return /^(?:[iuf]32|min|clamp|bitcast)$/.test(name) ? args[0] : [blurred(args.flat(2))];
  }
}

export function accessesOf(
  module: Module,
  entry: FunctionDeclaration,
  workgroupSize: readonly number[],
  known: ReadonlyMap<string | number, string | number>,
): Access[] {
  const ids = (factors: readonly number[]) => [...'xyz'].map((axis, index) => unknown(`@${axis}`, factors[index]));
  const builtins = new Map([
    ['global_invocation_id', ids(workgroupSize)],
    ['workgroup_id', ids([1, 1, 1])],
  ]);
  const names: Names = new Map();
  const declare = (path: string, { attributes }: Field) => {
    const [builtin] = attributes.get('builtin') ?? [];
    names.set(path, builtins.get(builtin?.kind === 'name' ? builtin.name : '') ?? [unknown('?')]);
  };
  for (const parameter of entry.parameters) {
    const type = module.declarations.get(parameter.type.name);
    if (type?.kind === 'struct') for (const member of type.members) declare(`${parameter.name}.${member.name}`, member);
    else declare(parameter.name, parameter);
  }
  const follower = new Follower(module, known);
  follower.run(entry.body.body, names);
  return follower.accesses;
}
