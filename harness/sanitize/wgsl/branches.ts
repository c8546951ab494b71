// Records which branches of a shader ran, and the operands of its comparisons.

import type { SourcePlace } from '../../../src/errors.js';
import type { Expression, Span, Statement, Switch, SyntaxNode } from '../../../src/wgsl/language/syntax.js';
import { childrenOf } from '../../../src/wgsl/language/syntax.js';
import type { Typed } from '../../../src/wgsl/language/typed.js';
import { BOTH_OUTCOMES, placeId, type Reading, type Trace } from '../../model/coverage.js';
import type { Emitter } from './emitter.js';
import type { Register } from './lanes.js';

/** The first statement that runs only if a condition is false, and only if it is true. */
type Sides = [whenFalse?: Span, whenTrue?: Span];

const some = (node: SyntaxNode, test: (part: SyntaxNode) => boolean): boolean =>
  test(node) || childrenOf(node).some((child) => some(child, test));

const isSwap = (node: SyntaxNode) =>
  (node.kind === 'call' && node.callee.name === 'atomicCompareExchangeWeak') ||
  (node.kind === 'member' && /^(exchanged|old_value)$/.test(node.name));

/** Workgroups run one after another, so a compare-and-swap may never have to try again. */
const isRetryLoop = (node: SyntaxNode) =>
  node.kind === 'loop' && some(node, isSwap) && !some(node, (part) => part !== node && part.kind === 'loop');

function leaves(statement?: Statement): boolean {
  if (statement?.kind === 'block') return leaves(statement.body.at(-1));
  if (statement?.kind === 'if')
    return leaves(statement.otherwise) && statement.clauses.every(({ body }) => leaves(body));
  return /^(return|continue|break)$/.test(statement?.kind ?? '');
}

/** Whether no run can change the value: `x && false` is as fixed as `false`. */
function fixedValue(condition: Typed): number | undefined {
  if (condition.kind === 'constant') return condition.values[0];
  if (condition.kind !== 'short-circuit') return undefined;
  const deciding = Number(condition.op === '||');
  return [condition.left, condition.right].some((part) => fixedValue(part) === deciding) ? deciding : undefined;
}

export class BranchLog {
  readonly #sides = new Map<Expression, Sides>();
  readonly #retries: Span[] = [];
  /** Bit i of `taken` is set once side i has run. */
  readonly #decisions: { sides: (Span | undefined)[]; taken: number }[] = [];
  readonly #comparisons: (Reading & { span: Span })[] = [];
  /** Two kernels may share a compiled shader, but not a trace. */
  readonly #places = new WeakMap<Trace, Map<number, SourcePlace | undefined>>();

  /** Learns a function's conditions, before it is compiled. */
  survey(node: SyntaxNode, following?: SyntaxNode): void {
    if (isRetryLoop(node)) this.#retries.push(node);
    else if (node.kind === 'loop' && node.condition) this.#sides.set(node.condition, [undefined, node.body[0]]);
    else if (node.kind === 'if') {
      const { clauses, otherwise } = node;
      const rest = otherwise ? otherwise.body[0] : clauses.every(({ body }) => leaves(body)) ? following : undefined;
      for (const [index, { condition, body }] of clauses.entries()) {
        if (some(condition, isSwap)) this.#retries.push(condition);
        else this.#sides.set(condition, [clauses[index + 1]?.condition ?? rest, body.body[0]]);
      }
    }
    const children = childrenOf(node);
    const statements: readonly SyntaxNode[] = node.kind === 'block' || node.kind === 'loop' ? node.body : [];
    for (const child of children)
      this.survey(child, statements.includes(child) ? statements[statements.indexOf(child) + 1] : undefined);
  }

  /** `holds` is the value of a condition of an `if` or a loop. */
  condition(emitter: Emitter, condition: Expression, typed: Typed, holds: Register): void {
    const sides = this.#sides.get(condition);
    if (sides && fixedValue(typed) === undefined) this.decision(emitter, sides, holds);
  }

