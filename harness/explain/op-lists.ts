// Shorter op lists of a fused case. No other file here reads the spelling of the `ops` trait.

import type { Case } from '../model/case.js';

/** Each op with its modifiers, such as `store:i8`. A direct kernel's case has none. */
export const opsOf = ({ traits }: Case): string[] => traits.ops?.split('+') ?? [];

const nameOf = (op: string) => op.split(':')[0];

/** The case with these ops, and a store after them if they do not end in one. */
export function endingInStore(one: Case, ops: readonly string[]): Case {
  return withOps(one, nameOf(ops[ops.length - 1]) === 'store' ? ops : [...ops, 'store']);
}

const withOps = (one: Case, ops: readonly string[]): Case => ({
  ...one,
  traits: { ...one.traits, ops: ops.join('+') },
});

/** Each op by its name alone, and with its modifiers. */
export const opWordsOf = (one: Case): string[] => [...new Set(opsOf(one).flatMap((op) => [nameOf(op), op]))];

/** Half the ops, then one fewer, then one modifier fewer. */
export function fewerOps(one: Case): Case[] {
  const ops = opsOf(one);
  const half = ops.length >> 1;
  const halves = ops.length > 4 ? [withOps(one, ops.slice(half)), endingInStore(one, ops.slice(0, half))] : [];
  const without = ops.map((_, index) => ops.toSpliced(index, 1));
  const plainer = ops.flatMap((op, index) => (op === nameOf(op) ? [] : [ops.with(index, op.replace(/:[^:]*$/, ''))]));
  return [...halves, ...[...without, ...plainer].map((list) => withOps(one, list))];
}
