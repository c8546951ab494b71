// The harness, as far as it needs nothing from Node.

export { type CompareOptions, compareTensors, type TensorComparison } from './check/compare-tensors.js';
export type { Failure, KernelReport, Report } from './model/report.js';
export type { FailureKind, Grid, NotChecked } from './model/verdict.js';
export { formatGrid, type GridStyle } from './report/grid.js';
