// The conditions under which one kernel may run. Each kind of kernel describes its own, so a suite that is written
// against a space reaches them all.

import type { KernelInfo } from '../../src/kernel/info.js';
import { type Axis, SHAPE_AXES } from '../../src/kernel/sizes.js';
import type { Random } from '../../src/tensor/random.js';
import type { Formula } from '../model/problem.js';
import type { Costs } from './cost.js';
import type { NumberFactors } from './data/traits.js';
import { cover, type Factor, type Level, merge, product, specialLevels, type TraitTable } from './levels.js';
import type { Sizer } from './sizer.js';

export interface CaseSpace {
  kernel: KernelInfo;
  sizer: Sizer;
  traits: TraitTable;
  /** How the operands lie in memory. */
  layouts: readonly Factor[];
  /** What a case with no `ops` trait computes. */
  formula: Formula;
  numbers: NumberFactors;
  costs: Costs;
  quick: boolean;
  random: Random;
}

/** Strides between matrices show only in a batch of several. */
export const batches = ({ sizer }: CaseSpace): Factor => sizer.factor('batch', [2, 3]);

export const edges = ({ sizer }: CaseSpace): Factor[] => SHAPE_AXES.map((axis) => sizer.edges(axis));

export const remainders = ({ sizer }: CaseSpace): Factor[] => SHAPE_AXES.map((axis) => sizer.remainders(axis));

/** Each axis in turn past any likely cache block, where a second block may redo or forget part of the work. */
export function pastBlocks({ sizer, quick }: CaseSpace): Level[] {
  const long: Level[] = quick ? [{ k: 1027 }] : [{ m: 259 }, { n: 517 }, { k: 1027 }];
  return long.map((size) => sizer.at({ m: 3, n: 5, k: 3, batch: 2, ...size }));
}

/** The given axes at multiples of any likely block and the rest ragged, for a fast path that the tile does not reveal. */
export function aligned({ sizer }: CaseSpace, axes: readonly Axis[]): Level {
  return { ...sizer.ragged(), ...sizer.at(merge(...axes.map((axis) => ({ [axis]: axes.length === 1 ? 256 : 64 })))) };
}

/** Each of `alone` aligned, and then all three axes. */
export function fastPaths(space: CaseSpace, alone: readonly Axis[] = SHAPE_AXES): Level[] {
  return space.quick ? [] : [...alone.map((axis) => [axis]), SHAPE_AXES].map((axes) => aligned(space, axes));
}

/** Each of the levels at every edge, in every layout, and with every kind of number. */
export function underAllConditions(space: CaseSpace, levels: Factor): Level[] {
  const { sizer, layouts, numbers, random } = space;
  return levels.flatMap((level) =>
    product(
      [level],
      [
        ...cover([...edges(space), batches(space), ...layouts], random),
        ...pastBlocks(space),
        ...fastPaths(space, ['k']),
        ...product([sizer.ragged()], specialLevels(numbers.all)),
      ],
    ),
  );
}
