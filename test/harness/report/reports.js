// Reports written out by hand.

import { concluded } from '#harness/model/outcome.js';

export const kernelOf = (more = {}) => ({
  name: 'tile',
  backend: 'wasm',
  status: 'pass',
  tile: { mr: 2, nr: 4, kr: 1 },
  cases: 10,
  failed: 0,
  suites: [{ name: 'matmul', cases: 10, failed: 0 }],
  boundUsed: 0.25,
  seconds: 1,
  notChecked: [],
  warnings: [],
  notes: [],
  failures: [],
  ...more,
});

const failureOf = (more = {}) => ({
  case: 'matmul/m=1,n=3,k=1',
  kind: 'mismatch',
  m: 1,
  n: 3,
  k: 1,
  message: '1 of 3 cells wrong',
  diagnosis: '',
  replay: 'tilecheck test tile',
  count: 2,
  seed: 7,
  ...more,
});

export const failing = (failure, more) =>
  kernelOf({
    status: 'fail',
    failed: 2,
    suites: [{ name: 'matmul', cases: 10, failed: 2 }],
    failures: [failureOf(failure)],
    ...more,
  });

export const broken = () =>
  failing({ case: '', kind: 'compile', m: 0, n: 0, k: 0, count: 1 }, { cases: 0, failed: 1, suites: [] });

export const unavailable = (more) =>
  kernelOf({ name: 'half', status: 'unavailable', reason: 'no shader-f16', cases: 0, suites: [], ...more });

export const reportOf = (kernels, more = {}) =>
  concluded({
    schema: 1,
    seed: 7,
    environment: { tilecheck: '0.1.0', engine: 'Node 20', processor: 'x64', platform: 'linux x64' },
    kernels,
    ...more,
  });
