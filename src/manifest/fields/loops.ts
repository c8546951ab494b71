// Compiles expressions over fields into a nest of JavaScript loops, since a case may evaluate one a million times.
//
// - No text of a manifest reaches the code: names become numbered variables, and numbers are read from a table.
// - A part with no index and no field is worked out once for each run, in the scope's exact fractions.
// - Every other part becomes one statement, in the outermost loop that has all that it needs. Equal parts share it.
// - Every subscript is checked against its extent, and a wrong one throws a FieldError with the loops' indices.

import { suggest } from '../../suggest.js';
import type { Path } from '../document.js';
import type { Scope, Value } from '../expression.js';
import { type Expression, parseValue, partsOf } from '../syntax.js';
import { FieldError, type Indices, type Storage } from './storage.js';

/** The values of each field and operand, dense and in the order of its indices. */
export type Arrays = Readonly<Record<string, ArrayLike<number>>>;

/** A quotient of indices can miss a whole number by a rounding, where the exact fraction would not. */
const NEARLY = 2 ** -20;

interface Loop {
  /** The index as the manifest names it, and as the code does. */
  name: string;
  variable: string;
  statements: string[];
}

export function describeIndices(names: readonly string[], values: readonly number[], scope: Scope): string {
  const sizes = ['m', 'n', 'k'].map((axis) => `${axis} = ${scope.evaluate(axis)}`).join(', ');
  const indices = names.map((name, at) => `${name} = ${values[at]}`).join(', ');
  return indices ? `at ${indices} (when ${sizes})` : `when ${sizes}`;
}

export class LoopNest {
  /** The variable of each index, and that of its extent. */
  readonly indices: string[];
  readonly extents: string[];
  /** The first is the code before any loop. A sum adds one for as long as its term is written. */
  readonly #loops: Loop[] = [{ name: '', variable: '', statements: [] }];
  readonly #depths = new Map<string, number>();
  readonly #shared = new Map<string, string>();
  readonly #constants: Expression[] = [];
  readonly #arrays: string[] = [];
  readonly #subscripts: { array: string; position: number; indices: string[] }[] = [];
  readonly #helpers: Record<string, unknown> = {};
  /** Nothing leaves a sum, which may have no terms. */
  #leastDepth = 0;

