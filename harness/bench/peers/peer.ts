// The interface through which the benchmark times another library's matmul.

import type { BackendKind } from '../../../src/backend.js';
import type { Shape } from '../../../src/kernel/info.js';
import type { ElementType } from '../../../src/tensor/element-type.js';
import { calibrate, type InputSet, type Timer } from '../measure.js';

/** Row-major operands: one A for each set of inputs, and the constant weights B. */
export interface PeerOperands extends Shape {
  type: ElementType;
  a: readonly Float64Array[];
  b: Float64Array;
}

/** A product whose operands are on the peer's device. It is timed on the host's clock, until the device is idle. */
export interface PeerProduct {
  time: Timer;
  /** What the last timed call on these inputs computed. */
  read(inputs: InputSet): Promise<ArrayLike<number>>;
  dispose(): void | Promise<void>;
}

export type PeerLibrary = (operands: PeerOperands) => Promise<PeerProduct>;

export interface PeerSettings {
  backend: BackendKind;
  threads: number;
  /**
   * Imports an installed package, or a file of one. A `fresh` one shares no state with earlier imports. `format` is for
   * a file whose name does not tell it.
   */
  load<Module>(specifier: string, options?: { fresh?: boolean; format?: 'module' | 'commonjs' }): Promise<Module>;
}

export interface Peer {
  /** The npm packages that it needs, with their pinned versions. The first gives the peer's version. */
  packages: Readonly<Record<string, string>>;
  types: Readonly<Record<BackendKind, readonly ElementType[]>>;
  /** Whether its wasm can use more than one thread under Node. */
  threaded: boolean;
  start(settings: PeerSettings): Promise<PeerLibrary>;
}

/** Constant weights may be stored either way round, so a peer gets the layout that it runs faster. */
export async function withBetterLayout(
  { b, k, n }: PeerOperands,
  open: (weights: Float32Array, transposed: boolean) => Promise<PeerProduct>,
): Promise<PeerProduct> {
  const plain = new Float32Array(b);
  const products = [await open(plain, false), await open(transpose(plain, k, n), true)];
  const times: number[] = [];
  for (const product of products) {
    const { ms, repeats } = await calibrate(product.time, 10);
    times.push(ms / repeats);
  }
  const [better, worse] = times[0] <= times[1] ? products : products.reverse();
  await worse.dispose();
  return better;
}

export function transpose(matrix: ArrayLike<number>, rows: number, cols: number): Float32Array {
  const result = new Float32Array(matrix.length);
  const band = 16;
  for (let first = 0; first < rows; first += band) {
    const last = Math.min(rows, first + band);
    for (let col = 0; col < cols; col++) {
      for (let row = first; row < last; row++) result[col * rows + row] = matrix[row * cols + col];
    }
  }
  return result;
}
