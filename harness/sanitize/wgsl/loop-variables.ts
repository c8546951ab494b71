// Finds a `var` that a loop declares with no initializer, and that is read before it is written. WGSL zeroes it on each
// turn, but some compilers do so only once. Each scalar is followed in each lane, so an array that is filled by an
// inner loop, or through a pointer, gives no warning.

import type { Span, Variable } from '../../../src/wgsl/language/syntax.js';
import type { DispatchState } from './dispatch-state.js';
import type { Emitter } from './emitter.js';
import type { Lanes, Register } from './lanes.js';

export class UnwrittenScalars {
  /** For each lane in turn, 1 for each scalar that this turn has not written. */
  readonly #flags: Uint8Array;
  /** The driver that has been given the warning. */
  #told?: DispatchState['driver'];

  constructor(
    private readonly state: DispatchState,
    private readonly variable: Variable,
    private readonly scalars: number,
  ) {
    this.#flags = new Uint8Array(state.width * scalars);
  }

  declare(lanes: Lanes): void {
    if (lanes.length === this.state.width) this.#flags.fill(1);
    else for (const lane of lanes) this.#flags.fill(1, lane * this.scalars, (lane + 1) * this.scalars);
  }

  write(lanes: Lanes, offsets: Register, count: number): void {
    for (let index = 0; index < lanes.length; index++) {
      const start = lanes[index] * this.scalars + offsets[lanes[index]];
      for (let at = start; at < start + count; at++) this.#flags[at] = 0;
    }
  }

  read(lanes: Lanes, offsets: Register, count: number, span: Span): void {
    const { driver } = this.state;
    if (!driver || driver === this.#told || !this.#anyUnwritten(lanes, offsets, count)) return;
    this.#told = driver;
    const { name } = this.variable;
    const places = [driver.placeOf(this.variable), driver.placeOf(span)];
    const message =
      `${name} is declared in a loop with no initializer, and line ${places[1].line} reads it before it is written. ` +
      `WGSL zeroes it on each turn, but some compilers keep the value of the turn before. Give it an initializer, as ` +
      `in "var ${name} = T();" for its type T.`;
    driver.warnings.push({ name: 'loop-variable', message, places });
  }

  #anyUnwritten(lanes: Lanes, offsets: Register, count: number): boolean {
    for (let index = 0; index < lanes.length; index++) {
      const start = lanes[index] * this.scalars + offsets[lanes[index]];
      for (let at = start; at < start + count; at++) if (this.#flags[at]) return true;
    }
    return false;
  }
}

/** To be called where the variable is declared. Undefined for one that needs no watching. */
export function emitUnwritten(emitter: Emitter, variable: Variable, scalars: number): UnwrittenScalars | undefined {
  if (!emitter.loopVariables.has(variable)) return undefined;
  const unwritten = new UnwrittenScalars(emitter.shader.state, variable, scalars);
  emitter.add((lanes) => unwritten.declare(lanes));
  return unwritten;
}
