// The suites of a fused kernel.
//
// `matmul` varies the sizes and layouts of a plain product. `frame`, `ops`, `quant` and `store` each take their ops one
// at a time, so that none hides another, and `chains` draws whole op lists. A wasm case is cheap, so there factors are
// crossed in pairs. On WGSL each op list and layout builds a pipeline, so there they are only covered. Each suite has
// its own stream of random numbers, and so runs the same cases whether or not the others run.

import { familyOf } from '../../../src/fused/shipped.js';
import { range, roundUp } from '../../../src/integers.js';
import type { KernelInfo, Shape } from '../../../src/kernel/info.js';
import { SHAPE_AXES } from '../../../src/kernel/sizes.js';
import { isFormat } from '../../../src/manifest/formats/index.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import { nanCarriers, numberFactors } from '../../cases/data/traits.js';
import { cover, type Factor, type Level, levels, merge, pairs, product } from '../../cases/levels.js';
import { deepDepths, edgeSizes, everyDepth, everyRemainder, withFewerTiles } from '../../cases/sizes.js';
import type { CaseSpace } from '../../cases/space.js';
import { clampsIn, hasEffect } from '../../model/effects.js';
import { depthUnitOf, formulaOfOps, PLAIN_OPS } from './formula.js';
import { LAYOUTS } from './layouts.js';
import { conversions, eachAlone, generalOps, integerOps, LAYER_OPS, randomChain, separateOps } from './op-lists.js';

export interface FusedSpace extends CaseSpace {
  models: { shapes: readonly Shape[]; whole: boolean };
}

/** A factor for each of the named layout traits. The first choice is the default, so it needs no trait. */
export function layoutFactors({ types }: KernelInfo, ...keys: (keyof typeof LAYOUTS)[]): Factor[] {
  const others = (key: keyof typeof LAYOUTS) =>
    key === 'b' && isBlock(types.b) ? ['padded', 'packed'] : LAYOUTS[key].slice(1);
  return keys.map((key) => [{}, ...levels(key, others(key))]);
}

/** Fields take far longer to draw than to multiply, so such a kernel has fewer of the cases that every kernel shares. */
const hasFields = ({ types }: KernelInfo) => isFormat(types.b);

/** On WGSL each op list costs a pipeline, and a rounded A costs the reference several products. */
export const hasCostlyCases = (kernel: KernelInfo): boolean =>
  kernel.backend === 'wgsl' || hasFields(kernel) || kernel.precision !== undefined;

export const boundariesOf = (kernel: KernelInfo) => familyOf(kernel.backend).boundaries(kernel);

/** The least k that takes `blocks` whole blocks and part of another, if the kernel cuts k into blocks. */
export const pastFirstBlock = (kernel: KernelInfo, blocks = 1): number[] =>
  boundariesOf(kernel)
    .k.slice(0, 1)
    .map((depth) => blocks * depth + 1);

const numbersUnder = (kernel: KernelInfo, ops: string): Factor[] => numberFactors(formulaOfOps(kernel, ops)).all;

const multiplies = (kernel: KernelInfo, ops: string) => hasEffect(formulaOfOps(kernel, ops).steps, 'matmul');

/** A whole tile, a lone border tile, and whole tiles beside both kinds of border. */
function tiles({ tile: { mr, nr } }: KernelInfo): Level[] {
  return [
    { m: mr, n: nr },
    { m: Math.min(3, Math.max(1, mr - 1)), n: Math.min(7, Math.max(1, nr - 1)) },
    { m: mr + 2, n: nr + 3 },
  ];
}

/** Each limit of the list, biting and not biting. */
function underLimits(kernel: KernelInfo, ops: string): Factor {
  const hasLimits = clampsIn(formulaOfOps(kernel, ops).steps).some(({ limit }) => typeof limit === 'string');
  return [{}, ...levels('clamp', hasLimits ? ['low', 'high', 'mixed'] : [])];
}

/** On exact data every lane meets each limit, in a whole tile and in a ragged shape. */
function everyLane(kernel: KernelInfo, ops: string, depth: Level): Level[] {
  const [whole, , ragged] = tiles(kernel);
  return product([whole, ragged], [depth], underLimits(kernel, ops));
}

/** WGSL moves aligned rows four cells at a time, and a tile of one row or four columns has too few such runs. */
const MANY_RUNS: Level = { m: 13, n: 24 };

/** An op list under each kind of number. On wasm also with k in two blocks, where each op must still run once. */
function underNumbers({ kernel, sizer, quick, random }: CaseSpace, ops: string, layouts: Factor[]): Level[] {
  const thorough = kernel.backend === 'wasm' && !quick && !hasFields(kernel);
  const depths = sizer.factor('k', multiplies(kernel, ops) ? [3, ...(thorough ? pastFirstBlock(kernel) : [])] : [0]);
  const crossed = (thorough ? pairs : cover)([tiles(kernel), depths, ...numbersUnder(kernel, ops), ...layouts], random);
  const runs: Level[] = kernel.backend === 'wgsl' ? [...underLimits(kernel, ops), { d: 'col' }, { data: 'wide' }] : [];
  const aligned = product([MANY_RUNS], [depths[0]], runs);
  // The ops are the library's code, and many lists share each part of it, so a quick run takes a third for each list.
  const third = quick && kernel.backend === 'wasm' ? random.integer(0, 2) : undefined;
  const taken = crossed.filter((_, index) => third === undefined || index % 3 === third);
  return product([...everyLane(kernel, ops, depths[0]), ...aligned, ...taken], [{ ops }]);
}

