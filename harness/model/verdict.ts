// What the judge says of one case. It is plain data.

import type { SourcePlace } from '../../src/errors.js';
import { groupBy } from '../group-by.js';

export const FAILURE_KINDS = [
  'mismatch',
  'unwritten',
  'stray-write',
  'stray-read',
  'input-changed',
  'state',
  'race',
  'portability',
  'limit',
  'trap',
  'timeout',
  'compile',
  'slower',
] as const;

export type FailureKind = (typeof FAILURE_KINDS)[number];

export interface Fault {
  kind: FailureKind;
  message: string;
  places?: SourcePlace[];
}

export const WARNING_NAMES = [
  'unreached-code',
  'loop-variable',
  'wgsl-extension',
  'linear-lanes',
  'nan-bits',
  'high-address',
  'writable-input',
  'stale-build',
  'no-fallback',
] as const;

/** The kernel passes and is valid, but is known to break somewhere that users ship, or was not wholly exercised. */
export interface Warning {
  /** One of `WARNING_NAMES`, or of a later release. `--allow` takes it. */
  name: string;
  /** The cause and its cure. */
  message: string;
  places?: SourcePlace[];
}

/** One warning for each name and place, however many cases gave it. */
export const distinctWarnings = (warnings: readonly Warning[]): Warning[] =>
  groupBy(warnings, ({ name, places = [] }) => [name, places[0]?.file, places[0]?.line]).map(([first]) => first);

export interface NotChecked {
  /** A stable id, which `gate --allow` takes. */
  name: string;
  why: string;
}

/** JSON has no NaN or infinity, so those are spelt out. */
export type CellValue = number | 'NaN' | 'Infinity' | '-Infinity';

/** A wrong output, cut down to a size that a report can hold. */
export interface Grid {
  operand: string;
  /** The matrix shown, on the axes before the last two. */
  outer: number[];
  rows: number;
  cols: number;
  wrong: number;
  /** The whole matrix in blocks, row-major: each block's worst error over its bound. Above 1 is wrong. */
  map: {
    blockRows: number;
    blockCols: number;
    worst: number[];
    /** The worst cell of each block. */
    cells: [row: number, col: number, found: CellValue, expected: CellValue, bound: CellValue][];
  };
  /** The cells around the first wrong one, row-major. */
  window: {
    row: number;
    col: number;
    rows: number;
    cols: number;
    found: CellValue[];
    expected: CellValue[];
    bound: CellValue[];
    wrong: boolean[];
  };
}

export interface Verdict {
  id: string;
  /** Absent for a pass. */
  fault?: Fault;
  grid?: Grid;
  /** The largest share of its bound that a cell used. */
  boundUsed?: number;
  notChecked?: NotChecked[];
  warnings?: Warning[];
  /** Why any output at all would have passed. */
  unjudged?: string;
}
