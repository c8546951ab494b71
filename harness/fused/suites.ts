// The cases of each suite, for any fused kernel.

import { range, roundUp } from '../../src/integers.js';
import type { KernelInfo, Shape } from '../../src/kernel/info.js';
import { familyOf } from '../../src/kernel/shipped.js';
import { isBlock } from '../../src/tensor/element-type.js';
import type { Random } from '../../src/tensor/random.js';
import type { Traits } from '../cases/case.js';
import { nanCarriers, numberFactors } from '../cases/data/traits.js';
import { pairwise } from '../cases/pairwise.js';
import { ascending, deepDepths, edgeSizes, everyDepth, everyRemainder, withFewerTiles } from '../cases/sizes.js';
import { depthUnitOf, fusedFormula, PLAIN_OPS } from './formula.js';
import { LAYOUTS } from './layouts.js';
import { conversions, eachAlone, generalOps, integerOps, randomChain } from './op-lists.js';

/** Part of a case. Crossing several gives a whole one. */
export type Level = Partial<Shape> & { traits?: Traits };

export interface SuiteContext {
  kernel: KernelInfo;
  quick: boolean;
  random: Random;
  models: { shapes: readonly Shape[]; whole: boolean };
}

const ACCUMULATE = 'load-tile+matmul+store';

export const traitLevels = (key: string, values: readonly string[]): Level[] =>
  values.map((value) => ({ traits: { [key]: value } }));

export const sizeLevels = (axis: keyof Shape, sizes: readonly number[]): Level[] =>
  sizes.map((size) => ({ [axis]: size }));

export function merge(...levels: Level[]): Level {
  return Object.assign({}, ...levels, { traits: Object.assign({}, ...levels.map((level) => level.traits)) });
}

export const cross = (factors: Level[][], random: Random): Level[] =>
  pairwise(factors, random).map((row) => merge(...row));

/** Every level of every factor once, for where a case is too dear to cross them. */
export function cover(factors: Level[][], random: Random): Level[] {
  const shuffled = factors.map((levels) => random.shuffle(levels));
  return range(Math.max(...factors.map((levels) => levels.length))).map((row) =>
    merge(...shuffled.map((levels) => levels[row % levels.length])),
  );
}

/** The first choice is the default, so it needs no trait. */
export function layoutLevels({ types }: KernelInfo, key: keyof typeof LAYOUTS): Level[] {
  const layouts = key === 'b' && isBlock(types.b) ? ['padded', 'packed'] : LAYOUTS[key].slice(1);
  return [{}, ...traitLevels(key, layouts)];
}

export const ALIGNMENTS: Level[] = [{}, { traits: { align: 'least' } }];

export function depthLevels(kernel: KernelInfo, depths: readonly number[]): Level[] {
  return sizeLevels('k', ascending(depths.map((k) => roundUp(k, depthUnitOf(kernel)))));
}

/** The depth of each of the kernel's blocks along k, plus `steps`. */
export const pastDepthBlocks = (kernel: KernelInfo, steps = 1): number[] =>
  familyOf(kernel.backend)
    .boundaries(kernel)
    .k.map((k) => k + steps);

const formulaOf = (kernel: KernelInfo, ops: string) =>
  fusedFormula(kernel, { suite: '', m: 1, n: 1, k: 0, traits: { ops } });

function numberLevels(kernel: KernelInfo, ops: string): Level[][] {
  return numberFactors(formulaOf(kernel, ops)).map((levels) => levels.map((traits) => ({ traits })));
}

/** A whole tile, a lone border tile, and whole tiles beside both kinds of border. */
function tileLevels({ tile: { mr, nr } }: KernelInfo): Level[] {
  return [
    { m: mr, n: nr },
    { m: Math.min(3, Math.max(1, mr - 1)), n: Math.min(7, Math.max(1, nr - 1)) },
    { m: mr + 2, n: nr + 3 },
  ];
}

/** On exact data every lane meets each limit biting and not biting, in a whole tile and in a ragged shape. */
function everyLane(kernel: KernelInfo, ops: string, depth: Level): Level[] {
  const [whole, , ragged] = tileLevels(kernel);
  const clamps = [{}, ...traitLevels('clamp', /-(min|max)/.test(ops) ? ['low', 'high', 'mixed'] : [])];
  return [whole, ragged].flatMap((shape) => clamps.map((clamp) => merge(shape, depth, clamp)));
}

