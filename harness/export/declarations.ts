// Writes an export's .d.ts, with the operands of its own epilogue.

import { blockLengthOf, isBlock } from '../../src/tensor/element-type.js';
import type { ExportedOperand, ExportSpec } from './runtime/spec.js';

const EXTENTS = { left: 'm×k', right: 'k×n', row: 'm', col: 'n', matrix: 'm×n', output: 'm×n', scalar: '' };

function holds({ role, type, array }: ExportedOperand): string {
  if (isBlock(type)) return `The bytes of ${type} blocks, column by column. k is a multiple of ${blockLengthOf(type)}.`;
  const bits = array === 'Uint16Array' ? ', as their bits' : '';
  return `${EXTENTS[role]} ${type} values${EXTENTS[role].length > 1 ? ', row-major' : ''}${bits}.`;
}

const WASM = {
  buffer: `/** Part of the kernel's memory, which products use with no copy. */
export interface KernelBuffer<T> {
  /** Ask for it again after any call that allocates: a view empties when the memory grows. */
  readonly array: T;
  dispose(): void;
}

`,
  bufferOf: (array: string) => `KernelBuffer<${array}>`,
  later: (type: string) => type,
  product: '  run(): void;',
  kernel: '  allocate<T>(type: new (length: number) => T, length: number): KernelBuffer<T>;\n',
  load: `/** Each call makes an instance with its own memory. By default it reads the .wasm beside this module. */
export function load(wasm?: URL | string | BufferSource | WebAssembly.Module): Promise<Kernel>;`,
  gpu: 'unknown',
};

const WGSL: typeof WASM = {
  buffer: '',
  bufferOf: () => 'GPUBuffer',
  later: (type) => `Promise<${type}>`,
  product: `  /** Submits the product to the device's queue. */
  run(): void;
  /** Adds its dispatches to a pass of yours. */
  encode(pass: GPUComputePassEncoder): void;`,
  kernel: '',
  load: `/** The requiredFeatures of a device for this kernel. */
export const features: GPUFeatureName[];

/** A device with those features. By default it asks navigator.gpu. */
export function requestDevice(gpu?: GPU): Promise<GPUDevice>;

/** A subgroup-matrix kernel needs the adapter too, unless the device is from requestDevice. */
export function load(device: GPUDevice, adapter?: GPUAdapter): Promise<Kernel>;`,
  gpu: 'GPU',
};

export function declarationsOf({ kernel, operands }: ExportSpec): string {
  const words = kernel.backend === 'wasm' ? WASM : WGSL;
  const { b, c, ...inputs } = operands;
  const either = ({ array }: ExportedOperand) => `${array} | ${words.bufferOf(array)}`;
  const members = Object.entries(inputs).map(([name, operand]) =>
    operand.role === 'scalar' ? `  ${name}: number;` : `  /** ${holds(operand)} */\n  ${name}: ${either(operand)};`,
  );
  const orders = isBlock(b.type)
    ? ''
    : "  /** 'col-major' takes n rows of k. */\n  order?: 'row-major' | 'col-major';\n";
  return `${words.buffer}export interface Inputs {
  m: number;
${members.join('\n')}
}

export interface Unpacked {
  n: number;
  k: number;
  /** ${holds(b)} */
  b: ${either(b)};
${orders}}

export interface Weights {
  readonly n: number;
  readonly k: number;
  dispose(): void;
}

export interface Product {
${words.product}
  dispose(): void;
}

export interface Kernel {
  /** In all that has not been disposed. */
  readonly bytesInUse: number;
  /** Lays out a copy of B, for any number of products. */
  pack(weights: Unpacked): Promise<Weights>;
  /** Returns C: ${holds(c)} */
  run(inputs: Inputs & { b: Weights }): ${words.later(c.array)};
  /** A product to run many times. It copies arrays now, and reads buffers at each run. */
  prepare(inputs: Inputs & { b: Weights; c: ${words.bufferOf(c.array)} }): ${words.later('Product')};
${words.kernel}}

${words.load}

/** Packs B, runs one product and frees B. */
export function matmul(inputs: Inputs & Omit<Unpacked, 'order'> & { gpu?: ${words.gpu} }): Promise<${c.array}>;
`;
}
