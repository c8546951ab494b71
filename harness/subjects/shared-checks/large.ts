// Shapes past those that a tile suggests, where real kernels change their path.
//
// Landmarks are the same for every kernel: each axis of the model shapes at full length, and outputs, weights and work
// past the limits that code tends to have. One that is too costly is named in a note.
// The other shapes come from the constants in the kernel's own code, each read
// as a length, a count of tiles, an area and a volume. The axes that a shape is not about stay small, to keep it cheap.

import { range } from '../../../src/integers.js';
import { AXES, type Axis, SHAPE_AXES, type Sizes } from '../../../src/kernel/sizes.js';
import { type Level, merge } from '../../cases/levels.js';
import { mine } from '../../cases/mined/constants.js';
import type { SizeLimit } from '../../cases/mined/wasm.js';
import { ascending } from '../../cases/sizes.js';
import type { CaseSpace } from '../../cases/space.js';
import { spend } from '../../cases/spend.js';
import { modelShapes } from '../../files/shapes.js';
import type { SharedCheck } from './check.js';
import { plainScalars } from './fast-paths.js';

/** The most seconds for one landmark, long limit or overflow, and the seconds for all the shapes of each other kind. */
const SECONDS = {
  wasm: { landmark: 2, limit: 8, overflow: Infinity, further: 0.35, models: 0.2, cheap: 0.5, mined: 0.6 },
  wgsl: { landmark: 5, limit: 8, overflow: 20, further: 0.5, models: 0.3, cheap: 0.5, mined: 1.5 },
};

/** A fused kernel's paths for large shapes are the library's, and its suite `memory` takes them at small sizes too. */
const FUSED_LANDMARK = 2;

/** The further seconds that a fused kernel's whole tiles may cost in one landmark. */
const WHOLE_TILE_SECONDS = 0.1;

/** A fused kernel's whole tiles pass the smaller constants anyway. */
const LEAST_TILED_CONSTANT = 2 ** 11;

/** A wider tile is costly, and the few rows or columns of the other shapes make a ragged one. */
const WIDEST_WITH_REMAINDER = 16;

/** Mined shapes that take no more seconds than this go first, so that a few costly ones do not crowd them out. */
const CHEAP = 0.015;

const MOST_MINED_LENGTH = 2 ** 20;

/** A buffer that overflows shows it only once the excess has left the module's own memory. */
const WELL_PAST = 1.25;

const AREAS = [
  ['m', 'n'],
  ['n', 'k'],
  ['m', 'k'],
] as const;

const FEW = { m: 2, n: 3, k: 3, batch: 1 };

/** The given sizes, beside a few rows, columns and steps. */
const beside = ({ sizer }: CaseSpace, sizes: Partial<Sizes>): Level => sizer.at({ ...FEW, ...sizes });

/**
 * The shape with a whole tile and a ragged one on each axis that had only a few. A remainder of all ones, such as
 * 7 = 4 + 2 + 1, takes each loop of a kernel that halves its count of rows. Nine k steps turn an unrolled loop.
 */
function withWholeTiles({ sizer }: CaseSpace, shape: Level): Level {
  const { m, n, k } = sizer.widths;
  const ragged = (width: number, most: number) =>
    width + (width > WIDEST_WITH_REMAINDER ? 0 : Math.min(width - 1, most));
  const least = sizer.at({ m: ragged(m, 7), n: ragged(n, 3), k: Math.max(k, 9) });
  return {
    ...shape,
    ...merge(...SHAPE_AXES.map((axis) => ({ [axis]: Math.max(shape[axis] ?? 0, least[axis] ?? 0) }))),
  };
}

/** A fused kernel has other code for whole tiles, so it gets them where they cost little more. */
function filled(space: CaseSpace, shape: Level): Level {
  if (space.kernel.abi !== 'fused') return shape;
  const { m, n, k } = withWholeTiles(space, shape);
  const secondsOf = (level: Level) => space.costs.secondsOf(space.sizer.caseOf('', level));
  const most = Math.min(secondsOf(shape) + WHOLE_TILE_SECONDS, FUSED_LANDMARK);
  return (
    [
      { ...shape, m, n, k },
      { ...shape, m, n },
    ].find((level) => secondsOf(level) <= most) ?? shape
  );
}

/** The axes share `total` about equally and together pass it. One that the manifest holds low leaves more to the rest. */
function past(space: CaseSpace, total: number, axes: readonly Axis[], given: Partial<Sizes> = {}): Level {
  const { sizer, random } = space;
  const most = (axis: Axis) => sizer.rules[axis].max ?? Number.MAX_VALUE;
  const sizes = { ...given };
  let left = total;
  for (const [index, axis] of axes.toSorted((a, b) => most(a) - most(b)).entries()) {
    const size = sizer.fit(axis, Math.ceil(left ** (1 / (axes.length - index))) + random.integer(1, 7));
    sizes[axis] = size;
    left /= size;
  }
  return beside(space, sizes);
}

