// What `bench --explain` tells of a kernel. docs/profiling.md says how each count is made.

import type { BackendKind } from '../../src/backend.js';
import type { SourcePlace } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';

/** In the order in which they are shown. */
export const COUNT_LABELS = {
  vectorArithmetic: 'vector arithmetic for each multiply-add',
  scalarArithmetic: 'scalar arithmetic for each multiply-add',
  loads: 'loads for each multiply-add',
  stores: 'stores for each multiply-add',
  shuffles: 'shuffles for each multiply-add',
  calls: 'calls for each multiply-add',
  boundsChecks: 'bounds checks for each multiply-add',
  multiplyAddsPerTurn: 'multiply-adds in a turn of the k loop',
  liveVectors: 'live vectors',
  vectorRegisters: 'vector registers of this machine',
  storageBytes: 'bytes of storage read for each multiply-add',
  workgroupBytes: 'bytes of workgroup memory read for each multiply-add',
  scalarLoads: 'loads of a single value from storage for each multiply-add',
  segments: 'memory segments that an access by a subgroup touches',
  leastSegments: 'segments that its bytes would fill',
  bankConflicts: 'turns that an access to workgroup memory takes (1 is no bank conflict)',
  barriers: 'barriers for each step of k',
  idleLanes: 'share of lanes that are idle',
  invocations: 'invocations in a workgroup',
  workgroups: 'workgroups',
  cardFill: 'share of a large card that they fill',
} as const;

export type CountName = keyof typeof COUNT_LABELS;

/** Those of the kernel's backend. */
export type Counts = Partial<Record<CountName, number>>;

export interface Advice {
  /** The kind of advice, such as `scalar-arithmetic`. */
  name: string;
  /** It has no line if the module has no debugging data. `where` then gives the function and the offset. */
  place: SourcePlace;
  where?: string;
  /** The count behind it, and its value at that place. */
  count: CountName;
  value: number;
  /** Whole sentences: what was seen, and what to do about it. */
  message: string;
  change: string;
}

export interface Profile {
  kernel: string;
  backend: BackendKind;
  /** The product that was counted. */
  shape?: Shape;
  /** The kernel that `auto` stood for. */
  chosen?: string;
  /** Where the k loop is. */
  loop?: Pick<Advice, 'place' | 'where'>;
  /** The pass that was counted, if a shader has several. */
  pass?: string;
  counts: Counts;
  /** The most promising first. */
  advice: Advice[];
  /** Why there are no counts, if there are none. */
  reason?: string;
}

/** A label and a rounded value for each count. */
export function countRows({ counts }: Profile): [string, string][] {
  return (Object.keys(COUNT_LABELS) as CountName[]).flatMap((name) => {
    const value = counts[name];
    return value === undefined ? [] : [[COUNT_LABELS[name], rounded(value)]];
  });
}

export const rounded = (value: number): string =>
  String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
