// Only compiled, never run: every type and signature of `tilecheck/harness` that Node and a browser share.

import type { AdapterInfo, BackendKind, Shape, Tile } from 'tilecheck';
import * as h from 'tilecheck/harness';

const values = { lengths: [2], values: [1, 2] };
const style: h.GridStyle = { tile: { mr: 1, nr: 1 }, width: 80, colour: false };
const options: h.CompareOptions = { ...style, bound: [0, 1], ranges: [[0, 1]] };
const comparison: h.TensorComparison = h.compareTensors(values, values, options);
h.compareTensors(values, values, { bound: 1 }) satisfies {
  ok: boolean;
  cells: number;
  wrong: number[][];
  text: string;
};
h.compareTensors(values, values).grid satisfies h.Grid | undefined;

const grid = comparison.grid as h.Grid;
[h.formatGrid(grid), h.formatGrid(grid, style)] satisfies string[];
type Cell = number | 'NaN' | 'Infinity' | '-Infinity';
grid satisfies { operand: string; outer: number[]; rows: number; cols: number; wrong: number };
grid.map satisfies {
  blockRows: number;
  blockCols: number;
  worst: number[];
  cells: [number, number, Cell, Cell, Cell][];
};
grid.window satisfies Record<'row' | 'col' | 'rows' | 'cols', number> & { wrong: boolean[] };
grid.window satisfies Record<'found' | 'expected' | 'bound', Cell[]>;

['mismatch', 'unwritten', 'stray-write', 'stray-read', 'input-changed', 'state', 'race'] satisfies h.FailureKind[];
['portability', 'limit', 'trap', 'timeout', 'compile', 'slower'] satisfies h.FailureKind[];

declare const report: h.Report;
report satisfies { schema: 1; seed: number; ok: boolean };
report.environment satisfies Record<'tilecheck' | 'engine' | 'processor' | 'platform', string>;
report.environment.adapter satisfies AdapterInfo | undefined;
report.notes satisfies string[] | undefined;
report.shard satisfies { index: number; count: number } | undefined;
report.settings satisfies Record<string, unknown> | undefined;
report.gate?.allow satisfies string[] | undefined;
report.gate?.base satisfies string | undefined;

const kernel: h.KernelReport = report.kernels[0];
kernel satisfies { name: string; backend: BackendKind; tile: Tile; notes: string[] };
kernel satisfies Record<'cases' | 'failed' | 'boundUsed' | 'seconds', number>;
['pass', 'fail', 'unavailable'] satisfies h.KernelReport['status'][];
[kernel.reason, kernel.manifest, kernel.base?.change] satisfies (string | undefined)[];
kernel.optional satisfies boolean | undefined;
kernel.adapter satisfies AdapterInfo | undefined;
kernel.suites satisfies { name: string; cases: number; failed: number }[];
kernel.base satisfies
  | { loosened: string[]; timings: (Shape & Record<'ratio' | 'least' | 'greatest', number>)[] }
  | undefined;
const notChecked: h.NotChecked = kernel.notChecked[0];
notChecked satisfies { name: string; why: string };

const failure: h.Failure = kernel.failures[0];
failure satisfies Shape & { kind: h.FailureKind; count: number; seed: number };
failure satisfies Record<'case' | 'message' | 'diagnosis' | 'replay', string>;
failure.sameCause satisfies boolean | undefined;
failure.grid satisfies h.Grid | undefined;
const place = failure.places?.[0];
[place?.file, place?.frame] satisfies (string | undefined)[];
[place?.line, place?.column] satisfies (number | undefined)[];
