// Works out a manifest's values where a whole number or a given type is needed.

import { UsageError } from '../../errors.js';
import { bytesFor, type ElementType, isInteger } from '../../tensor/element-type.js';
import type { MappedText } from '../../text/mapped-text.js';
import { fillPlaceholders } from '../../text/placeholders.js';
import { namesIn, type Scope, type Value } from '../expression.js';
import type { DirectSpec } from './kernel.js';

/** One scratch buffer may hold this much. */
export const MAX_SCRATCH_BYTES = 1 << 30;

function whyNotWhole(names: readonly string[]): string {
  if (names.some((name) => /^(ld|stride|offset)/.test(name))) return 'State the strides\' "align" under "contract"';
  if (names.some((name) => /^([mnk]|batch)$/.test(name))) return 'Give the size a "multipleOf" under "shape"';
  return 'See that its type and its place in the call are right';
}

export function wholeValue(scope: Scope, value: Value, least: number, greatest: number): number {
  const result = scope.evaluate(value);
  if (Number.isInteger(result) && result >= least && result <= greatest) return result;
  const names = namesIn(value);
  const given = names.map((name) => `${name} = ${scope.evaluate(name)}`).join(', ');
  const stated = JSON.stringify(value) + (given ? ` is ${result} when ${given}` : ` is ${result}`);
  if (Number.isInteger(result)) throw new UsageError(`${stated}, and must be from ${least} to ${greatest}.`);
  const fix = `${whyNotWhole(names)}, or round it with ceil() or floor()`;
  throw new UsageError(`${stated}, and a whole number is needed. ${fix}.`);
}

/** An integer may be given signed or unsigned, since the bits are the same. */
export function typedValue(scope: Scope, value: Value, type: ElementType): number {
  if (!isInteger(type)) return scope.evaluate(value);
  const span = 2 ** (8 * bytesFor(type, 1));
  const whole = wholeValue(scope, value, -span / 2, span - 1);
  const signed = whole >= span / 2 ? whole - span : whole;
  return type === 'u8' ? signed & 0xff : signed;
}

export const scratchBytes = (spec: DirectSpec, scope: Scope, name: string): number =>
  wholeValue(scope, spec.scratch[name], 0, MAX_SCRATCH_BYTES);

/** A case whose heap would not fit in the memory is left out, like any other that is too large. */
export const heapBytes = ({ contract }: DirectSpec, scope: Scope, most = Number.MAX_SAFE_INTEGER): number =>
  wholeValue(scope, contract.heap ?? 0, 0, most);

/** The source for one call. */
export const fillTemplate = (template: MappedText, scope: Scope): MappedText =>
  fillPlaceholders(template, (expression) => scope.evaluate(expression));