/** The shipped wasm kernels carry a NaN from any operand to a store of any type. No other fused kernel has to. */
function withNaN(kernel: KernelInfo, ops: string, variants: Factor): Level[] {
  if (kernel.backend !== 'wasm' || kernel.origin) return [];
  return product(levels('nan', nanCarriers(formulaOfOps(kernel, ops))), variants, [{ ops, data: 'nan' }]);
}

const FRAME: Level[] = [
  { ops: 'row-add+store' },
  { ops: 'scalar-add+row-mul+store', 'x.scalar-add': 1 },
  { ops: 'col-add+store' },
  { ops: 'scalar-add+col-mul+store', 'x.scalar-add': 1 },
  { ops: 'scalar-max+store', 'x.scalar-max': 5 },
  { ops: 'scalar-min+store', 'x.scalar-min': 5 },
  { ops: 'add-unicast+store' },
  { ops: 'add-unicast+store', m: 197, n: 1 },
].map((level) => ({ m: 2, n: 3, k: 0, data: 'ramp', ...level }));

function matmul({ kernel, sizer, layouts, numbers, quick, random }: CaseSpace): Level[] {
  const { mr, nr, kr } = kernel.tile;
  const cheap = kernel.backend === 'wasm';
  const turn = Math.max(kr, depthUnitOf(kernel));
  const few = sizer.factor('k', [0, 1, turn - 1, turn, turn + 1, 2 * turn, 3 * turn + 1]);
  const edges = [levels('m', edgeSizes(mr)), levels('n', edgeSizes(nr)), few];
  const [rows, cols] = [levels('m', everyRemainder(mr)), levels('n', everyRemainder(nr))];
  const depths = sizer.factor('k', everyDepth(turn));
  const deep = sizer.factor('k', deepDepths(turn));
  const accumulating = quick && !cheap ? [{}] : [{}, { ops: 'load-tile+matmul+store' }];
  const conditions = [...layouts, ...numbers.all, accumulating];
  const base = sizer.at({ m: Math.min(mr + 1, 5), n: Math.min(nr + 1, 13), k: hasFields(kernel) ? kr : kr + 1 });
  const alone = (parts: Factor) => parts.map((level) => ({ ...base, ...level }));
  // Three levels for each boundary: short of it, on it and past it.
  const blockEdges = SHAPE_AXES.map((axis) => {
    const step = sizer.rules[axis].multipleOf;
    const sizes = boundariesOf(kernel)
      [axis].flatMap((size) => [size - step, size, size + step])
      .filter((size) => size > 0);
    return axis === 'k' ? sizer.factor(axis, sizes) : levels(axis, sizes);
  });
  if (quick) {
    const sweeps = !hasCostlyCases(kernel) ? [...rows, ...cols, ...blockEdges.flat(), deep[1]] : [];
    return [...alone(few), ...cover([...edges, ...conditions], random), ...alone(sweeps)];
  }
  const pastBlocks = blockEdges.map((sizes) => sizes.filter((_, index) => index % 3 === 2));
  const [pastAll] = alone([merge(...pastBlocks.map(([first = {}]) => first))]);
  return [
    ...alone([...depths, ...(cheap ? [...rows, ...cols] : cover([rows, cols], random)), ...blockEdges.flat(), ...deep]),
    ...pairs([...(cheap && mr * nr <= 128 ? [rows, cols, depths] : edges), ...conditions], random),
    ...alone(
      pastBlocks.flatMap((past) =>
        past.length > 0 ? (cheap && !hasFields(kernel) ? pairs : cover)([past, ...conditions], random) : [],
      ),
    ),
    ...alone(product(levels('data', ['wide', 'cancelling']), [deep[1]])),
    ...(cheap && Number(pastAll.m) * Number(pastAll.n) * Number(pastAll.k) < 2 ** 26 ? [pastAll] : []),
  ];
}

function layerOps(space: CaseSpace, layouts: Factor[]): Level[] {
  const { kernel, sizer } = space;
  if (kernel.backend !== 'wasm' || kernel.origin) return [];
  const { mr, nr } = kernel.tile;
  const ops = LAYER_OPS;
  const rows = [3 * nr, Math.max(...boundariesOf(kernel).n) + 2 * nr + 1].map((n) => sizer.at({ m: 2 * mr, n, k: 3 }));
  return [...underNumbers(space, ops, layouts), ...product(rows, [{}, { c: 'padded', run: 'checked' }], [{ ops }])];
}

