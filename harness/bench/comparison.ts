// A comparison is a set of entries that are timed against each other. It and its outcomes are plain data.

import type { AdapterInfo, BackendKind } from '../../src/backend.js';
import type { KernelInfo, KernelTypes, Precision, Shape } from '../../src/kernel/info.js';
import type { PeerName } from './peers/list.js';

/** `tile`, `edge-tile`, `bias-clamp` and `store` run on hot panels; `pack-a` and `pack-b` are stages of a product. */
export type Part = 'product' | 'tile' | 'edge-tile' | 'bias-clamp' | 'store' | 'pack-a' | 'pack-b';

/** The code to time. An entry is a candidate on one product. */
export type Candidate =
  | { kind: 'kernel'; kernel: KernelInfo }
  | { kind: 'auto'; relaxedSimd: boolean; precision?: Precision }
  | { kind: 'peer'; peer: PeerName };

export interface Entry {
  /** How reports name it. */
  name: string;
  candidate: Candidate;
  backend: BackendKind;
  threads: number;
  types: KernelTypes;
  shape: Shape;
  part: Part;
  /** Whether a fused kernel's product ends with a bias and a clamp. */
  biasClamp?: boolean;
}

export interface Comparison {
  entries: readonly Entry[];
  seed: number;
  /** About how long to time each entry. */
  seconds: number;
  minRounds?: number;
  /** Whether to measure the arithmetic peak and the memory bandwidth too. */
  ceilings?: boolean;
  /** Whether the bandwidth that a recent run measured will do. */
  mayRecall?: boolean;
  /** Seconds that one turn may take, before the allowance for its work. */
  timeout?: number;
}

export type Arithmetic = `${'f64' | 'f32' | 'integer'}${'' | '-relaxed'}` | 'f16' | 'subgroup-matrix';

/** Gigabytes a second over a working set of `bytes`. A copy counts what it reads and what it writes. */
export interface Bandwidth {
  bytes: number;
  read: number;
  copy: number;
}

export interface Ceiling {
  arithmetic: Arithmetic;
  /** The fastest sample so far of arithmetic alone, on one thread. */
  gflops: number;
  /** The same arithmetic in each round of this comparison, if that has a micro-kernel's tile. */
  paired: number[];
  bandwidth: Bandwidth[];
}

export interface Timing {
  status: 'timed';
  /** Milliseconds a call in each round. Equal indices within a comparison are pairs. */
  ms: number[];
  clock: 'host' | 'device';
  /** For a host kernel, in the same rounds: its work on the device, if it has any, and the whole call. */
  deviceMs?: number[];
  callMs?: number[];
  adapter?: AdapterInfo;
  /** The kernel that the library chose. */
  chosen?: string;
  ceiling?: Ceiling;
}

/** `skipped`: the entry does not take this shape, or it is too large here. */
export type Outcome = Timing | { status: 'failed' | 'skipped' | 'unavailable'; why: string };

export type RunComparison = (comparison: Comparison) => Promise<Outcome[]>;

export const flopsOf = ({ m, n, k }: Shape): number => 2 * m * n * k;

export const gigaRate = (count: number, ms: number): number => count / ms / 1e6;

export const shapeLabel = ({ m, n, k }: Shape): string => `${m}x${n}x${k}`;

/** The types of A and B as reports name them. */
export type TypeNames = Record<'a' | 'b', string>;

export const typeLabel = ({ a, b }: TypeNames): string => (a === b ? a : `${a}/${b}`);

/** An operand that is decoded goes by the name of its format, or by `fields`. */
export const typeNamesOf = ({ types, formats }: Pick<KernelInfo, 'types' | 'formats'>): TypeNames => ({
  a: formats?.a ?? types.a,
  b: formats?.b ?? types.b,
});

export const typeOfEntry = ({ candidate, types }: Entry): string =>
  typeLabel(candidate.kind === 'kernel' ? typeNamesOf(candidate.kernel) : types);
