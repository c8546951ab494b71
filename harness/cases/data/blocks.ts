// Gives scales to a matrix of codes, and lays both out as GGUF's blocks.

import { encode } from '../../../src/tensor/codec.js';
import { type BlockType, blockLengthOf, bytesFor, type ElementType } from '../../../src/tensor/element-type.js';
import type { Extent } from '../../model/problem.js';

type KAxis = 'rows' | 'cols';

/** The byte and bits that hold each code, after the scale. Stated apart from the codec, so that no fault is shared. */
const PLACES: Record<BlockType, (index: number, code: number) => [byte: number, bits: number]> = {
  q4_0: (index, code) => [index % 16, (code + 8) << (index < 16 ? 0 : 4)],
  q8_0: (index, code) => [index, code],
};

/** The cells of each block, in the order in which blocks are stored: one run along k after another. */
function* cellsOfBlocks(type: ElementType, [batch, rows, cols]: Extent, kAxis: KAxis): Generator<number[]> {
  const [lanes, k, laneStride, stepStride] = kAxis === 'rows' ? [cols, rows, 1, cols] : [rows, cols, cols, 1];
  for (let run = 0; run < batch * lanes; run++) {
    const first = Math.floor(run / lanes) * rows * cols + (run % lanes) * laneStride;
    for (let start = 0; start < k; start += blockLengthOf(type)) {
      const cells: number[] = [];
      for (let step = start; step < Math.min(k, start + blockLengthOf(type)); step++)
        cells.push(first + step * stepStride);
      yield cells;
    }
  }
}

/** Multiplies `values` by their blocks' scales in place, and returns the blocks. */
export function scaleBlocks(
  type: BlockType,
  values: Float64Array,
  extent: Extent,
  kAxis: KAxis,
  drawScale: () => number,
): Uint8Array {
  const [batch, rows, cols] = extent;
  const bytes = new Uint8Array(batch * (kAxis === 'rows' ? cols * bytesFor(type, rows) : rows * bytesFor(type, cols)));
  let at = 0;
  for (const cells of cellsOfBlocks(type, extent, kAxis)) {
    const scale = drawScale();
    bytes.set(encode('f16', [scale]), at);
    for (let index = 0; index < blockLengthOf(type); index++) {
      const code = index < cells.length ? values[cells[index]] : 0;
      if (index < cells.length) values[cells[index]] *= scale;
      const [byte, bits] = PLACES[type](index, code);
      bytes[at + 2 + byte] |= bits;
    }
    at += bytesFor(type, blockLengthOf(type));
  }
  return bytes;
}

/** Only a scale can be NaN, so a block with one NaN among its values gets that scale, and all its values follow. */
export function spoilBlock(type: ElementType, values: Float64Array, bytes: Uint8Array, extent: Extent, kAxis: KAxis) {
  let at = 0;
  for (const cells of cellsOfBlocks(type, extent, kAxis)) {
    if (cells.some((cell) => Number.isNaN(values[cell]))) {
      bytes.fill(0xff, at, at + 2);
      for (const cell of cells) values[cell] = Number.NaN;
    }
    at += bytesFor(type, blockLengthOf(type));
  }
}
