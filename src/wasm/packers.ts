// A compiled module holds a packer for each type that either side may have, and its driver calls two imports in their
// place. Linking points those calls at one kernel's types, so kernels share a compile yet test no type as they pack.

import { type ElementType, isBlock } from '../tensor/element-type.js';
import { ModuleEditor } from './binary/editor.js';
import { assemble } from './binary/encode.js';
import { instructionsOf, readWasm } from './binary/module.js';
import { type Design, HANDS, type Hand, OPERAND_TYPES, operandAt, tileLayoutOf, UNCOMMON_TYPES } from './kernel.js';

const IMPORTS = { left: 'packLeft', right: 'packRight' } as const;

export const packerName = (hand: Hand, type: ElementType): string => `${IMPORTS[hand]}_${type}`;

export const sourceTypeOf = (design: Design, hand: Hand): ElementType => design.types[operandAt(design, hand)];

/** Every type that can be packed into this side's panels. */
export function packableTypes(design: Design, hand: Hand): readonly ElementType[] {
  const panelType = tileLayoutOf(design)[`${hand}Panel`];
  const { form, types } = design;
  if ((form === 'dot' || form === 'quantizing') && hand === 'right') return [panelType];
  const all = (OPERAND_TYPES[types.acc] ?? []).filter((type) => type !== 'i32' || panelType === 'i32');
  if (form !== 'quantizing' && !UNCOMMON_TYPES.includes(types.b))
    return all.filter((type) => !UNCOMMON_TYPES.includes(type));
  return operandAt(design, hand) === 'b' ? UNCOMMON_TYPES : all.filter((type) => !isBlock(type));
}

/** A call keeps its size in any module of under 128 functions, so the source map still holds. */
export function linkPackers(compiled: Uint8Array, design: Design): Uint8Array {
  const module = readWasm(compiled);
  const targets = new Map(
    HANDS.map((hand) => [
      module.imports.find(({ module: from, name }) => from === 'packers' && name === IMPORTS[hand])?.index,
      module.exports.find(({ name }) => name === packerName(hand, sourceTypeOf(design, hand)))?.index,
    ]),
  );
  const editor = new ModuleEditor(module);
  for (const owner of module.functions) {
    for (const { opcode, immediates, start, end } of instructionsOf(module, owner)) {
      const target = opcode.name === 'call' ? targets.get(immediates[0]) : undefined;
      if (target !== undefined) editor.splice(owner, { start, end, bytes: assemble(`call ${target}`) });
    }
  }
  return editor.finish().bytes;
}