/** An op list under each kind of number. On wasm also with k in two blocks, where each op must still run once. */
function underNumbers({ kernel, quick, random }: SuiteContext, ops: string, more: Level[][] = []): Level[] {
  const thorough = kernel.backend === 'wasm' && !quick;
  const blocked = thorough ? pastDepthBlocks(kernel).slice(0, 1) : [];
  const depths = depthLevels(kernel, ops.includes('matmul') ? [3, ...blocked] : [0]);
  const numbers = numberLevels(kernel, ops);
  const factors = [tileLevels(kernel), depths, ...numbers, ...more];

  // WGSL moves aligned rows four cells at a time, and a tile of one row or four columns has too few such runs.
  const runs = kernel.backend === 'wgsl' ? [{}, ...traitLevels('d', ['col']), ...traitLevels('data', ['wide'])] : [];
  const aligned = runs.map((level) => merge({ m: 13, n: 24 }, depths[0], level));
  return [...everyLane(kernel, ops, depths[0]), ...aligned, ...(thorough ? cross : cover)(factors, random)].map(
    (level) => merge(level, { traits: { ops } }),
  );
}

/** The shipped wasm kernels carry a NaN from any operand to a store of any type. No other fused kernel has to. */
function withNaN(kernel: KernelInfo, ops: string, variants: Level[]): Level[] {
  if (kernel.backend !== 'wasm' || kernel.origin) return [];
  return nanCarriers(formulaOf(kernel, ops)).flatMap((nan) =>
    variants.map((level) => merge(level, { traits: { ops, data: 'nan', nan } })),
  );
}

function frame(): Level[] {
  const on = (ops: string, scalar?: string, shape = { m: 2, n: 3 }): Level => {
    const fixed = scalar ? { [`x.${ops.split('+')[0]}`]: scalar } : {};
    return { ...shape, k: 0, traits: { data: 'ramp', ops: `${ops}+store`, ...fixed } };
  };
  return [
    on('row-add'),
    on('scalar-add+row-mul', '1'),
    on('col-add'),
    on('scalar-add+col-mul', '1'),
    on('scalar-max', '5'),
    on('scalar-min', '5'),
    on('add-unicast'),
    on('add-unicast', undefined, { m: 197, n: 1 }),
  ];
}

/** On WGSL each list of the frame is a shader of its own, which one fixed case would leave half tested. */
function frameUnderNumbers({ kernel, random }: SuiteContext): Level[] {
  if (kernel.backend !== 'wgsl') return [];
  return frame().flatMap(({ traits: { ops } = {}, ...shape }) =>
    cover(numberLevels(kernel, ops), random).map((numbers) => merge(shape, numbers, { traits: { ops } })),
  );
}

function matmul({ kernel, quick, random }: SuiteContext): Level[] {
  const { mr, nr, kr } = kernel.tile;
  const cheap = kernel.backend === 'wasm' && !quick;
  const boundaries = familyOf(kernel.backend).boundaries(kernel);
  const around = (axis: keyof Shape, step = 1) =>
    boundaries[axis].flatMap((size) => [size - step, size, size + step]).filter((size) => size > 0);
  const turn = Math.max(kr, depthUnitOf(kernel));
  const few = [0, 1, turn - 1, turn, turn + 1, 2 * turn, 3 * turn + 1];
  const [rows, cols] = [sizeLevels('m', everyRemainder(mr)), sizeLevels('n', everyRemainder(nr))];
  const [edgeRows, edgeCols] = [sizeLevels('m', edgeSizes(mr)), sizeLevels('n', edgeSizes(nr))];
  const depths = depthLevels(kernel, everyDepth(turn));
  const layouts = [layoutLevels(kernel, 'a'), layoutLevels(kernel, 'b'), layoutLevels(kernel, 'c'), ALIGNMENTS];
  const conditions = [
    ...layouts,
    ...numberLevels(kernel, PLAIN_OPS),
    quick && kernel.backend === 'wgsl' ? [{}] : [{}, { traits: { ops: ACCUMULATE } }],
  ];
  const base = { m: Math.min(mr + 1, 5), n: Math.min(nr + 1, 13), ...depthLevels(kernel, [kr + 1])[0] };
  const alone = (levels: Level[]) => levels.map((level) => merge(base, level));
  const blockEdges = [
    sizeLevels('m', around('m')),
    sizeLevels('n', around('n')),
    depthLevels(kernel, around('k', depthUnitOf(kernel))),
  ];
  const deep = depthLevels(kernel, deepDepths(turn));
  if (quick) {
    const edges = cover([edgeRows, edgeCols, depthLevels(kernel, few), ...conditions], random);
    return [
      ...alone(depthLevels(kernel, few)),
      ...edges,
      ...(kernel.backend === 'wasm' ? alone([...rows, ...cols, ...blockEdges.flat(), deep[1]]) : []),
    ];
  }
  const pastEveryBlock = merge(
    ...blockEdges.map((levels, axis) => levels[2] ?? [{ m: base.m }, { n: base.n }, { k: base.k }][axis]),
  );
  return [
    ...alone([...depths, ...(cheap ? [...rows, ...cols] : cover([rows, cols], random)), ...blockEdges.flat(), ...deep]),
    ...cross(
      cheap && mr * nr <= 128
        ? [rows, cols, depths, ...conditions]
        : [edgeRows, edgeCols, depthLevels(kernel, few), ...conditions],
      random,
    ),
    ...alone(
      blockEdges.flatMap((levels) =>
        levels.length > 0
          ? (cheap ? cross : cover)([levels.filter((_, index) => index % 3 === 2), ...conditions], random)
          : [],
      ),
    ),
    ...alone(traitLevels('data', ['wide', 'cancelling']).map((level) => merge(level, deep[1]))),
    ...(cheap && (pastEveryBlock.m ?? 0) * (pastEveryBlock.n ?? 0) * (pastEveryBlock.k ?? 0) < 2 ** 26
      ? [pastEveryBlock]
      : []),
  ];
}

