// A fused kernel's suite `large`. The shapes that every kernel gets run a plain product. An op costs a pass over every
// cell, so the ops run on three shapes of their own: a tall output, a wide one, and deep weights.

import { ceilDiv, roundUp } from '../../../src/integers.js';
import type { KernelInfo, Shape } from '../../../src/kernel/info.js';
import { ELEMENT_TYPES } from '../../../src/tensor/element-type.js';
import { cover, type Level } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { MOST_AT_ONCE } from '../../model/values.js';
import { FORMATS } from '../../reference/formats.js';
import { large } from '../shared-checks/large.js';
import { WIDE } from './layouts.js';
import { fewestLists, LAYER_OPS } from './op-lists.js';
import { layoutFactors } from './suites.js';

const LEAST = { rows: 2 ** 11, columns: 2 ** 13, depth: 2 ** 12, cells: 2 ** 16, weights: 2 ** 20 };

/** Primes. A deep column takes long to draw, so there are fewer. */
const PERIOD = { shallow: 127, deep: 31 };

/** For all the op lists on one shape, on a software driver. Idle lanes count among the products. */
const MOST = { workgroups: 4500, products: 2 ** 26 };

/** The cells of a tile that the shapes with ops hold whole. */
const SMALL_TILE = 4 * 32;

const multiplies = ({ ops }: Level) => String(ops).startsWith('matmul');

/** Where one operand is far larger than the output, drawing it is most of the cost, and a period saves that. */
function withPeriod(level: Level): Level {
  const { m = 1, n = 1, k = 1 } = level;
  const period = k < LEAST.depth ? PERIOD.shallow : PERIOD.deep;
  const isThin = Math.min(m, n) < period && Math.max(m, n) > 4 * period;
  return isThin && m * n <= MOST_AT_ONCE ? { ...level, period } : level;
}

/** The three shapes, with `rows` and `columns` on their short sides. */
function longShapes({ random }: CaseSpace, rows: number, columns: number): Shape[] {
  const past = (size: number) => (Math.ceil(size) + random.integer(1, 32)) | 1;
  return [
    { m: past(Math.max(LEAST.rows, LEAST.cells / columns)), n: columns, k: 3 },
    { m: rows, n: past(LEAST.columns), k: 3 },
    { m: rows, n: past(LEAST.weights / LEAST.depth), k: past(LEAST.depth) },
  ];
}

/** Each list with numbers that show its ops: limits that bite in some cells, and values that a narrow type must round. */
function listsOf(kernel: KernelInfo): Level[] {
  const { ops, conversions } = fewestLists(kernel);
  const layer = kernel.backend === 'wasm' && !kernel.origin ? [LAYER_OPS] : [];
  // Small integers would leave an integer scaling nothing to shift out.
  const data = FORMATS[kernel.types.acc].integer ? 'fractional' : 'exact';
  return [
    ...[...ops, ...layer].map((list) => ({ ops: list, data, clamp: 'mixed' })),
    ...conversions.map((list) => ({ ops: list, data: 'fractional' })),
  ];
}

/**
 * Whole tiles take the ops in registers, and ragged ones by way of scratch, so each shape has both.
 * Each layout of A and B has its own packer, so the lists take turns at them.
 */
function wasmLevels(space: CaseSpace, lists: readonly Level[]): Level[][] {
  const { kernel, random } = space;
  const { mr, nr } = kernel.tile;
  const [a, b] = layoutFactors(kernel, 'a', 'b');
  // The first two layouts are the two orders, and the others change only strides.
  const layouts = [a.slice(0, 2), [...b.slice(0, 2), { b: 'packed' }]];
  return longShapes(space, Math.max(mr, 4) + 1, nr + 1).map((shape) => {
    const turns = cover(layouts, random);
    const order = random.shuffle(lists).sort((left, right) => Number(multiplies(right)) - Number(multiplies(left)));
    return order.map((list, index) => ({ ...shape, ...list, ...(multiplies(list) && turns[index]) }));
  });
}

