// Encodes numbers, names and instructions in the WebAssembly binary format.

import { VALUE_TYPES, type ValueType } from './cursor.js';
import type { Immediates } from './instructions.js';
import type { Signature } from './module.js';
import { OPCODES } from './opcodes.js';

export function unsigned(value: number): number[] {
  return value < 0x80 ? [value] : [(value % 0x80) | 0x80, ...unsigned(Math.floor(value / 0x80))];
}

function signed(value: bigint): number[] {
  const low = Number(value & 0x7fn);
  return value >= -0x40n && value < 0x40n ? [low] : [low | 0x80, ...signed(value >> 7n)];
}

export const vector = (items: readonly number[][]): number[] => [...unsigned(items.length), ...items.flat()];

export const encodeName = (name: string): number[] => vector([...new TextEncoder().encode(name)].map((byte) => [byte]));

export function encodeType(type: ValueType): number[] {
  if (type === 'ref') throw new RangeError('A reference type without a name cannot be encoded');
  return [VALUE_TYPES[type]];
}

export function encodeSignature({ params, results }: Signature): number[] {
  return [0x60, ...vector(params.map(encodeType)), ...vector(results.map(encodeType))];
}

const floatBytes = (array: Float32Array | Float64Array) => [...new Uint8Array(array.buffer)];
const indices = (values: readonly number[]) => values.flatMap(unsigned);

const WRITERS: Readonly<Partial<Record<Immediates, (values: readonly number[]) => readonly number[]>>> = {
  none: () => [],
  index: indices,
  'two-indices': indices,
  block: () => [0x40],
  integer: ([value]) => signed(BigInt(value)),
  f32: ([value]) => floatBytes(Float32Array.of(value)),
  f64: ([value]) => floatBytes(Float64Array.of(value)),
  'sixteen-bytes': (values) => values,
  lane: (values) => values,
  memory: indices,
  'memory-lane': indices,
};

/** The immediates are as `readInstruction` gives them. A block has no type. */
function encodeInstruction(name: string, ...immediates: number[]): number[] {
  const opcode = OPCODES.get(name);
  const write = opcode && WRITERS[opcode.immediates];
  if (!opcode || !write) throw new RangeError(`The instruction "${name}" cannot be encoded`);
  return [...(opcode.prefix ? [opcode.prefix, ...unsigned(opcode.code)] : [opcode.code]), ...write(immediates)];
}

/** Encodes names, each followed by its immediates in decimal: `local.get 0 i32.const -1 i32.add`. */
export function assemble(text: string): number[] {
  return [...text.matchAll(/([a-z]\S*)((?:\s+-?\d\S*)*)/g)].flatMap(([, name, immediates]) =>
    encodeInstruction(name, ...immediates.split(/\s+/).slice(1).map(Number)),
  );
}