function ops(space: CaseSpace): Level[] {
  const { kernel, random } = space;
  // On WGSL each list of the frame is a shader of its own, which one fixed case would leave half tested.
  const frame = (kernel.backend === 'wgsl' ? FRAME : []).flatMap(({ m, n, k, ops }) =>
    product([{ m, n, k, ops }], cover(numbersUnder(kernel, `${ops}`), random)),
  );
  const layouts = layoutFactors(kernel, 'v', 'align');
  const lists = [generalOps(kernel), separateOps(kernel)].flatMap((tokens) => eachAlone(kernel, tokens));
  return [...frame, ...lists.flatMap((list) => underNumbers(space, list, layouts)), ...layerOps(space, layouts)];
}

function quant(space: CaseSpace): Level[] {
  const { kernel } = space;
  return eachAlone(kernel, integerOps(kernel)).flatMap((ops) => [
    // The number of bits shifted out is drawn afresh for each case.
    ...product(tiles(kernel), levels('data', ['ties', 'near-ties']), [{ k: multiplies(kernel, ops) ? 3 : 0, ops }]),
    ...underNumbers(space, ops, layoutFactors(kernel, 'v', 'align')),
  ]);
}

/** With no product, a tiny scale puts the cells among an f16 store's subnormals: high, low, and on ties. */
function subnormalStores(kernel: KernelInfo, ops: string): Level[] {
  const { steps, operands } = formulaOfOps(kernel, ops);
  const scalesC = steps.some((step) => step.op === 'add-unicast' && step.d === 'c' && step.scale !== undefined);
  if (!scalesC || !steps.some((step) => step.op === 'store' && operands[step.c].type === 'f16')) return [];
  const scaled = (data: string, scale: number) => ({ k: 0, ops, data, 'x.scale': scale });
  const numbers = [scaled('fractional', 2 ** -13), scaled('fractional', 2 ** -17), scaled('exact', 2 ** -25)];
  return product([MANY_RUNS, tiles(kernel)[2]], numbers);
}

function store(space: CaseSpace): Level[] {
  const { kernel, sizer, quick } = space;
  // Each layout has its own conversion, with a copy for each of four lanes, and a NaN lands in one of them.
  const depths = sizer.factor(
    'k',
    range(quick ? 1 : 16).map((more) => 8 + more),
  );
  const packings = layoutFactors(kernel, 'a', 'b')
    .flat()
    .filter(({ a, b }) => a !== 'same-rows' && b !== 'same-cols');
  return [
    ...conversions(kernel).flatMap((ops) => [
      ...underNumbers(space, ops, layoutFactors(kernel, 'c', 'd', 'align')),
      ...withNaN(kernel, ops, product(tiles(kernel), [sizer.at({ k: 9 })])),
      ...subnormalStores(kernel, ops),
    ]),
    ...withNaN(kernel, PLAIN_OPS, product([tiles(kernel)[0]], packings, depths)),
  ];
}

function chains({ kernel, sizer, quick, random }: CaseSpace): Level[] {
  const count = kernel.backend === 'wgsl' ? (quick ? 1 : 2) : quick ? (hasCostlyCases(kernel) ? 2 : 5) : 40;
  const blocks = quick && hasCostlyCases(kernel) ? 1 : 2;
  const depths = sizer.factor('k', [0, 1, 6, ...(kernel.backend === 'wasm' ? pastFirstBlock(kernel, blocks) : [])]);
  const separate = quick ? [] : separateOps(kernel).map((op) => [op]);
  // No driver has a drawn list's shaders in its cache, so a quick run builds only the one that takes any alignment.
  const alignment: Level = quick && kernel.backend === 'wgsl' && isBlock(kernel.types.b) ? { align: 'least' } : {};
  return [...range(count).map(() => []), ...separate].flatMap((including) => {
    const ops = randomChain(kernel, random, including);
    const factors = [
      tiles(kernel),
      depths,
      ...numbersUnder(kernel, ops),
      ...layoutFactors(kernel, 'a', 'b', 'c', 'd', 'v'),
    ];
    // Later ops hide a wrong value in most cells, and a product hides one from before it.
    const shapes = kernel.backend === 'wgsl' && !quick ? [MANY_RUNS] : [];
    const crowded = product(shapes, depths.slice(0, 2), underLimits(kernel, ops));
    const cases = [...everyLane(kernel, ops, sizer.at({ k: 3 })), ...cover(factors, random), ...crowded];
    return product(cases, [{ ops, ...alignment }]);
  });
}

function models({ kernel, models: { shapes, whole } }: FusedSpace): Level[] {
  return shapes.map(({ m, n, k }) => {
    const shape = { m, n, k: roundUp(k, depthUnitOf(kernel)) };
    return whole ? shape : { ...withFewerTiles(shape, kernel.tile, 2 ** 20) };
  });
}

export const FUSED_SUITES = { frame: () => FRAME, matmul, ops, quant, store, chains, models };
