// Collects the closures of one function, and hands out its registers.

import type { ScalarFunction } from '../../../src/wgsl/language/arithmetic.js';
import { loopVariablesIn } from '../../../src/wgsl/language/explicit-zeros.js';
import type { FunctionDeclaration, Variable } from '../../../src/wgsl/language/syntax.js';
import type { Typed } from '../../../src/wgsl/language/typed.js';
import { applyClosure, type Closure, copyClosure, type Register } from './lanes.js';
import type { Shader } from './shader.js';

/** WGSL has no recursion, so a function's registers are its own for good, and a statement's serve the next. */
export class Emitter {
  /** The registers of each `let` and parameter, and a pointer to each variable of the function. */
  readonly names = new Map<Typed, Register[]>();
  /** Those that a loop declares with no initializer. */
  readonly loopVariables: ReadonlySet<Variable>;
  readonly #pool: Register[] = [];
  #inUse = 0;
  #closures: Closure[] = [];

  constructor(
    readonly shader: Shader,
    declaration: FunctionDeclaration,
  ) {
    this.loopVariables = new Set(loopVariablesIn(declaration));
  }

  allocate(count: number): Register[] {
    while (this.#pool.length < this.#inUse + count) this.#pool.push(this.shader.newRegister());
    this.#inUse += count;
    return this.#pool.slice(this.#inUse - count, this.#inUse);
  }

  /** Frees whatever registers the work allocates. */
  temporarily<T>(work: () => T): T {
    const inUse = this.#inUse;
    const result = work();
    this.#inUse = inUse;
    return result;
  }

  add(closure: Closure): void {
    this.#closures.push(closure);
  }

  /** The closures that the work adds, kept apart for a branch or a loop to run. */
  collect(work: () => void): Closure[] {
    const outer = this.#closures;
    this.#closures = [];
    work();
    const closures = this.#closures;
    this.#closures = outer;
    return closures;
  }

  readonly apply = (operation: ScalarFunction, ...args: Register[]): Register => {
    const [out] = this.allocate(1);
    this.add(applyClosure(operation, out, args));
    return out;
  };

  copyOf(values: readonly Register[]): Register[] {
    const copies = this.allocate(values.length);
    this.add(copyClosure(values, copies));
    return copies;
  }
}
