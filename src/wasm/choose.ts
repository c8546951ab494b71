// The default choice of kernel for a product, and the neighbours of a kernel that a tuner may try.

import type { WasmBackend } from '../backend.js';
import { ceilDiv, roundDown, roundUp } from '../integers.js';
import type { KernelTypes, Precision, Shape } from '../kernel/info.js';
import { isBlock } from '../tensor/element-type.js';
import type { Layout } from '../tensor/tensor.js';
import { checkTypes, UNCOMMON_TYPES } from './kernel.js';
import { blocksOf, designOf, type KernelRecipe, nameOf, parseName } from './names.js';

/** Tiles with their speeds, of which only the ratios matter. All are precompiled. */
type Candidates = Readonly<Record<`${number}x${number}`, number>>;

// Node 20's compiler issues all of a turn's loads before its arithmetic, so accumulators and loads together must fit
// in x86's fifteen vector registers. Tiles that do are sound on any engine.
const F32_DEFAULTS: Record<'node22' | 'other', Record<'relaxed' | 'plain', Candidates>> = {
  node22: { relaxed: { '6x8': 1, '3x12': 0.98, '4x8': 0.95 }, plain: { '3x12': 1, '4x8': 0.93 } },
  other: { relaxed: { '3x12': 1, '4x8': 0.95 }, plain: { '4x8': 1 } },
};

/** For 8-bit and 16-bit integers, on any engine. */
const PAIRED_TILES: Candidates = { '2x16': 1, '4x8': 0.9 };

function engine(): keyof typeof F32_DEFAULTS {
  const node = (globalThis as { process?: { versions?: { node?: string } } }).process?.versions?.node;
  return node && Number.parseInt(node, 10) >= 22 ? 'node22' : 'other';
}

/** A border tile's ops are interpreted, and its cells are stored one by one, which takes as long as this many steps. */
const BORDER_STEPS = 40;

/** Past the usual depth of a block, deeper and narrower blocks pay, since they save partial sums less often. */
const [USUAL_DEPTH, DEEP_BLOCKS] = [1024, { nc: 48, kc: 2048 }];
const [USUAL_DEPTH_OF_CODES, DEEP_BLOCKS_OF_CODES] = [2048, { nc: 512, kc: 4096 }];

/** Widening a row of tiles' A to 16 bits starts with as much work as this many multiplications. */
const PAIRED_PANEL_COST = 850;

function fastestTile(candidates: Candidates, { m, n, k }: Shape, panelCost = 0): Pick<KernelRecipe, 'mr' | 'nr'> {
  const tiles = Object.entries(candidates).map(([tile, speed]) => [...tile.split('x').map(Number), speed]);
  const cost = ([mr, nr, speed]: number[]) => {
    const cells = roundUp(m, mr) * roundUp(n, nr);
    const borderCells = cells - roundDown(m, mr) * roundDown(n, nr);
    return (cells * k) / speed + borderCells * BORDER_STEPS + ceilDiv(m, mr) * panelCost;
  };
  const [mr, nr] = tiles.reduce((best, tile) => (cost(tile) < cost(best) ? tile : best));
  return { mr, nr };
}

export const mayQuantize = ({ b }: KernelTypes, precision: Precision): boolean => precision.a === 'q8_0' && isBlock(b);

/** The layouts, where they are known, tell whether a matrix can be read in place along k or across it. */
export function defaultKernelName(
  backend: WasmBackend,
  shape: Shape,
  types: KernelTypes,
  layouts: { a?: Layout; b?: Layout } = {},
  precision: Precision = {},
): string {
  checkTypes(types);
  const { a, b, acc } = types;
  const relaxed = backend.relaxedSimd;
  const base: KernelRecipe = { a, b, mr: 4, nr: 8, relaxed: false, form: 'strided', unroll: 1, blocks: {} };
  if (acc === 'f64') return nameOf({ ...base, nr: 4 });
  if (mayQuantize(types, precision)) {
    const blocks = shape.k > USUAL_DEPTH_OF_CODES ? DEEP_BLOCKS_OF_CODES : {};
    return nameOf({ ...base, nr: 16, relaxed, form: 'quantizing', blocks });
  }
  if (UNCOMMON_TYPES.includes(b)) return nameOf(base);
  if (shape.m === 1) {
    const alongK = layouts.b ? layouts.b.strides[0] === 1 : b !== 'f32';
    const hasDot = isBlock(b) || b === 'f32' || b === 'f16' || (b === 'i8' && a !== 'i32');
    if (alongK && hasDot) return nameOf({ ...base, mr: 1, nr: 4, form: 'dot' });
    if (acc === 'f32') return nameOf({ ...base, mr: 1, nr: 24, relaxed });
  }
  if (a === 'i32' || b === 'i32') return nameOf(base);
  if (acc === 'i32') return nameOf({ ...base, ...fastestTile(PAIRED_TILES, shape, PAIRED_PANEL_COST) });
  if (shape.n === 1) {
    const alongK = (layouts.a?.strides[1] ?? 1) === 1 && (a === 'f32' || a === 'f16');
    return nameOf(alongK ? { ...base, nr: 1, form: 'dot' } : { ...base, mr: 24, nr: 1, relaxed });
  }
  const tile = fastestTile(F32_DEFAULTS[engine()][relaxed ? 'relaxed' : 'plain'], shape);
  return nameOf({ ...base, relaxed, ...tile, blocks: shape.k > USUAL_DEPTH ? DEEP_BLOCKS : {} });
}

/** Valid names one step away in block size, tile or loop form. Those that need no new module come first. */
export function neighbours(name: string): string[] {
  const recipe = parseName(name);
  const { mr, nr, form, unroll } = recipe;
  const lanes = designOf(recipe).types.acc === 'f64' ? 2 : 4;
  const changes: Partial<KernelRecipe>[] = Object.entries(blocksOf(recipe)).flatMap(([axis, size]) =>
    [size / 2, size * 2]
      .filter((next) => Number.isInteger(next) && next >= 16 && next <= 4096)
      .map((next) => ({ blocks: { ...recipe.blocks, [axis]: next } })),
  );
  if (form !== 'handwritten' && form !== 'quantizing') {
    if (nr > 1) changes.push({ nr: nr - lanes }, { nr: nr + lanes });
    if (nr === 1) changes.push({ mr: mr - lanes }, { mr: mr + lanes });
    if (nr > 1 && mr > 1) {
      changes.push({ mr: mr - 1 }, { mr: mr + 1 }, { mr: mr + 1, nr: nr - lanes }, { mr: mr - 1, nr: nr + lanes });
    }
    if (form !== 'dot') changes.push({ form: form === 'packed' ? 'strided' : 'packed' });
    changes.push({ unroll: unroll * 2 }, { unroll: unroll / 2 });
  }
  const names = changes.map((change) => nameOf({ ...recipe, ...change }));
  return [...new Set(names)].filter((other) => other !== name && isValid(other));
}

function isValid(name: string): boolean {
  try {
    designOf(parseName(name));
    return true;
  } catch {
    return false;
  }
}