function models({ kernel, models: { shapes, whole } }: SuiteContext): Level[] {
  return shapes.map(({ m, n, k }) => {
    const shape = { m, n, k: roundUp(k, depthUnitOf(kernel)) };
    return whole ? shape : withFewerTiles(shape, kernel.tile, 2 ** 20);
  });
}

function chains(context: SuiteContext): Level[] {
  const { kernel, quick, random } = context;
  const count = kernel.backend === 'wgsl' ? (quick ? 1 : 2) : quick ? 5 : 40;
  const layouts = (['a', 'b', 'c', 'd', 'v'] as const).map((key) => layoutLevels(kernel, key));
  const blocked =
    kernel.backend === 'wasm'
      ? pastDepthBlocks(kernel, 0)
          .slice(0, 1)
          .map((k) => 2 * k + 1)
      : [];
  return range(count).flatMap(() => {
    const ops = randomChain(kernel, random);
    const factors = [
      tileLevels(kernel),
      depthLevels(kernel, [0, 1, 6, ...blocked]),
      ...numberLevels(kernel, ops),
      ...layouts,
    ];
    const levels = [...everyLane(kernel, ops, depthLevels(kernel, [3])[0]), ...cover(factors, random)];
    return levels.map((level) => merge(level, { traits: { ops } }));
  });
}

/** With no product, a tiny scale puts the cells among an f16 store's subnormals: high, low, and on ties. */
function subnormalStores(kernel: KernelInfo, ops: string): Level[] {
  if (!/in-place:scaled.*store:f16/.test(ops)) return [];
  const scaled = (data: string, scale: number) => ({ k: 0, traits: { ops, data, 'x.scale': String(scale) } });
  const numbers = [scaled('fractional', 2 ** -13), scaled('fractional', 2 ** -17), scaled('exact', 2 ** -25)];
  return [{ m: 13, n: 24 }, tileLevels(kernel)[2]].flatMap((shape) => numbers.map((level) => merge(shape, level)));
}

function store(context: SuiteContext): Level[] {
  const { kernel, quick } = context;
  const layouts = [layoutLevels(kernel, 'c'), layoutLevels(kernel, 'd'), ALIGNMENTS];
  const tiles = tileLevels(kernel).map((tile) => merge(tile, ...depthLevels(kernel, [9])));
  // Each layout has its own conversion, with a copy for each of four lanes, and a NaN lands in one of them.
  const depths = depthLevels(
    kernel,
    range(quick ? 1 : 16).map((more) => 8 + more),
  );
  const everyPacking = [...layoutLevels(kernel, 'a'), ...layoutLevels(kernel, 'b')]
    .filter(({ traits = {} }) => !Object.values(traits).some((layout) => layout.startsWith('same')))
    .flatMap((layout) => depths.map((depth) => merge(tiles[0], layout, depth)));
  return [
    ...conversions(kernel).flatMap((ops) => [
      ...underNumbers(context, ops, layouts),
      ...withNaN(kernel, ops, tiles),
      ...subnormalStores(kernel, ops),
    ]),
    ...withNaN(kernel, PLAIN_OPS, everyPacking),
  ];
}

const vectors = (kernel: KernelInfo) => [layoutLevels(kernel, 'v'), ALIGNMENTS];

export const FUSED_SUITES: Readonly<Record<string, (context: SuiteContext) => Level[]>> = {
  frame,
  matmul,
  ops: (context) => [
    ...frameUnderNumbers(context),
    ...eachAlone(context.kernel, generalOps(context.kernel)).flatMap((ops) =>
      underNumbers(context, ops, vectors(context.kernel)),
    ),
  ],
  quant: (context) =>
    eachAlone(context.kernel, integerOps(context.kernel)).flatMap((ops) => {
      // The number of bits shifted out is drawn afresh for each case.
      const ties = tileLevels(context.kernel).flatMap((tile) =>
        traitLevels('data', ['ties', 'near-ties']).map((data) =>
          merge(tile, data, { k: ops.includes('matmul') ? 3 : 0, traits: { ops } }),
        ),
      );
      return [...ties, ...underNumbers(context, ops, vectors(context.kernel))];
    }),
  store,
  chains,
  models,
};