/** How many op lists a shader can run on one shape. */
function affordableLists({ kernel: { tile, origin }, costs }: CaseSpace, { m, n, k }: Shape): number {
  // A user's k loop may be slow, and has met such weights in a plain product.
  if (origin && k > LEAST.depth) return 0;
  const workgroups = ceilDiv(m, tile.mr) * ceilDiv(n, tile.nr);
  const products = workgroups * tile.mr * tile.nr * k;
  return costs.onGpu ? Infinity : Math.ceil(Math.min(MOST.workgroups / workgroups, MOST.products / products));
}

/**
 * On a software driver, every list on every shape would add a quarter to a short check, so there each list takes one
 * shape, which the seed chooses. The check of a shader for quantized weights takes twice as long anyway.
 */
const dealsLists = ({ kernel, costs }: CaseSpace) =>
  !costs.onGpu && !kernel.origin && ELEMENT_TYPES[kernel.types.b].bits >= 16;

/**
 * The ops take one cell or run at a time wherever it lies in a tile, so the short sides stay within one workgroup.
 * The lists that a software driver cannot afford on deep weights keep the depth, and lose columns.
 */
function wgslLevels(space: CaseSpace, lists: readonly Level[]): Level[][] {
  const [rows, columns] = [4, 31];
  const isDealt = dealsLists(space);
  const levels = longShapes(space, rows, columns).map((shape, turn, shapes) => {
    const on = ({ m, n, k }: Shape, list: Level) => {
      const widths = [n, roundUp(n, WIDE)];
      // Only a list with no product is cheap enough to run at both.
      const chosen = multiplies(list) ? [widths[(turn + lists.indexOf(list)) % 2]] : widths;
      return chosen.map((width) => ({ m, n: width, k, ...list }));
    };
    const own = isDealt ? lists.filter((_, index) => index % shapes.length === turn) : lists;
    const [order, affordable] = [space.random.shuffle(own), affordableLists(space, shape)];
    const narrower = shape.k > LEAST.depth ? order.slice(affordable) : [];
    return [
      ...order.slice(0, affordable).flatMap((list) => on(shape, list)),
      ...narrower.flatMap((list) => on({ ...shape, n: columns }, list)),
    ];
  });
  const hasAll = (some: Level[]) => new Set(some.map(({ ops }) => ops)).size === lists.length;
  if (!space.kernel.origin && !levels.every(hasAll))
    space.costs.note?.('on a software driver, some large shapes ran a sample of the ops');
  return levels;
}

function opLevels(space: CaseSpace): Level[] {
  const { kernel, random } = space;
  const byShape = (kernel.backend === 'wasm' ? wasmLevels : wgslLevels)(space, random.shuffle(listsOf(kernel)));
  // Beside a user's k loop the ops are still the library's, which the shipped kernels cover.
  return byShape.flatMap((levels) => (kernel.origin ? levels.filter(multiplies).slice(0, 1) : levels));
}

/** A shader's whole tile may be too large for the ops and for the longest shapes, so it has plain products here. */
function wholeTileLevels(space: CaseSpace): Level[] {
  const { backend, tile } = space.kernel;
  if (backend !== 'wgsl' || tile.mr * tile.nr <= SMALL_TILE) return [];
  return longShapes(space, tile.mr, tile.nr).map(({ m, n, k }) => ({
    m,
    // The shared shapes have whole tiles beside large weights.
    n: roundUp(k > LEAST.depth ? tile.nr : n, WIDE),
    k: roundUp(k, Math.max(WIDE, tile.kr)),
  }));
}

export function largeWithOps(space: CaseSpace): Level[] {
  if (space.quick) return [];
  const shared = large.levels(space);
  const own = [...wholeTileLevels(space), ...opLevels(space)].map((level) => space.sizer.at(level));
  return [...shared, ...own].map(withPeriod);
}
