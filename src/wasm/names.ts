// A generated kernel's name spells the whole kernel: wasm_TYPE_MRxNR[_relaxed][_FORM][_uN][_mcN][_ncN][_kcN].

import { UsageError } from '../errors.js';
import type { KernelInfo } from '../kernel/info.js';
import { accumulatorFor, ELEMENT_TYPES, type ElementType, isBlock } from '../tensor/element-type.js';
import {
  type BlockSizes,
  checkDesign,
  type Design,
  defaultBlocks,
  type LoopForm,
  tileLayoutOf,
  UNCOMMON_TYPES,
} from './kernel.js';

export interface KernelRecipe {
  a: ElementType;
  b: ElementType;
  mr: number;
  nr: number;
  relaxed: boolean;
  /** A `handwritten` loop is in assembly/kernels/, and reads packed panels. */
  form: LoopForm | 'handwritten';
  unroll: number;
  blocks: Partial<BlockSizes>;
}

const TYPE = Object.keys(ELEMENT_TYPES).join('|');
const COUNT = '[1-9]\\d{0,4}';
const BLOCK_AXES = ['mc', 'nc', 'kc'] as const;
const NAME = new RegExp(
  `^wasm_(?:(?<a>${TYPE})x)?(?<b>${TYPE})_(?<mr>${COUNT})x(?<nr>${COUNT})(?<relaxed>_relaxed)?` +
    `(?:_(?<form>packed|dot|quantizing|handwritten))?(?:_u(?<unroll>${COUNT}))?` +
    `${BLOCK_AXES.map((axis) => `(?:_${axis}(?<${axis}>${COUNT}))?`).join('')}$`,
);

/** A's type where the name gives only B's. */
const usualLeft = (b: ElementType): ElementType => (isBlock(b) ? 'f32' : b);

export function parseName(name: string): KernelRecipe {
  const parts = NAME.exec(name)?.groups;
  if (!parts) throw new UsageError(`no wasm kernel is named '${name}'; \`tilecheck list\` shows the shipped ones`);
  const b = parts.b as ElementType;
  return {
    a: (parts.a as ElementType | undefined) ?? usualLeft(b),
    b,
    mr: Number(parts.mr),
    nr: Number(parts.nr),
    relaxed: parts.relaxed !== undefined,
    form: (parts.form as KernelRecipe['form'] | undefined) ?? 'strided',
    unroll: Number(parts.unroll ?? 1),
    blocks: Object.fromEntries(BLOCK_AXES.flatMap((axis) => (parts[axis] ? [[axis, Number(parts[axis])]] : []))),
  };
}

export function nameOf({ a, b, mr, nr, relaxed, form, unroll, blocks }: KernelRecipe): string {
  const sizes = BLOCK_AXES.map((axis) => blocks[axis] && `${axis}${blocks[axis]}`);
  const options = [relaxed && 'relaxed', form !== 'strided' && form, unroll > 1 && `u${unroll}`, ...sizes];
  return ['wasm', a === usualLeft(b) ? b : `${a}x${b}`, `${mr}x${nr}`, ...options].filter(Boolean).join('_');
}

export function designOf(recipe: KernelRecipe): Design {
  const { a, b, mr, nr, relaxed, unroll } = recipe;
  const acc = accumulatorFor(a);
  const types = { a, b, acc, c: acc === 'f32' ? a : acc };
  const form = recipe.form === 'handwritten' ? 'packed' : recipe.form;
  const { group } = tileLayoutOf({ tile: { mr, nr, kr: 1 }, types, form });
  const design = { tile: { mr, nr, kr: group * unroll }, types, form, relaxed };
  checkDesign(design);
  return design;
}

export function infoOf(name: string): KernelInfo & { abi: 'fused'; backend: 'wasm' } {
  const { tile, types, relaxed, form } = designOf(parseName(name));
  const rounding = form === 'quantizing' && { precision: { a: 'q8_0' as const } };
  return { name, abi: 'fused', backend: 'wasm', tile, types, features: relaxed ? ['relaxed-simd'] : [], ...rounding };
}

export const blocksOf = (recipe: KernelRecipe): BlockSizes => ({
  ...defaultBlocks(designOf(recipe)),
  ...recipe.blocks,
});

/** The plainest name with the same compile. Operand types matter only in linking, and block sizes at run time. */
export function moduleNameOf(name: string): string {
  const recipe = parseName(name);
  const { leftPanel, rightPanel, rows, cols } = tileLayoutOf(designOf(recipe));
  // Only a packed loop is written in terms of A and B; the others never learn that they are transposed.
  const tile = recipe.form === 'strided' || recipe.form === 'dot' ? { mr: rows, nr: cols } : {};
  if (recipe.form !== 'quantizing' && UNCOMMON_TYPES.includes(recipe.b))
    return nameOf({ ...recipe, a: leftPanel, b: UNCOMMON_TYPES[0], blocks: {} });
  return nameOf({ ...recipe, ...tile, a: leftPanel, b: rightPanel, blocks: {} });
}
