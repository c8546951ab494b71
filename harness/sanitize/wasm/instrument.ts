// Puts a call of the `check` hook before every instruction that touches memory.

import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import { assemble } from '../../../src/wasm/binary/encode.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction } from '../../../src/wasm/binary/module.js';
import type { HookedEditor } from './hooks.js';

/** An instruction that touches memory. For `grow`, the hook's address is 0 and its length counts pages. */
export interface Site {
  action: 'read' | 'write' | 'grow';
  /** The instruction's constant offset, which is added without wrapping. */
  offset: number;
  instruction: string;
  functionIndex: number;
  /** In the original module. */
  start: number;
}

/** `address` and `length` are instructions, in which `$N` is the local that holds operand N. */
interface Checks {
  operands: readonly ValueType[];
  ranges: { action: Site['action']; address: string; length: string }[];
}

const BULK_OPERANDS = ['i32', 'i32', 'i32'] as const;
const BULK_WRITE = { action: 'write', address: 'local.get $0', length: 'local.get $2' } as const;
const BULK_READ = { action: 'read', address: 'local.get $1', length: 'local.get $2' } as const;

const BULK: Readonly<Record<string, Checks>> = {
  'memory.fill': { operands: BULK_OPERANDS, ranges: [BULK_WRITE] },
  'memory.init': { operands: BULK_OPERANDS, ranges: [BULK_WRITE] },
  'memory.copy': { operands: BULK_OPERANDS, ranges: [BULK_WRITE, BULK_READ] },
  'memory.grow': { operands: ['i32'], ranges: [{ action: 'grow', address: 'i32.const 0', length: 'local.get $0' }] },
};

function checksOf({ opcode: { name, access } }: Instruction): Checks | undefined {
  if (!access) return BULK[name];
  const action = access.writes ? 'write' : 'read';
  return {
    operands: ['i32', ...access.above],
    ranges: [{ action, address: 'local.get $0', length: `i32.const ${access.bytes}` }],
  };
}

/** Appends to `sites`. The hook's last argument is an index into that list. */
export function instrument(editor: HookedEditor, owner: WasmFunction, body: readonly Instruction[], sites: Site[]) {
  const spare = new Map<string, number>();
  const localFor = (type: ValueType, position: number) => {
    const local = spare.get(type + position) ?? editor.addLocal(owner, type);
    spare.set(type + position, local);
    return local;
  };
  for (const instruction of body) {
    const checks = checksOf(instruction);
    if (!checks) continue;
    const { opcode, start, immediates } = instruction;
    const offset = opcode.access ? immediates[1] : 0;
    const locals = checks.operands.map(localFor);
    const calls = checks.ranges.map(({ action, address, length }) => {
      const site = sites.push({ action, offset, instruction: opcode.name, functionIndex: owner.index, start }) - 1;
      return `${address} ${length} i32.const ${site} ${editor.calls.check}`;
    });
    const code = [
      ...locals.toReversed().map((local) => `local.set ${local}`),
      calls.join(' ').replace(/\$(\d)/g, (_, operand) => String(locals[operand])),
      ...locals.map((local) => `local.get ${local}`),
    ];
    editor.splice(owner, { start, end: start, bytes: assemble(code.join(' ')) });
  }
}
