// Which stretches of a wasm function are branches, and which of its comparisons are worth watching.

import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmModule } from '../../../src/wasm/binary/module.js';
import type { Probe } from './recording-code.js';
import { type Stretch, TRAPS } from './stretches.js';

const COMPARISON = /^[if](32|64)\.(eq|ne|[lg][te](_[su])?)$/;
const STRUCTURE = /^(block|loop|else|end|nop|br)$/;
const ABORTS = /^(abort|_?exit|proc_exit|__assert_fail)$/;
const MOST_TABLE_ENTRIES = 16;

/** The stretches from which every path traps, or calls a function that does. `functions` is by index. */
export function doomedStretches(module: WasmModule, functions: readonly (readonly Stretch[])[]): Set<Stretch> {
  const doomed = new Set<Stretch>();
  const neverReturns = (index: number) =>
    ABORTS.test(module.functions[index].name?.replace(/^.*\//, '') ?? '') || doomed.has(functions[index][0]);
  const stops = ({ opcode: { name }, immediates }: Instruction) =>
    name === 'call' ? neverReturns(immediates[0]) : TRAPS.test(name);
  const all = functions.flat().reverse();
  for (let before = -1; before < doomed.size; ) {
    before = doomed.size;
    for (const stretch of all) {
      const { instructions, next } = stretch;
      if ((next.length > 0 && next.every((one) => doomed.has(one))) || instructions.some(stops)) doomed.add(stretch);
    }
  }
  return doomed;
}

/** Whether the instruction at `index` yields a number that was fixed when the module was compiled. */
function isConstant(module: WasmModule, instructions: readonly Instruction[], index: number): boolean {
  if (index < 0) return false;
  const { opcode, immediates } = instructions[index];
  const before = (count: number) => isConstant(module, instructions, index - count);
  if (opcode.name === 'global.get') return !module.globals[immediates[0]].mutable;
  if (opcode.name.endsWith('.eqz')) return before(1);
  if (!COMPARISON.test(opcode.name)) return opcode.name.endsWith('.const');
  return /\.(const|get)$/.test(instructions[index - 1]?.opcode.name) && before(1) && before(2);
}

/** The instructions that do something. An arm that only jumps is a `break` or a `continue` of the source. */
export function workOf({ instructions, isArm }: Stretch): Instruction[] {
  const work = instructions.filter(({ opcode }) => !STRUCTURE.test(opcode.name));
  return work.length === 0 && isArm ? instructions.filter(({ opcode }) => opcode.name === 'br') : work;
}

/** The first code that each side of the stretch's decision leads to, if it ends in one. */
export function branchesAfter(module: WasmModule, stretch: Stretch, doomed: ReadonlySet<Stretch>): Stretch[] {
  const { instructions, next } = stretch;
  if (next.length < 2 || isConstant(module, instructions, instructions.length - 2)) return [];
  const sides = next.filter((side) => !doomed.has(side));
  // What is left of an assertion is no choice.
  if (sides.length < 2) return [];
  return sides.flatMap((side) => {
    const passed = new Set<Stretch>();
    let code: Stretch | undefined = side;
    for (; code && workOf(code).length === 0 && !passed.has(code); code = code.next[0]) passed.add(code);
    const [first, second] = code ? workOf(code) : [];
    // `a && b` and `a || b` compile to an `if` with a bare truth value in one arm.
    const isTruthValue = !second && first?.opcode.name === 'i32.const' && [0, 1].includes(first.immediates[0]);
    return code && first && !isTruthValue ? [code] : [];
  });
}

function probesAt(module: WasmModule, instructions: readonly Instruction[], index: number): Probe[] {
  const instruction = instructions[index];
  const { name } = instruction.opcode;
  const type = (/^[if]\d\d/.exec(name)?.[0] ?? 'i32') as ValueType;
  if (COMPARISON.test(name)) return isConstant(module, instructions, index) ? [] : [{ instruction, type }];
  if (!/^(if|br_if|br_table|select)|\.eqz$/.test(name) || isConstant(module, instructions, index - 1)) return [];
  if (name === 'br_table') {
    const labels = instruction.immediates;
    const entries = [...new Set(labels)].map((label) => labels.indexOf(label)).slice(0, MOST_TABLE_ENTRIES);
    return entries.map((against) => ({ instruction, type, against }));
  }
  // A truth value tells no distance. The comparison that made it does.
  const feeder = instructions[index - 1]?.opcode.name ?? 'call';
  const isTruthValue = COMPARISON.test(feeder) || /eqz$|^call|_true$/.test(feeder);
  return isTruthValue ? [] : [{ instruction, type, against: 0 }];
}

export function probesIn(module: WasmModule, stretch: Stretch, doomed: ReadonlySet<Stretch>): Probe[] {
  if (doomed.has(stretch)) return [];
  const { instructions, next } = stretch;
  const probes = instructions.flatMap((_, index) => probesAt(module, instructions, index));
  const asserts = next.length === 2 && next.some((side) => doomed.has(side));
  return asserts ? probes.slice(0, -1) : probes;
}
