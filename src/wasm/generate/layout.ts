// Generates the constants and record declarations that the fixed AssemblyScript imports.

import { SourceWriter } from '../../source-writer.js';
import { blockLengthOf, bytesFor, type ElementType, isBlock } from '../../tensor/element-type.js';
import {
  type Design,
  HANDS,
  hasPlainSweep,
  OPERAND_TYPES,
  panelOf,
  quantizedOf,
  tileLayoutOf,
  UNCOMMON_TYPES,
} from '../kernel.js';
import { packableTypes } from '../packers.js';
import { RING_BYTES } from '../quantizing.js';
import { BORDER, RECORDS, TYPE_CODES } from '../records.js';
import { STEP_NAMES, type StepName } from '../steps.js';

export const stepMember = (name: StepName): string =>
  name.replace(/(?:^|-)(.)/g, (_, letter: string) => letter.toUpperCase());

export function layoutSource(design: Design): string {
  const { rows, finishedRows, cols, width, accBytes, leftPanel, rightPanel, transposed } = tileLayoutOf(design);
  const out = new SourceWriter();
  out.line(`export type Acc = ${design.types.acc};`);
  const { relaxed, form } = design;
  const quantized = quantizedOf(design);
  const flags = {
    RELAXED: relaxed,
    PAIRED: leftPanel === 'i16',
    PACKED: form === 'packed',
    TRANSPOSED: transposed,
    QUANTIZING: Boolean(quantized),
    PLAIN_SWEEP: hasPlainSweep(design),
    BY_CODES: UNCOMMON_TYPES.includes(design.types.b),
    WIDE: Boolean(quantized?.wide),
  };
  for (const [name, value] of Object.entries(flags)) out.line(`export const ${name} = ${value};`);
  const sizes = {
    ACC_TYPE: `Type.${design.types.acc}`,
    LEFT_PANEL: `Type.${leftPanel}`,
    RIGHT_PANEL: `Type.${rightPanel}`,
    ROWS: rows,
    FINISHED_ROWS: finishedRows,
    COLS: cols,
    WIDTH: width,
    KR: design.tile.kr,
    ACC_BYTES: accBytes,
    ROW_BYTES: width * accBytes,
    TILE_BYTES: rows * width * accBytes,
    CODE_BITS: quantized?.bits,
    CODE_OFFSET: quantized?.offset,
    GROUP_STEPS: quantized?.group,
    CODE_BYTES_OF_A: quantized?.codeBytesOfA,
    RING_BYTES,
    RECORD_BYTES: quantized?.recordBytes,
    FACTOR_BYTES: quantized?.factorBytes,
    BLOCK_BYTES: quantized?.blockBytes,
  };
  for (const [name, value = 0] of Object.entries(sizes)) out.line(`export const ${name}: usize = ${value};`);

  const enums: Record<string, (readonly [string, number])[]> = {
    Type: TYPE_CODES.map((type, code) => [type, code]),
    OpKind: STEP_NAMES.map((name, code) => [stepMember(name), code]),
    Border: Object.entries(BORDER),
  };
  for (const [name, members] of Object.entries(enums)) {
    out.line().block(`export const enum ${name}`, () => {
      for (const [member, value] of members) out.line(`${member} = ${value},`);
    });
  }
  const [left, right] = HANDS.map((hand) => panelOf(design, hand));
  const byHand = {
    'isInterleaved(right: bool): bool': [right.interleaved, left.interleaved],
    'panelTypeOf(right: bool): usize': ['RIGHT_PANEL', 'LEFT_PANEL'],
    'widthOf(right: bool): usize': [right.width, left.width],
    'tileLanesOf(right: bool): usize': [right.tileLanes, left.tileLanes],
  };
  for (const [head, values] of Object.entries(byHand)) {
    out.line(`@inline export function ${head} { return right ? ${values.join(' : ')}; }`);
  }
  const isPacked = (type: ElementType) =>
    !isBlock(type) || HANDS.some((hand) => packableTypes(design, hand).includes(type));
  const types = (OPERAND_TYPES[design.types.acc] ?? []).filter(isPacked);
  // One expression each, which the optimizer folds to a constant.
  const blocks = types.filter(isBlock);
  const isAny = blocks.map((type) => `type == Type.${type}`).join(' || ') || 'false';
  const lengths = blocks.map((type) => `type == Type.${type} ? ${blockLengthOf(type)} : `).join('');
  out.line(`@inline export function isBlock(type: usize): bool { return ${isAny}; }`);
  out.line(`@inline export function blockLengthOf(type: usize): usize { return ${lengths}1; }`);
  out.line().block('@inline export function sizeOf(type: usize): usize', () => {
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
