// Decides which comparisons a run of the benchmark has.

import type { BackendKind } from '../../src/backend.js';
import { familyOf } from '../../src/fused/shipped.js';
import type { KernelInfo, KernelTypes, Precision, Shape } from '../../src/kernel/info.js';
import { nearestSize } from '../../src/kernel/sizes.js';
import type { FusedWasmKernel } from '../../src/wasm/kernel.js';
import { allSettings } from '../cases/settings.js';
import { modelShapes } from '../files/shapes.js';
import { groupBy } from '../group-by.js';
import { type Entry, flopsOf, type Part, shapeLabel, type TypeNames, typeLabel, typeOfEntry } from './comparison.js';
import { PEER_NAMES, PEERS } from './peers/list.js';

/** Names that stand for whichever kernel the library chooses for each shape. */
export const AUTO_KERNELS = { auto: { relaxedSimd: true }, 'auto-no-relaxed': { relaxedSimd: false } } as const;
export type AutoName = keyof typeof AUTO_KERNELS;

export type BenchLevel = 'micro' | 'product';
export type BenchShape = Shape & { name?: string };

export interface Selection {
  /** `optional` ones were not asked for by name. */
  kernels: readonly { kernel: KernelInfo; optional?: boolean }[];
  autos: readonly AutoName[];
  /** The types that the library's choice runs. */
  autoTypes: readonly string[];
  /** The roundings that the library's choice may make. */
  precision?: Precision;
  /** Whether fused kernels add a bias and clamp, as a direct kernel beside them may. */
  biasClamp?: boolean;
  /** In place of the model shapes. */
  shapes?: readonly BenchShape[];
  threads: readonly number[];
  peers: boolean;
}

const SOFTWARE_SHAPES: BenchShape[] = [
  { m: 128, n: 128, k: 128 },
  { m: 49, n: 160, k: 96 },
  { m: 1, n: 512, k: 512 },
];
const HOT_DEPTH = 256;

export const defaultShapes = (software: boolean): BenchShape[] => (software ? SOFTWARE_SHAPES : modelShapes());

/** A label is `f32`, or `f32/q4_0` where A and B differ, for which `q4_0` will do. */
export const hasType = (types: TypeNames, labels: readonly string[]): boolean =>
  labels.includes(typeLabel(types)) || labels.includes(types.b);

export function shippedTypes(backend: BackendKind): KernelTypes[] {
  return [...new Map(familyOf(backend).shipped.map(({ types }) => [typeLabel(types), types])).values()];
}

/** Whether the tile was made for such a product. */
export const suits = ({ tile }: KernelInfo, { m, n }: Shape): boolean =>
  (tile.mr === 1) === (m === 1) && (tile.nr > 1 || n === 1);

const isCheap = (shape: Shape) => flopsOf(shape) <= 5e8 && shape.k * shape.n <= 5e6;

export function entryOf(kernel: KernelInfo, shape: Shape, part: Part = 'product', threads = 1): Entry {
  const { name, backend, types } = kernel;
  return { name, candidate: { kind: 'kernel', kernel }, backend, threads, types, shape, part };
}

function entriesAt(selection: Selection, backend: BackendKind, shape: Shape, threads: number): Entry[] {
  const common = { backend, threads, shape, part: 'product' } as const;
  const autos = selection.autos
    .filter((name) => backend === 'wasm' || AUTO_KERNELS[name].relaxedSimd)
    .flatMap((name) =>
      shippedTypes(backend)
        .filter((types) => hasType(types, selection.autoTypes))
        .map(
          (types): Entry => ({
            ...common,
            name,
            types,
            candidate: { kind: 'auto', ...AUTO_KERNELS[name], precision: selection.precision },
          }),
        ),
    );
  const kernels = selection.kernels
    .filter(({ kernel }) => kernel.backend === backend)
    .filter(({ kernel, optional }) => !optional || selection.shapes || (suits(kernel, shape) && isCheap(shape)))
    // A direct kernel is one call, which no pool can share out.
    .filter(({ kernel }) => kernel.abi === 'fused' || threads === selection.threads[0] || backend === 'wgsl')
    .map(({ kernel }) => entryOf(kernel, shape, 'product', kernel.abi === 'fused' ? threads : 1));
  const own = [...autos, ...kernels].map((entry) => ({ ...entry, biasClamp: selection.biasClamp }));
  const peers = (selection.peers ? PEER_NAMES : [])
    .filter((peer) => threads === 1 || PEERS[peer].threaded)
    .flatMap((peer) =>
      PEERS[peer].types[backend].flatMap((type): Entry[] => {
        const types = own.find((entry) => typeOfEntry(entry) === type)?.types;
        return types ? [{ ...common, name: peer, types, candidate: { kind: 'peer', peer } }] : [];
      }),
    );
  return [...own, ...peers];
}

/** One comparison for each shape and type. */
export function productComparisons(selection: Selection, backend: BackendKind, software: boolean): Entry[][] {
  const threadCounts = backend === 'wasm' ? selection.threads : [1];
  const shapes = new Map((selection.shapes ?? defaultShapes(software)).map((shape) => [shapeLabel(shape), shape]));
  return [...shapes.values()].flatMap((shape) => {
    const entries = threadCounts.flatMap((threads) => entriesAt(selection, backend, shape, threads));
    return groupBy(entries, typeOfEntry);
  });
}

/** The parts of one kernel. A workgroup alone would leave a GPU idle, so there a tile is a grid of them. */
export function microComparison(kernel: KernelInfo, software: boolean): Entry[] {
  // An engine chooses its own tiles.
  if (kernel.abi === 'host') return [];
  const { mr, nr } = kernel.tile;
  const tiles = kernel.backend === 'wasm' ? 1 : software ? 2 : 32;
  const depth = (kernel as Partial<FusedWasmKernel>).blocks?.kc ?? HOT_DEPTH;
  const full = { m: mr === 1 ? 1 : mr * tiles, n: nr * tiles, k: Math.min(HOT_DEPTH, depth) };
  const edge = { ...full, m: Math.max(1, full.m - 1), n: Math.max(1, full.n - 1) };
  const parts: [Part, Shape][] = [
    ['tile', full],
    ['edge-tile', edge],
    ['store', { ...full, k: 0 }],
  ];
  if (kernel.abi === 'direct') {
    const [{ rules }] = allSettings(kernel);
    const admitted = parts.map(([part, { m, n, k }]) =>
      entryOf(kernel, { m: nearestSize(rules.m, m), n: nearestSize(rules.n, n), k: nearestSize(rules.k, k) }, part),
    );
    return admitted.filter(({ shape }, index) => index === 0 || shapeLabel(shape) !== shapeLabel(admitted[0].shape));
  }
  const whole = kernel.backend === 'wasm' ? { m: mr === 1 ? 1 : 192, n: nr === 1 ? 1 : 192, k: HOT_DEPTH } : undefined;
  parts.push(['bias-clamp', full]);
  if (whole) parts.push(['product', whole], ['pack-a', whole], ['pack-b', whole]);
  return parts.map(([part, shape]) => entryOf(kernel, shape, part));
}
