// Lays a matrix out as the panels of a `packed` layout.

import type { Sizes } from '../../kernel/sizes.js';
import { encode } from '../../tensor/codec.js';
import { panelsOf } from './geometry.js';
import type { DirectSpec, Packing } from './kernel.js';

/** Where step `step` of lane `lane` lies among a panel's elements. */
function positionOf({ group, shuffle }: Packing, width: number, lane: number, step: number): number {
  const index = Math.floor(step / group);
  const slot = index - (index % shuffle) + ((((index - lane) % shuffle) + shuffle) % shuffle);
  return (slot * width + lane) * group + (step % group);
}

type Panels = ReturnType<typeof panelsOf>;
type Elements = Float64Array | Float32Array | Int8Array | Uint8Array;

/** Fills a panel from the matrix, in which its first element is at `from`. */
function gather(body: Elements, offsets: Int32Array, matrix: ArrayLike<number>, from: number): void {
  for (let at = 0; at < offsets.length; at++) body[at] = offsets[at] < 0 ? 0 : matrix[from + offsets[at]];
}

/** For each element of a panel that has `lanes` lanes, its distance in the matrix from the first, or -1 for padding. */
function offsetsOf(name: string, packing: Packing, panels: Panels, { n, k }: Sizes, lanes: number): Int32Array {
  const [laneStride, stepStride] = name === 'a' ? [k, 1] : [1, n];
  const offsets = new Int32Array(panels.width * panels.depth).fill(-1);
  for (let lane = 0; lane < lanes; lane++) {
    for (let step = 0; step < k; step++)
      offsets[positionOf(packing, panels.width, lane, step)] = lane * laneStride + step * stepStride;
  }
  return offsets;
}

/** `matrix` is one a or b in row-major order, and `vectors` has the operands of the prefix and the suffix. */
export function packPanels(
  spec: DirectSpec,
  name: string,
  packing: Packing,
  sizes: Sizes,
  matrix: ArrayLike<number>,
  vectors: Readonly<Record<string, { subarray(start: number, end: number): ArrayLike<number> }>>,
  into?: Uint8Array,
): Uint8Array {
  const panels = panelsOf(spec, name, packing, sizes);
  const packed = into ?? new Uint8Array(panels.count * panels.bytes);
  let [first, at] = [0, 0];
  const append = (operand: string, values: Elements) => {
    const encoded = encode(spec.operands[operand].type, values);
    packed.set(encoded, at);
    at += encoded.length;
  };
  const appendVector = (operand: string) => {
    const values = new Float64Array(panels.width);
    values.set(vectors[operand].subarray(first, first + panels.width));
    append(operand, values);
  };
  // A large matrix is held in a narrow kind, which needs no rounding if it is kept.
  const Kind = [Float32Array, Int8Array, Uint8Array].find((kind) => matrix instanceof kind) ?? Float64Array;
  const body = new Kind(panels.width * panels.depth);
  let offsets: Int32Array | undefined;
  for (; first < panels.lanes; first += panels.width) {
    const lanes = Math.min(panels.width, panels.lanes - first);
    if (!offsets || lanes < panels.width) offsets = offsetsOf(name, packing, panels, sizes, lanes);
    gather(body, offsets, matrix, name === 'a' ? first * sizes.k : first);
    packing.prefix.forEach(appendVector);
    append(name, body);
    packing.suffix.forEach(appendVector);
  }
  return packed;
}
