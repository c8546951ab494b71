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

/** `matrix` is one a or b in row-major order, and `vectors` has the operands of the prefix and the suffix. */
export function packPanels(
  spec: DirectSpec,
  name: string,
  packing: Packing,
  sizes: Sizes,
  matrix: ArrayLike<number>,
  vectors: Readonly<Record<string, { subarray(start: number, end: number): ArrayLike<number> }>>,
): Uint8Array {
  const { count, lanes, width, depth, bytes } = panelsOf(spec, name, packing, sizes);
  const [laneStride, stepStride] = name === 'a' ? [sizes.k, 1] : [1, sizes.n];
  const packed = new Uint8Array(count * bytes);
  for (let first = 0, at = 0; first < lanes; first += width) {
    const append = (operand: string, values: Float64Array) => {
      const encoded = encode(spec.operands[operand].type, values);
      packed.set(encoded, at);
      at += encoded.length;
    };
    const appendVector = (operand: string) => {
      const values = new Float64Array(width);
      values.set(vectors[operand].subarray(first, first + width));
      append(operand, values);
    };
    const body = new Float64Array(width * depth);
    for (let lane = 0; lane < Math.min(width, lanes - first); lane++) {
      for (let step = 0; step < sizes.k; step++) {
        body[positionOf(packing, width, lane, step)] = matrix[(first + lane) * laneStride + step * stepStride];
      }
    }
    packing.prefix.forEach(appendVector);
    append(name, body);
    packing.suffix.forEach(appendVector);
  }
  return packed;
}
