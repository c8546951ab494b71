// Decodes instructions, keeping the offsets by which source maps and stack traces name them.

import { UsageError } from '../../errors.js';
import type { Cursor } from './cursor.js';
import { type Opcode, opcodeAt } from './opcodes.js';

export interface Instruction {
  opcode: Opcode;
  /** Its bytes within the module. */
  start: number;
  end: number;
  /** In the binary's order; a memory access has `[log2 of alignment, offset, lane?]`. Types are left out. */
  immediates: number[];
}

/** The module may well be valid, but uses a proposal that this reader does not know. */
export class UnknownInstructionError extends UsageError {}

/** Set in the alignment when a memory index follows it. */
const HAS_MEMORY_INDEX = 0x40;

function readMemoryArgument(cursor: Cursor): number[] {
  const flags = cursor.unsigned();
  if (flags & HAS_MEMORY_INDEX) cursor.unsigned();
  return [flags & ~HAS_MEMORY_INDEX, cursor.unsigned()];
}

const READERS = {
  none: () => [],
  index: (cursor) => [cursor.unsigned()],
  'two-indices': (cursor) => [cursor.unsigned(), cursor.unsigned()],
  block(cursor) {
    cursor.blockType();
    return [];
  },
  'try-table'(cursor) {
    cursor.blockType();
    // The first two kinds of handler name a tag before their label.
    return cursor.vector(() => {
      if (cursor.byte() < 2) cursor.unsigned();
      return cursor.unsigned();
    });
  },
  labels: (cursor) => [...cursor.vector(() => cursor.unsigned()), cursor.unsigned()],
  types(cursor) {
    cursor.vector(() => cursor.valueType());
    return [];
  },
  integer: (cursor) => [Number(cursor.signed())],
  f32: (cursor) => [cursor.float(4)],
  f64: (cursor) => [cursor.float(8)],
  'sixteen-bytes': (cursor) => Array.from({ length: 16 }, () => cursor.byte()),
  lane: (cursor) => [cursor.byte()],
  memory: readMemoryArgument,
  'memory-lane': (cursor) => [...readMemoryArgument(cursor), cursor.byte()],
} satisfies Record<string, (cursor: Cursor) => number[]>;

export type Immediates = keyof typeof READERS;

const FIRST_PREFIX = 0xfb;

export function readInstruction(cursor: Cursor): Instruction {
  const start = cursor.at;
  const first = cursor.byte();
  const [prefix, code] = first >= FIRST_PREFIX ? [first, cursor.unsigned()] : [0, first];
  const opcode = opcodeAt(prefix, code);
  if (!opcode) {
    const spelt = (prefix ? [prefix, code] : [code]).map((part) => `0x${part.toString(16)}`).join(' ');
    throw new UnknownInstructionError(`${cursor.file}: unknown instruction ${spelt} at byte ${start}`);
  }
  const immediates = READERS[opcode.immediates](cursor);
  return { opcode, start, end: cursor.at, immediates };
}