/** A cube, and then each axis in turn past the usual blocks, since a path for large products tends to be blocked. */
function volumes(space: CaseSpace, total: number): Level[] {
  const long = (['k', 'n', 'm'] as const).map((axis) => {
    const size = space.sizer.fit(axis, Math.max(523, Math.ceil(2 * Math.cbrt(total))));
    return past(
      space,
      total / size,
      SHAPE_AXES.filter((other) => other !== axis),
      { [axis]: size },
    );
  });
  return [long[0], past(space, total, SHAPE_AXES), ...long.slice(1)];
}

/** The shapes that every kernel gets, by what a note calls them. */
function landmarks(space: CaseSpace): Record<string, Level> {
  const { kernel, sizer, costs } = space;
  const longest = (axis: 'm' | 'n' | 'k') => Math.max(...modelShapes().map((shape) => shape[axis]));
  return {
    ...Object.fromEntries(
      SHAPE_AXES.map((axis) => [`the longest ${axis} of a model`, beside(space, { [axis]: longest(axis) })]),
    ),
    // A signed 16-bit count is negative here, and right again just past 2¹⁶.
    ...Object.fromEntries(
      SHAPE_AXES.map((axis) => [
        `a ragged ${axis} past 2¹⁵`,
        filled(space, beside(space, { [axis]: 2 ** 15 + 2 ** 9 + 43 })),
      ]),
    ),
    'an output past 2²⁰ cells': filled(space, past(space, 2 ** 20, ['m', 'n'])),
    'weights past 2²⁰ elements': filled(space, past(space, WELL_PAST * 2 ** 20, ['n', 'k'])),
    // A flat dispatch has many workgroups on one long row. Any other needs both axes.
    ...(kernel.backend === 'wgsl' && {
      'a grid past 65,535 workgroups': past(space, 2 ** 16 * sizer.widths.m * sizer.widths.n, ['m', 'n'], { k: 1 }),
    }),
    ...(costs.onGpu && { 'a product past 2³² multiplications': past(space, 2 ** 32, SHAPE_AXES) }),
  };
}

function furtherShapes(space: CaseSpace): Level[][] {
  return [
    // The square of the long axis passes 2³², as a multiplication by its reciprocal may not.
    beside(space, { m: 2 ** 16 + 2 ** 12 + 1, n: 5 }),
    past(space, WELL_PAST * 2 ** 20, ['m', 'k']),
    volumes(space, 2 ** 24)[0],
    // A fused kernel has no batch, and its ops run on such an output.
    ...(space.kernel.abi === 'fused' ? [] : [past(space, 2 ** 16, ['m', 'n', 'batch'])]),
  ].map((shape) => [shape]);
}

function lengths(space: CaseSpace, size: number): Level[] {
  const alone = (sizes: number[]) => sizes.flatMap((one) => AXES.map((axis) => beside(space, { [axis]: one })));
  const together = (one: number) =>
    [SHAPE_AXES, ...AREAS].map((axes) => beside(space, merge(...axes.map((axis) => ({ [axis]: one })))));
  return [
    ...alone([size + 1]),
    ...together(size + 1),
    ...alone([size, 2 * size + 1]),
    ...together(size),
    ...alone([size - 1]),
  ];
}

/** A group of tiles and a part of the next, beside more than one tile of the other axis. */
function tileCounts(space: CaseSpace, count: number): Level[] {
  const { m, n, k } = space.sizer.widths;
  return [
    { m: (count + 1) * m, n: 2 * n + 1 },
    { m: 2 * m + 1, n: (count + 1) * n },
    { k: (count + 1) * k + 1 },
    { m: count * m + 1, n: count * n + 1 },
    { m: (2 * count + 3) * m - 1, n: 3 * n },
  ].map((sizes) => beside(space, sizes));
}

function minedShapes(space: CaseSpace, constants: readonly number[]): Level[][] {
  const { m: mr, n: nr } = space.sizer.widths;
  const areas = (total: number) => {
    const side = range(Math.sqrt(total) + 1).findLast((size) => total % size === 0) ?? 1;
    const exact = AREAS.map(([first, second]) => beside(space, { [first]: side, [second]: Math.floor(total / side) }));
    return [...AREAS.map((axes) => past(space, WELL_PAST * total, axes)), ...exact];
  };
  return constants.flatMap((size) => [
    // The other suites already sweep the small lengths, areas and volumes.
    size >= 16 && size <= MOST_MINED_LENGTH ? lengths(space, size) : [],
    size <= 2 ** 12 ? tileCounts(space, size) : [],
    // A large number may count bytes, and then a quarter of it is far cheaper to pass.
    size >= 2 ** 10 ? [...areas(size), ...(size > 2 ** 20 ? areas(size / 4) : [])] : [],
    size >= 2 ** 12 ? volumes(space, size) : [],
    size >= 2 ** 6 && mr * nr > 1 ? [past(space, size * mr * nr, ['m', 'n'], { k: 1 })] : [],
  ]);
}

