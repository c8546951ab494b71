// The suites of a direct kernel.
//
// Each suite varies one kind of condition thoroughly (sizes, layouts, numbers, machines) and crosses it lightly with
// the others, since many faults need two conditions at once; `mixed` draws them all at random, for faults that need
// three. Every size passes through the sizer, so the manifest admits every case. The suites share one stream of random
// numbers and run in a fixed order, so a seed always gives the same plan. `plan.ts` then cuts it to what a run can afford.

import { range } from '../../../src/integers.js';
import { SHAPE_AXES } from '../../../src/kernel/sizes.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { hidesSums } from '../../cases/data/headroom.js';
import {
  cover,
  type Factor,
  type Level,
  merge,
  pairs,
  product,
  specialLevels,
  traitFactors,
} from '../../cases/levels.js';
import { deepDepths } from '../../cases/sizes.js';
import {
  aligned,
  batches,
  type CaseSpace,
  edges,
  fastPaths,
  pastBlocks,
  remainders,
  underAllConditions,
} from '../../cases/space.js';
import { sharedSuites } from '../shared-checks/index.js';
import { widerLevels } from './likely-tile.js';
import { formulaOf } from './traits.js';

export interface DirectSpace extends CaseSpace {
  kernel: DirectSpec;
  /** The most rows that one crossing of sizes may have. */
  rows: number;
}

/** Either side of the blocks that kernels cut products into, and of 8-bit counters. */
const BLOCK_SIZES = [31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 385, 512, 515, 1027];

const everySize = ({ sizer }: CaseSpace): Factor[] => SHAPE_AXES.map((axis) => sizer.every(axis));

/** The finest sizes whose pairs fit in `rows`. */
function sizesWithin(space: CaseSpace, rows: number): Factor[] {
  const pairCount = (factors: Factor[]) => {
    const [most, next] = factors.map(({ length }) => length).sort((a, b) => b - a);
    return most * next;
  };
  return [everySize(space), remainders(space)].find((factors) => pairCount(factors) <= rows) ?? edges(space);
}

/** One axis aligned beside each remainder of the others, and two beside a ragged third. */
function partlyAligned(space: CaseSpace): Level[] {
  if (space.quick) return [];
  return SHAPE_AXES.flatMap((axis, index) => [
    ...cover(remainders(space).with(index, space.sizer.factor(axis, [256])), space.random),
    aligned(space, SHAPE_AXES.toSpliced(index, 1)),
  ]);
}

/** One axis at a time crosses the edges of cache blocks, then two, and each reaches its `max`. */
function long(space: CaseSpace): Level[] {
  const { kernel, sizer, layouts, quick, random } = space;
  const single = SHAPE_AXES.flatMap((axis, index) => {
    const { max = 0 } = sizer.rules[axis];
    const sizes = [...BLOCK_SIZES.filter((size) => !quick || size % 128 === 1), max, Math.max(0, max - 1)];
    return cover([...edges(space).with(index, sizer.factor(axis, sizes)), ...layouts], random);
  });
  if (quick) return single;
  const several: Level[] = [
    { m: 131, n: 261 },
    { m: 131, k: 523 },
    { n: 261, k: 523 },
    { m: 67, n: 69, k: 259 },
  ];
  const longest = kernel.backend === 'wasm' ? 2 ** 16 + 3 : 2 ** 12 + 3;
  return [
    ...single,
    ...several.map((sizes) => ({ ...sizer.ragged(), ...sizer.at(sizes) })),
    ...[{ m: longest }, { n: longest }, { batch: 259 }].map((size) => sizer.at(size)),
  ];
}

function deep({ kernel, sizer, layouts, numbers, quick, random }: CaseSpace): Level[] {
  const width = sizer.widths.k;
  const depths = sizer.factor('k', deepDepths(width));
  // On a software driver these few cases would be half of a quick run.
  const m = quick && kernel.backend === 'wgsl' ? 2 : Math.min(kernel.tile.mr, 8) + 1;
  const tile = sizer.at({ m, n: 2 * Math.min(kernel.tile.nr, 8) - 1 });
  const sums = numbers.families.filter(({ data }) => ['wide', 'large', 'cancelling', 'fractional'].includes(`${data}`));
  const rows = product([tile], [...depths, ...cover([depths, sums, ...layouts], random)]);
  if (quick) return rows;
  // Past 16 bits of steps, and of turns of the loop.
  const turns = kernel.backend === 'wasm' && width <= 4 ? [(2 ** 16 + 1) * width + 1] : [];
  const [steps, ...deeper] = sizer.factor('k', [2 ** 16 + width + 1, ...turns]);
  return [...rows, merge(sizer.at({ m: 2, n: 3 }), steps), ...deeper, merge(steps, { data: 'wide' })];
}