  constructor(
    private readonly storage: Storage,
    private readonly path: Path,
    indices: Indices,
  ) {
    this.extents = indices.map(([, extent]) => this.#constant(parseValue(extent)));
    this.indices = indices.map(([name]) => this.#open(name).variable);
  }

  /** A variable that holds `code`, which may use the `needed` variables. */
  let(code: string, ...needed: string[]): string {
    const known = this.#shared.get(code);
    if (known) return known;
    const depth = Math.max(this.#leastDepth, ...needed.map((variable) => this.#depths.get(variable) ?? 0));
    const variable = this.#variable(depth);
    this.#loops[depth].statements.push(`const ${variable} = ${code};`);
    if (this.#leastDepth === 0) this.#shared.set(code, variable);
    return variable;
  }

  /** A variable that holds the result of one of our own functions. */
  call(helper: (value: number) => number, argument: string): string {
    this.#helpers[helper.name] = helper;
    return this.let(`helpers.${helper.name}(${argument})`, argument);
  }

  /** The field or operand that the tree reads, if it is just that. */
  arrayOf(tree: Expression): string | undefined {
    if (tree.kind === 'element') return tree.name;
    if (tree.kind !== 'name' || this.#loopOf(tree.name)) return undefined;
    const { fields, operands } = this.storage;
    return Object.hasOwn(fields, tree.name) || Object.hasOwn(operands, tree.name) ? tree.name : undefined;
  }

  isConstant(tree: Expression): boolean {
    const varies = (part: Expression) => part.kind === 'sum' || (part.kind === 'name' && this.#loopOf(part.name));
    return !partsOf(tree).some((part) => varies(part) || this.arrayOf(part));
  }

  /** The variable that holds the tree's value. */
  value(tree: Expression): string {
    if (tree.kind === 'number' || this.isConstant(tree)) return this.#constant(tree);
    if (tree.kind === 'name') return this.#loopOf(tree.name)?.variable ?? this.#element(tree.name, []);
    if (tree.kind === 'element') return this.#element(tree.name, tree.operands);
    if (tree.kind === 'sum') return this.#sum(tree.index, ...tree.operands);
    const { op } = tree;
    const operands = tree.operands.map((operand) => this.value(operand));
    const [x, y] = operands;
    if (op === 'negate') return this.let(`-${x}`, x);
    if (op === 'min' || op === 'max') return this.let(`Math.${op}(${operands.join()})`, ...operands);
    if (op !== 'floor' && op !== 'ceil') return this.let(`${x} ${op} ${y}`, x, y);
    const ofIndices = !partsOf(tree).some((part) => this.arrayOf(part));
    return this.let(`Math.${op}(${x} ${op === 'floor' ? '+' : '-'} ${ofIndices ? NEARLY : 0})`, x);
  }

  /** The same, for a value that should be a whole number. One that is no whole number stays as it is. */
  whole(tree: Expression): string {
    const x = this.value(tree);
    const divides = (part: Expression): boolean =>
      part.kind === 'apply' && !['floor', 'ceil'].includes(part.op) && (part.op === '/' || part.operands.some(divides));
    return divides(tree) ? this.let(`Math.abs(${x} - Math.round(${x})) < ${NEARLY} ? Math.round(${x}) : ${x}`, x) : x;
  }

  /** `body` runs at each point, with `count` the points before it, and `out` what the caller passes. */
  compile<Out>(body: string): (scope: Scope, arrays: Arrays, out: Out) => void {
    const [before, ...loops] = this.#loops;
    const nest = loops.reduceRight(
      (inner, { variable, statements }, depth) =>
        `for (let ${variable} = 0; ${variable} < ${this.extents[depth]}; ${variable}++) {\n${statements.join('\n')}\n${inner}\n}`,
      `${body}\ncount++;`,
    );
    const code = [
      ...this.#constants.map((_, at) => `const c${at} = constants[${at}];`),
      ...this.#arrays.map((_, at) => `const a${at} = arrays[${at}];`),
      `if (${[...this.extents, 1].join(' * ')} === 0) return;`,
      'let count = 0;',
      ...before.statements,
      nest,
    ];
    const run = new Function('constants', 'arrays', 'helpers', 'outOfRange', 'out', code.join('\n'));
    return (scope, arrays, out) => {
      const outOfRange = (site: number, index: number, extent: number, values: number[]) => {
        const { array, position, indices } = this.#subscripts[site];
        const where = describeIndices(indices, values, scope);
        const fix = Number.isInteger(index)
          ? `must be from 0 to ${extent - 1}. Check the extents under "over", and the "range" of any field that is an index`
          : 'must be a whole number. Round it with floor()';
        throw new FieldError(this.path, `${where}, index ${position + 1} of ${array} is ${index}, and ${fix}.`);
      };
      // Whole numbers stay small integers in the engine, which makes the loops several times faster.
      const constants = this.#constants.map((tree) => scope.evaluateTree(tree)).map((x) => ((x | 0) === x ? x | 0 : x));
      const given = this.#arrays.map((name) => arrays[name]);
      run(constants, given, this.#helpers, outOfRange, out);
    };
  }

  #variable(depth: number): string {
    const variable = `v${this.#depths.size}`;
    this.#depths.set(variable, depth);
    return variable;
  }

  #open(name: string): Loop {
    const loop = { name, variable: this.#variable(this.#loops.length), statements: [] };
    this.#loops.push(loop);
    return loop;
  }

  #loopOf(name: string): Loop | undefined {
    return this.#loops.findLast((loop) => loop.name === name);
  }

  #constant(tree: Expression): string {
    const key = JSON.stringify(tree, (_, part) => (typeof part === 'bigint' ? String(part) : part));
    const variable = this.#shared.get(key) ?? `c${this.#constants.push(tree) - 1}`;
    this.#shared.set(key, variable);
    return variable;
  }

  #extentsOf(name: string, subscripts: number): readonly Value[] {
    const { fields, operands } = this.storage;
    const isField = Object.hasOwn(fields, name);
    if (!isField && !Object.hasOwn(operands, name))
      throw new FieldError(this.path, `there is no field "${name}". ${suggest(name, Object.keys(fields))}`);
    const extents = isField ? fields[name].over.map(([, extent]) => extent) : operands[name];
    if (extents.length === subscripts) return extents;
    // An operand with one copy needs no index for the batch.
    if (!isField && extents[0] === 1 && extents.length === subscripts + 1) return extents.slice(1);
    const listed = isField ? fields[name].over.map(([index]) => index) : extents;
    const wanted = extents.length === 0 ? 'no index' : `an index for each of ${listed.join(', ')}`;
    throw new FieldError(this.path, `${name} takes ${wanted}, and here it has ${subscripts}.`);
  }

  #element(name: string, subscripts: readonly Expression[]): string {
    const extents = this.#extentsOf(name, subscripts.length).map((extent) => this.#constant(parseValue(extent)));
    const offset = subscripts.reduce((outer, subscript, position) => {
      const [index, extent] = [this.whole(subscript), extents[position]];
      const open = this.#loops.slice(1, Math.max(this.#leastDepth, this.#depths.get(index) ?? 0) + 1);
      const named = open.filter((loop) => loop.name !== 'h' || loop.variable === index);
      const site = this.#subscripts.push({ array: name, position, indices: named.map((loop) => loop.name) }) - 1;
      const refuse = `outOfRange(${site}, ${index}, ${extent}, [${named.map((loop) => loop.variable)}])`;
      const checked = this.let(`${index} >>> 0 === ${index} && ${index} < ${extent} ? ${index} | 0 : ${refuse}`, index);
      return this.let(`${this.let(`${outer} * ${extent}`, outer)} + ${checked}`, outer, checked);
    }, '0');
    if (!this.#arrays.includes(name)) this.#arrays.push(name);
    return this.let(`a${this.#arrays.indexOf(name)}[${offset}]`, offset);
  }

  #sum(index: string, count: Expression, term: Expression): string {
    const [end, outer] = [this.whole(count), this.#leastDepth];
    const depth = this.#loops.length - 1;
    const total = this.#variable(depth);
    const { variable, statements } = this.#open(index);
    this.#leastDepth = depth + 1;
    const added = this.value(term);
    this.#leastDepth = outer;
    this.#loops.pop();
    this.#loops[depth].statements.push(
      `let ${total} = 0;`,
      `for (let ${variable} = 0; ${variable} < ${end}; ${variable}++) {\n${statements.join('\n')}\n${total} += ${added};\n}`,
    );
    return total;
  }
}

/** Compiles once for each description and key. */
export function compiledOnce<Key extends string, Compiled>(compile: (storage: Storage, key: Key) => Compiled) {
  const known = new WeakMap<Storage, Map<Key, Compiled>>();
  return (storage: Storage, key: Key): Compiled => {
    const ofStorage = known.get(storage) ?? new Map<Key, Compiled>();
    const compiled = ofStorage.get(key) ?? compile(storage, key);
    known.set(storage, ofStorage.set(key, compiled));
    return compiled;
  };
}
