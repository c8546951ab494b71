// Reads the DWARF line tables (versions 2 to 5) that `clang -g` and `rustc -g` put in a module.

import type { Cursor } from './cursor.js';
import { codeStartOf, fixed, type LineRange, sectionNamed, text } from './dwarf.js';
import type { WasmModule } from './module.js';

const FORMS = { data2: 0x05, string: 0x08, data1: 0x0b, strp: 0x0e, udata: 0x0f, data16: 0x1e, lineStrp: 0x1f };
const CONTENTS = { path: 1, directory: 2 };
const STANDARD = { extended: 0, copy: 1, advancePc: 2, advanceLine: 3, file: 4, column: 5, constAddPc: 8, fixedPc: 9 };
const EXTENDED = { endSequence: 1, setAddress: 2 };

function readForm(module: WasmModule, cursor: Cursor, form: number): string | number {
  if (form === FORMS.string) return text(cursor);
  if (form === FORMS.udata) return cursor.unsigned();
  if (form === FORMS.strp || form === FORMS.lineStrp) {
    return text(sectionNamed(module, form === FORMS.strp ? '.debug_str' : '.debug_line_str', fixed(cursor, 4)));
  }
  const size = { [FORMS.data1]: 1, [FORMS.data2]: 2, [FORMS.data16]: 16 }[form];
  return fixed(cursor, size ?? cursor.fail('an unknown DWARF form'));
}

/** By the numbers that the line program uses. Directory 0 is the compiler's own, so paths stay relative to it. */
function readFiles(module: WasmModule, header: Cursor, version: number): string[] {
  const pathIn = (folders: string[], name: string, folder: number) =>
    folder === 0 || name.startsWith('/') ? name : `${folders[folder]}/${name}`;
  if (version < 5) {
    const [folders, files] = [[''], ['']];
    for (let name = text(header); name; name = text(header)) folders.push(name);
    for (let name = text(header); name; name = text(header)) {
      const [folder] = [header.unsigned(), header.unsigned(), header.unsigned()];
      files.push(pathIn(folders, name, folder));
    }
    return files;
  }
  const readTable = () => {
    const columns = header.vector(() => [header.unsigned(), header.unsigned()]);
    return header.vector(() => new Map(columns.map(([content, form]) => [content, readForm(module, header, form)])));
  };
  const folders = readTable().map((row) => String(row.get(CONTENTS.path)));
  return readTable().map((row) =>
    pathIn(folders, String(row.get(CONTENTS.path)), Number(row.get(CONTENTS.directory) ?? 0)),
  );
}

/** Appends to `ranges`, and gives the unit's files. */
function readUnit(module: WasmModule, unit: Cursor, ranges: LineRange[]): string[] {
  const code = codeStartOf(module);
  const version = fixed(unit, 2);
  if (version >= 5) unit.take(2);
  const header = unit.take(fixed(unit, 4));
  // Instruction lengths, which are 1 in wasm, and the default for a flag that is not needed.
  header.take(version >= 4 ? 3 : 2);
  const [lineBase, lineRange, firstSpecial] = [(header.byte() << 24) >> 24, header.byte(), header.byte()];
  const operandCounts = Array.from({ length: firstSpecial - 1 }, () => header.byte());
  const files = readFiles(module, header, version);

  const initial = { address: 0, file: 1, line: 1, column: 0 };
  let state = { ...initial };
  let open: typeof state | undefined;
  const emitRow = () => {
    if (open) {
      const { address, file, line, column } = open;
      ranges.push({ start: code + address, end: code + state.address, file: files[file] ?? module.file, line, column });
    }
    open = { ...state };
  };
  while (!unit.done) {
    const opcode = unit.byte();
    if (opcode >= firstSpecial) {
      state.address += Math.floor((opcode - firstSpecial) / lineRange);
      state.line += lineBase + ((opcode - firstSpecial) % lineRange);
      emitRow();
    } else if (opcode === STANDARD.extended) {
      const operands = unit.take(unit.unsigned());
      const extended = operands.byte();
      if (extended === EXTENDED.setAddress) state.address = fixed(operands, operands.end - operands.at);
      if (extended !== EXTENDED.endSequence) continue;
      emitRow();
      [state, open] = [{ ...initial }, undefined];
    } else if (opcode === STANDARD.copy) emitRow();
    else if (opcode === STANDARD.advancePc) state.address += unit.unsigned();
    else if (opcode === STANDARD.advanceLine) state.line += Number(unit.signed());
    else if (opcode === STANDARD.file) state.file = unit.unsigned();
    else if (opcode === STANDARD.column) state.column = unit.unsigned();
    else if (opcode === STANDARD.constAddPc) state.address += Math.floor((255 - firstSpecial) / lineRange);
    else if (opcode === STANDARD.fixedPc) state.address += fixed(unit, 2);
    else for (let left = operandCounts[opcode - 1]; left > 0; left--) unit.unsigned();
  }
  return files;
}

/** `files` is by each table's offset in its section. Throws a UsageError if the tables are damaged. */
export function readLineTables(module: WasmModule): { ranges: LineRange[]; files: Map<number, string[]> } {
  const ranges: LineRange[] = [];
  const files = new Map<number, string[]>();
  const section = sectionNamed(module, '.debug_line');
  const first = section.at;
  while (!section.done) files.set(section.at - first, readUnit(module, section.take(fixed(section, 4)), ranges));
  return { ranges, files };
}