function matmul(space: DirectSpace): Level[] {
  const { kernel, sizer, traits, rows, quick, random } = space;
  const every = everySize(space);
  const others = [sizer.factor('batch', [1, 2, 3, 5]), ...traitFactors(traits, ['bind'])];
  const cube = [every, remainders(space)].find(([m, n, k]) => m.length * n.length * k.length <= rows);
  const small = [
    {},
    ...(cube ? product(...cube) : []),
    ...pairs([...sizesWithin(space, cube ? 0 : rows), ...others], random),
  ];
  // A manifest may understate its tile, so each axis is also swept past any likely width.
  const reach = quick ? 0 : kernel.backend === 'wasm' ? 35 : 18;
  const sweeps = SHAPE_AXES.map((axis, index) => [...every[index], ...sizer.factor(axis, range(reach))]);
  const large = [
    ...cover([...sweeps, ...others], random),
    ...long(space),
    ...partlyAligned(space),
    ...fastPaths(space),
    ...deep(space),
    ...widerLevels(space),
  ];
  // A fault that few cases meet could hide behind a ReLU in them all, so they run again with every sum in view.
  const hidden = hidesSums(formulaOf(kernel)) ? large.filter(({ data }) => !data) : [];
  return [...small, ...large, ...product(hidden, [{ data: 'positive' }])];
}

function layout(space: DirectSpace): Level[] {
  const { kernel, sizer, traits, layouts, rows, quick, random } = space;
  if (layouts.length === 0) return [];
  const few = sizer.at({ m: 3, n: 3, k: 3, batch: 2 });
  const far = (value: string) =>
    Object.keys(traits).flatMap((key) => (traits[key].includes(value) ? [{ [key]: value }] : []));
  // On a device every gap takes memory, so only a small tile can afford many rows.
  const varied = kernel.backend === 'wasm' && !quick ? cover([...remainders(space), batches(space)], random) : [];
  const cheap = kernel.backend === 'wasm' || Math.max(...Object.values(kernel.tile)) <= 8;
  const tiled = [sizer.ragged(), sizer.whole()];
  return [
    // At one row a stride has no effect, so each pair of layouts also meets on shapes where all have one.
    ...product(quick ? tiled.slice(0, 1) : tiled, pairs(layouts, random)),
    ...(quick ? cover : pairs)([...sizesWithin(space, rows / 4), batches(space), ...layouts], random),
    ...product([...far('huge'), merge(...far('huge'))], [few, ...(cheap ? tiled : []), ...varied]),
    ...product(far('vast'), [few]),
    ...product([...pastBlocks(space), ...fastPaths(space)], cover(layouts, random)),
  ];
}

/** Each special level of one factor with each of a later one. */
const specialPairs = (factors: readonly Factor[]): Level[] =>
  factors.flatMap((factor, index) => product(factor.slice(1), specialLevels(factors.slice(index + 1))));

/** A biting clamp or a scalar of 0 hides other faults, so each condition first runs with the rest at their simplest. */
function numbers(space: DirectSpace): Level[] {
  const { kernel, sizer, layouts, numbers, quick, random } = space;
  const thorough = kernel.backend === 'wasm' && !quick;
  const special = specialLevels(numbers.all);
  const sizes = thorough ? remainders(space) : edges(space);
  const tiled = [sizer.ragged(), sizer.whole()];
  const atEdges = () => cover([...sizes, batches(space), ...layouts], random).slice(0, quick ? 2 : undefined);
  const alone = special.flatMap((level) => product([level], [...tiled, ...pastBlocks(space), ...atEdges()]));
  const together = product(specialPairs(numbers.all), thorough ? tiled : [sizer.ragged()]);
  if (quick) return [...alone, ...together];
  const longSum = sizer.at({ m: 2, n: 3, k: deepDepths(sizer.widths.k)[1] });
  // Kernels have paths of their own for pairs such as alpha = 1 and beta = 0, each with its own edges.
  const scalarPaths = specialPairs(numbers.epilogue).flatMap((pair) =>
    product([pair], cover([...sizes, ...layouts], random)),
  );
  return [...alone, ...product(special, [longSum, ...fastPaths(space, ['k'])]), ...together, ...scalarPaths];
}

function relaxed(space: DirectSpace): Level[] {
  const { sizer, traits, numbers } = space;
  const machines = specialLevels(traitFactors(traits, ['relaxed']));
  const sizes = [sizer.whole(), { ...sizer.ragged(), k: sizer.fit('k', 67) }];
  return [...underAllConditions(space, machines), ...product(machines, numbers.families, sizes)];
}

function mixed(space: DirectSpace): Level[] {
  const { traits, layouts, numbers, rows, quick, random } = space;
  const draw = (factors: readonly Factor[], simplest: number) =>
    factors.map((factor) => (random.uniform() < simplest ? factor[0] : random.pick(factor)));
  const usual = [...everySize(space), batches(space), ...layouts];
  const rare = traitFactors(traits, ['before', 'relaxed'], ['many']);
  return range(quick ? 0 : Math.floor(rows / 4)).map(() =>
    merge(...draw(usual, 0), ...draw(numbers.all, 0.4), ...draw(rare, 0.85)),
  );
}

export const DIRECT_SUITES = { matmul, layout, numbers, relaxed, mixed, ...sharedSuites };
