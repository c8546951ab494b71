// What the readers of DWARF sections share.

import { Cursor } from './cursor.js';
import { SECTION_IDS, type WasmModule } from './module.js';

/** The source of the module's bytes from `start` up to `end`. A line or column of 0 is unknown. */
export interface LineRange {
  start: number;
  end: number;
  file: string;
  line: number;
  column: number;
}

/** DWARF counts addresses from here. */
export const codeStartOf = ({ sections }: WasmModule): number =>
  sections.find(({ id }) => id === SECTION_IDS.code)?.start ?? 0;

export function sectionNamed({ bytes, file, sections }: WasmModule, name: string, offset = 0): Cursor {
  const section = sections.find((candidate) => candidate.name === name);
  const cursor = new Cursor(bytes, file, section?.start ?? 0, section?.end ?? 0);
  if (section) cursor.name();
  cursor.take(offset);
  return cursor;
}

export function fixed(cursor: Cursor, size: number): number {
  const { at, end } = cursor.take(size);
  return cursor.bytes.subarray(at, end).reduceRight((value, byte) => value * 256 + byte, 0);
}

export function text(cursor: Cursor): string {
  const start = cursor.at;
  while (cursor.byte() !== 0);
  return new TextDecoder().decode(cursor.bytes.slice(start, cursor.at - 1));
}
