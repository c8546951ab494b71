// Only compiled, never run: the types and signatures that only Node has.

import { type KernelInfo, loadKernel } from 'tilecheck';
import * as h from 'tilecheck/harness';

const loaded: KernelInfo = await loadKernel('gemm.kernel.json');
const sources: h.KernelSource[] = ['wasm_f32_4x8', new URL('file:///gemm.kernel.json'), loaded];
const pack: h.Packers = {
  b: (values, { m, n, k, batch, operands }) => Float32Array.of(values[m * n * k * batch], operands.bias[0]),
};
const inline: h.FunctionKernel = {
  name: 'inline',
  tile: { mr: 1, nr: 1, kr: 1 },
  types: { a: 'f16' },
  shape: { m: 1, n: { min: 1, max: 8, multipleOf: 2 }, k: { min: 0 }, batch: 1 },
  layout: { a: 'col-major', b: { order: 'packed', group: 2, shuffle: 2, prefix: 'bias', suffix: ['scale'] } },
  epilogue: [
    { op: 'add-unicast', operand: 'c', scale: 'beta' },
    { op: 'add-outer', rows: 'sums', cols: 'zeros' },
    { op: 'q-scale', mult: 'mult', shift: 1, policy: 'even' },
  ],
  args: ['m', 1, ['n', ['k']]],
  contract: {
    overread: 4,
    align: { a: 16 },
    range: { a: [0, 1] },
    precision: { a: 'f16' },
    nan: 'propagate',
    repeatable: false,
  },
  shared: ['b'],
  scratch: { work: 'n * 4' },
  pack,
  run: (m: number, a: Float32Array) => a[m],
};
const kernels: h.Kernels[] = [sources[0], sources, inline, { run() {} }];
const options: h.LibraryOptions = {
  seed: 1,
  repeat: 2,
  quick: true,
  suites: ['matmul'],
  cases: ['matmul/m=1,n=1,k=1'],
  shapes: [{ m: 1, n: 1, k: 1 }],
  timeout: 1,
  pack,
};
[await h.checkKernels(kernels[0]), await h.checkKernels(kernels[0], options)] satisfies h.Report[];
[await h.assertKernel(kernels[0]), await h.assertKernel(kernels[0], options)] satisfies h.Report[];
declare const test: (name: string, body: () => void) => void;
[h.testKernels(test, kernels[0]), h.testKernels(test, kernels[0], options)] satisfies Promise<void>[];
