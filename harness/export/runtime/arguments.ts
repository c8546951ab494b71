// Checks what the user of an exported module passes to it.

import { UsageError } from '../../../src/errors.js';
import type { ExportedOperand } from './spec.js';

export type Arguments = Readonly<Record<string, unknown>>;

/** By its tag, so that a Buffer is a Uint8Array, and arrays from another realm count. */
export const classOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

export const shown = (value: unknown): string =>
  typeof value === 'number' || value === undefined ? String(value) : classOf(value);

export function checkWhole(name: string, value: unknown, least = 0, greatest = 2 ** 31 - 1): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= greatest) return value;
  throw new UsageError(`${name} must be a whole number from ${least} to ${greatest}, but got ${shown(value)}.`);
}

export function checkScalar(name: string, value: unknown, { whole }: ExportedOperand): number {
  if (whole) return checkWhole(name, value, ...whole);
  if (typeof value === 'number') return value;
  throw new UsageError(`${name} must be a number, but got ${shown(value)}.`);
}

/** An operand that the epilogue lacks would otherwise do nothing, silently. */
export function checkKeys(given: Arguments, known: readonly string[]): void {
  const isObject = typeof given === 'object' && given !== null;
  const stray = isObject ? Object.keys(given).find((key) => !known.includes(key)) : shown(given);
  if (stray) throw new UsageError(`The argument is one object of { ${known.join(', ')} }, but got ${stray}.`);
}