  /** `chosen` is the index of the clause that each lane takes. */
  switch(emitter: Emitter, { selector, clauses }: Switch, selected: Register, chosen: Register, values: number[]) {
    if (emitter.shader.constantIn(selected) !== undefined) return;
    const sides = clauses.map(({ body }) => body.body[0]);
    this.decision(emitter, sides, chosen);
    const constants = values.map((value) => emitter.shader.constant(value));
    const equal = constants.map((value) => emitter.apply((a, b) => Number(a === b), selected, value));
    this.comparison(emitter, { ...selector, op: '==' }, [[selected], constants], equal);
  }

  /** `chosen` indexes `sides`. */
  decision(emitter: Emitter, sides: (Span | undefined)[], chosen: Register): void {
    if (sides.some((side) => side && this.#isRetry(side))) return;
    // A bit mask holds 30 sides.
    for (let first = 0; first < sides.length; first += 30) {
      const decision = { sides: sides.slice(first, first + 30), taken: 0 };
      const all = 2 ** decision.sides.length - 1;
      this.#decisions.push(decision);
      emitter.add((lanes) => {
        for (let at = 0; at < lanes.length && decision.taken !== all; at++) {
          const side = chosen[lanes[at]] - first;
          if (side >= 0 && side < 30) decision.taken |= 1 << side;
        }
      });
    }
  }

  /** Each component of a comparison of vectors is one of its own. */
  comparison(emitter: Emitter, span: Span & { op: string }, [lefts, rights]: Register[][], results: Register[]): void {
    if (this.#isRetry(span)) return;
    for (const [part, holds] of results.entries()) {
      const [left, right] = [lefts[part % lefts.length], rights[part % rights.length]];
      const reading = { span, outcomes: 0, left: 0, right: 0, isExact: span.op === '==' || span.op === '!=' };
      this.#comparisons.push(reading);
      emitter.add((lanes) => {
        for (let at = 0; at < lanes.length && reading.outcomes !== BOTH_OUTCOMES; at++) {
          const lane = lanes[at];
          if (reading.outcomes === 0 || Math.abs(left[lane] - right[lane]) < Math.abs(reading.left - reading.right)) {
            reading.left = left[lane];
            reading.right = right[lane];
          }
          reading.outcomes |= 1 << holds[lane];
        }
      });
    }
  }

  clear(): void {
    for (const decision of this.#decisions) decision.taken = 0;
    for (const reading of this.#comparisons) reading.outcomes = 0;
  }

  /** Tells what ran since `clear`. `locate` gives nothing for an offset that is not in the user's code. */
  tell(trace: Trace, locate: (offset: number) => SourcePlace | undefined): void {
    const places = this.#places.get(trace) ?? new Map<number, SourcePlace | undefined>();
    this.#places.set(trace, places);
    const placeOf = ({ start }: Span) => {
      if (!places.has(start)) places.set(start, locate(start));
      return places.get(start);
    };
    // One macro may hold several branches, which then share a place.
    const counts = new Map<string, number>();
    const idOf = (place: SourcePlace, kind: string) => {
      const id = `${placeId(place)} ${kind}`;
      counts.set(id, (counts.get(id) ?? 0) + 1);
      return `${id} ${counts.get(id)}`;
    };
    for (const { sides, taken } of this.#decisions) {
      for (const [index, side] of sides.entries()) {
        const place = side && placeOf(side);
        const id = place && idOf(place, 'branch');
        if (id && taken) trace.branch(id, Boolean(taken & (1 << index)), () => ({ place }));
      }
    }
    for (const { span, ...reading } of this.#comparisons) {
      const place = placeOf(span);
      const id = place && idOf(place, 'comparison');
      if (id && reading.outcomes) trace.comparison(id, reading);
    }
  }

  #isRetry({ start }: Span): boolean {
    return this.#retries.some((retry) => retry.start <= start && start < retry.end);
  }
}
