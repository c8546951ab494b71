// Reads where calls were inlined from DWARF 4, which clang and rustc write for wasm unless told otherwise.

import type { Cursor } from './cursor.js';
import { codeStartOf, fixed, type LineRange, sectionNamed, text } from './dwarf.js';
import type { WasmModule } from './module.js';

const TAGS = { unit: 0x11, inlinedCall: 0x1d };
const ATTRIBUTES = { lineTable: 0x10, low: 0x11, high: 0x12, ranges: 0x55 };
/** The attributes of a call's file, line and column. */
const PLACE = [0x58, 0x59, 0x57];

/** The forms that are a number of 0, 1, 2, 4 or 8 bytes, with 32-bit addresses. */
const FORMS_BY_SIZE = [
  [0x19],
  [0x0b, 0x0c, 0x11],
  [0x05, 0x12],
  [0x01, 0x06, 0x0e, 0x10, 0x13, 0x17],
  [0x07, 0x14, 0x20],
];
const FORMS = { string: 0x08, block: 0x09, shortBlock: 0x0a, signed: 0x0d, unsigned: 0x0f, expression: 0x18 };

/** In a list of ranges, it marks a new base. */
const NO_ADDRESS = 2 ** 32 - 1;

type Entry = Map<number, number>;

/** The value, if it is an unsigned number. */
function readForm(cursor: Cursor, form: number): number {
  const size = FORMS_BY_SIZE.findIndex((forms) => forms.includes(form));
  if (size >= 0) return fixed(cursor, size && 2 ** (size - 1));
  if (form === FORMS.unsigned || form === FORMS.signed) return cursor.unsigned();
  if (form === FORMS.string) text(cursor);
  else if (form === FORMS.shortBlock) cursor.take(cursor.byte());
  else if (form === FORMS.block || form === FORMS.expression) cursor.take(cursor.unsigned());
  else cursor.fail('an unknown DWARF form');
  return 0;
}

/** Pairs of numbers, up to two zeros. */
function* pairs(read: () => number): Generator<[number, number]> {
  for (let pair: [number, number] = [read(), read()]; pair[0] || pair[1]; pair = [read(), read()]) yield pair;
}

function* entriesOf(module: WasmModule, unit: Cursor): Generator<[tag: number, Entry]> {
  const table = sectionNamed(module, '.debug_abbrev', fixed(unit, 4));
  const shapes = new Map<number, { tag: number; fields: [number, number][] }>();
  for (let code = table.unsigned(); code !== 0; code = table.unsigned()) {
    const [tag] = [table.unsigned(), table.byte()];
    shapes.set(code, { tag, fields: [...pairs(() => table.unsigned())] });
  }
  unit.byte();
  while (!unit.done) {
    // No shape has the code 0, which ends a list of children.
    const shape = shapes.get(unit.unsigned());
    if (shape) yield [shape.tag, new Map(shape.fields.map(([name, form]) => [name, readForm(unit, form)]))];
  }
}

function* extentsOf(module: WasmModule, entry: Entry, unit: Entry): Generator<[number, number]> {
  const [low, list] = [entry.get(ATTRIBUTES.low), entry.get(ATTRIBUTES.ranges)];
  if (low !== undefined) yield [low, low + (entry.get(ATTRIBUTES.high) ?? 0)];
  if (list === undefined) return;
  const cursor = sectionNamed(module, '.debug_ranges', list);
  let base = unit.get(ATTRIBUTES.low) ?? 0;
  for (const [start, end] of pairs(() => fixed(cursor, 4))) {
    if (start === NO_ADDRESS) base = end;
    else yield [base + start, base + end];
  }
}

/** The code of each inlined call with the place of the call, outer calls first. `files` is from `readLineTables`. */
export function readInlinedCalls(module: WasmModule, files: ReadonlyMap<number, string[]>): LineRange[] {
  const calls: LineRange[] = [];
  const code = codeStartOf(module);
  for (const section = sectionNamed(module, '.debug_info'); !section.done; ) {
    const cursor = section.take(fixed(section, 4));
    if (fixed(cursor, 2) !== 4) continue;
    let unit: Entry = new Map();
    for (const [tag, entry] of entriesOf(module, cursor)) {
      if (tag === TAGS.unit) unit = entry;
      if (tag !== TAGS.inlinedCall) continue;
      const [index, line, column] = PLACE.map((attribute) => entry.get(attribute) ?? 0);
      const file = files.get(unit.get(ATTRIBUTES.lineTable) ?? 0)?.[index] ?? module.file;
      for (const [start, end] of extentsOf(module, entry, unit)) {
        calls.push({ start: code + start, end: code + end, file, line, column });
      }
    }
  }
  return calls;
}