function minedWithWholeTiles(space: CaseSpace, constants: readonly number[]): Level[][] {
  const long = constants.filter((size) => size >= LEAST_TILED_CONSTANT);
  return minedShapes(space, long).map((list) => list.map((shape) => withWholeTiles(space, shape)));
}

/** An axis so long that it is worth its cost only where the code compares that very size with the number. */
function pastLongLimits({ sizer }: CaseSpace, limits: readonly SizeLimit[]): Record<string, Level> {
  const long = limits.filter(
    ({ axis, size }) => size > MOST_MINED_LENGTH && size < (sizer.rules[axis].max ?? Infinity),
  );
  return Object.fromEntries(
    long.map(({ axis, size }) => [`${axis} past ${size}`, sizer.at({ m: 1, n: 1, k: 1, batch: 1, [axis]: size + 5 })]),
  );
}

/** A product that overflows turns negative, and at twice the size wraps to a small number. */
function overflows(space: CaseSpace, overflowsAt?: number): Record<string, Level> {
  if (!overflowsAt) return {};
  return {
    "sizes at which the kernel's m·n·k passes 2³¹": past(space, overflowsAt, SHAPE_AXES),
    "sizes at which the kernel's m·n·k passes 2³²": past(space, 2 * overflowsAt, SHAPE_AXES),
  };
}

const inView = ({ numbers }: CaseSpace): Level => numbers.families.find(({ data }) => data === 'positive') ?? {};

/** Any layout, and numbers that hide no sum. One case in three has the scalars of a plain product. */
function withTraits(space: CaseSpace, shape: Level): Level {
  const { layouts, random } = space;
  const layout = layouts.map((factor) => (random.uniform() < 0.6 ? factor[0] : random.pick(factor)));
  return merge(shape, ...layout, inView(space), random.uniform() < 1 / 3 ? plainScalars(space) : {});
}

function levels(space: CaseSpace): Level[] {
  if (space.quick) return [];
  const { kernel, costs } = space;
  const { constants, limits, overflowsAt } = mine(kernel);
  const seconds = SECONDS[kernel.backend];
  const taken = new Set<string>();
  const choose = (lists: Level[][], allowed: number) =>
    spend(
      space,
      lists.map((list) => list.map((shape) => withTraits(space, shape))),
      allowed * (costs.onGpu ? 4 : 1),
      taken,
    );
  const models = SHAPE_AXES.map((axis) =>
    ascending(modelShapes().map((shape) => shape[axis]))
      .reverse()
      .map((size) => beside(space, { [axis]: size })),
  );
  const mined = minedShapes(space, constants);
  const isCheap = (shape: Level) => costs.secondsOf(space.sizer.caseOf('', shape)) <= CHEAP;
  const missed: string[] = [];
  // Each has an allowance to itself, so that no other shape takes its place. A drawn layout may not fit the limits.
  const each = (shapes: Record<string, Level>, allowed: number) =>
    Object.entries(shapes).flatMap(([name, shape]) => {
      const level = withTraits(space, shape);
      const testCase = space.sizer.caseOf('', level);
      if (costs.canRun(testCase) && costs.secondsOf(testCase) > allowed) missed.push(name);
      return spend(space, [[level, { ...shape, ...inView(space) }]], allowed, taken);
    });
  const chosen = [
    ...each(landmarks(space), kernel.abi === 'fused' && !costs.onGpu ? FUSED_LANDMARK : seconds.landmark),
    ...choose(furtherShapes(space), seconds.further),
    ...choose(
      mined.map((list) => list.filter(isCheap)),
      seconds.cheap,
    ),
    ...choose(mined, seconds.mined),
    // A fused kernel's paths do not depend on a model's exact lengths, so that time goes to whole tiles.
    ...(kernel.abi === 'fused'
      ? choose(minedWithWholeTiles(space, constants), seconds.mined)
      : choose(models, seconds.models)),
    ...each(pastLongLimits(space, limits), seconds.limit),
    ...each(overflows(space, overflowsAt), seconds.overflow),
  ];
  if (missed.length > 0) costs.note?.(`too costly to run here: ${missed.join(', ')}`);
  return chosen;
}

export const large: SharedCheck = { suite: 'large', levels, choosesShapes: true };
