// Generates the constants and record declarations that the fixed AssemblyScript imports.

import { SourceWriter } from '../../source-writer.js';
import { bytesFor } from '../../tensor/element-type.js';
import { type Design, geometryOf, OPERAND_TYPES } from '../kernel.js';
import { BORDER, RECORDS, TYPE_CODES } from '../records.js';
import { STEP_NAMES, type StepName } from '../steps.js';

export const stepMember = (name: StepName): string =>
  name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());

export function layoutSource(design: Design): string {
  const { rows, cols, width, accBytes, leftPanel, rightPanel, transposed } = geometryOf(design);
  const out = new SourceWriter();
  out.line(`export type Acc = ${design.types.acc};`);
  const flags = {
    RELAXED: design.relaxed,
    PAIRED: leftPanel === 'i16',
    PACKED: design.form === 'packed',
    DOT: design.form === 'dot',
    TRANSPOSED: transposed,
  };
  for (const [name, value] of Object.entries(flags)) out.line(`export const ${name} = ${value};`);
  const sizes = {
    ACC_TYPE: `Type.${design.types.acc}`,
    LEFT_PANEL: `Type.${leftPanel}`,
    RIGHT_PANEL: `Type.${rightPanel}`,
    ROWS: rows,
    COLS: cols,
    WIDTH: width,
    KR: design.tile.kr,
    ACC_BYTES: accBytes,
    ROW_BYTES: width * accBytes,
    TILE_BYTES: rows * width * accBytes,
  };
  for (const [name, value] of Object.entries(sizes)) out.line(`export const ${name}: usize = ${value};`);

  const enums: Record<string, (readonly [string, number])[]> = {
    Type: TYPE_CODES.map((type, code) => [type, code]),
    Step: STEP_NAMES.map((name, code) => [stepMember(name), code]),
    Border: Object.entries(BORDER),
  };
  for (const [name, members] of Object.entries(enums)) {
    out.line().block(`export const enum ${name}`, () => {
      for (const [member, value] of members) out.line(`${member} = ${value},`);
    });
  }
  out.line().block('@inline export function sizeOf(type: usize): usize', () => {
    const types = OPERAND_TYPES[design.types.acc] ?? [];
    for (const type of types.slice(1)) out.line(`if (type == Type.${type}) return ${bytesFor(type, 1)};`);
    out.line('return ACC_BYTES;');
  });
  for (const [name, fields] of Object.entries(RECORDS)) {
    out.line().block(`@unmanaged export class ${name}`, () => {
      for (const field of fields) out.line(`${field}: usize;`);
    });
  }
  return out.toString();
}
