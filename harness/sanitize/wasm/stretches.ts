// Cuts a wasm function into stretches of straight code, and finds where control goes after each.

import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import { instructionsOf, type WasmFunction, type WasmModule } from '../../../src/wasm/binary/module.js';

export interface Stretch {
  /** In the module. The last stretch of a function is its exit, which is empty and starts past its end. */
  start: number;
  /** Up to the one that leaves the stretch. What follows a jump never runs, and is left out. */
  instructions: Instruction[];
  next: Stretch[];
  /** It opens an arm of an `if`. */
  isArm: boolean;
}

interface Label {
  /** A loop's first stretch. A jump to any other label goes to its end. */
  head?: Stretch;
  /** The stretches that go on at the end. */
  waiting: Stretch[];
  /** The stretch that ends in the `if`, until an `else` takes its other side. */
  deciding?: Stretch;
}

export const TRAPS = /^(unreachable|throw|rethrow|throw_ref)$/;

/** Throws an UnknownInstructionError at the first instruction that the opcode table lacks. */
export function stretchesOf(module: WasmModule, owner: WasmFunction): Stretch[] {
  if (!owner.body) return [];
  let current: Stretch = { start: owner.body.code, instructions: [], next: [], isArm: false };
  let isLive = true;
  const stretches = [current];
  const labels: Label[] = [{ waiting: [] }];
  const flowing = () => (isLive ? [current] : []);
  const begin = (start: number, from: readonly (Stretch | undefined)[], isArm = false) => {
    current = { start, instructions: [], next: [], isArm };
    for (const earlier of from) earlier?.next.push(current);
    stretches.push(current);
    isLive = true;
    return current;
  };
  const jump = (depth: number) => {
    const label = labels[labels.length - 1 - depth];
    if (isLive && label.head) current.next.push(label.head);
    else label.waiting.push(...flowing());
  };
  for (const instruction of instructionsOf(module, owner)) {
    const { opcode, immediates, end } = instruction;
    const { name } = opcode;
    const innermost = labels[labels.length - 1];
    if (isLive) current.instructions.push(instruction);
    if (/^(block|try|try_table)$/.test(name)) labels.push({ waiting: [] });
    else if (name === 'loop') labels.push({ waiting: [], head: begin(end, flowing()) });
    else if (name === 'if') {
      labels.push({ waiting: [], deciding: flowing()[0] });
      begin(end, flowing(), true);
    } else if (/^(else|catch|catch_all)$/.test(name)) {
      innermost.waiting.push(...flowing());
      begin(end, [innermost.deciding], true);
      innermost.deciding = undefined;
    } else if (name === 'end' || name === 'delegate') {
      labels.pop();
      begin(end, [...flowing(), ...innermost.waiting, innermost.deciding]);
    } else if (name.startsWith('br')) {
      for (const depth of new Set(immediates)) jump(depth);
      if (name === 'br' || name === 'br_table') isLive = false;
      else begin(end, flowing());
    } else if (name.startsWith('return') || TRAPS.test(name)) isLive = false;
  }
  return stretches;
}
