// Gives scales to a matrix of codes, and lays both out as GGUF's blocks.

import { encode } from '../../../src/tensor/codec.js';
import { BLOCK_LENGTH, bytesFor, type ElementType } from '../../../src/tensor/element-type.js';
import type { Extent } from '../../model/problem.js';

type KAxis = 'rows' | 'cols';

/** The cells of each block, in the order in which blocks are stored: one run along k after another. */
function* cellsOfBlocks([batch, rows, cols]: Extent, kAxis: KAxis): Generator<number[]> {
  const [lanes, k, laneStride, stepStride] = kAxis === 'rows' ? [cols, rows, 1, cols] : [rows, cols, cols, 1];
  for (let run = 0; run < batch * lanes; run++) {
    const first = Math.floor(run / lanes) * rows * cols + (run % lanes) * laneStride;
    for (let start = 0; start < k; start += BLOCK_LENGTH) {
      const cells: number[] = [];
      for (let step = start; step < Math.min(k, start + BLOCK_LENGTH); step++) cells.push(first + step * stepStride);
      yield cells;
    }
  }
}

/** Multiplies `values` by their blocks' scales in place, and returns the blocks. */
export function scaleBlocks(
  type: ElementType,
  values: Float64Array,
  extent: Extent,
  kAxis: KAxis,
  drawScale: () => number,
): Uint8Array {
  const [batch, rows, cols] = extent;
  const bytes = new Uint8Array(batch * (kAxis === 'rows' ? cols * bytesFor(type, rows) : rows * bytesFor(type, cols)));
  let at = 0;
  for (const cells of cellsOfBlocks(extent, kAxis)) {
    const scale = drawScale();
    bytes.set(encode('f16', [scale]), at);
    for (let index = 0; index < BLOCK_LENGTH; index++) {
      const code = index < cells.length ? values[cells[index]] : 0;
      if (index < cells.length) values[cells[index]] *= scale;
      if (type === 'q8_0') bytes[at + 2 + index] = code;
      else bytes[at + 2 + (index % 16)] |= (code + 8) << (index < 16 ? 0 : 4);
    }
    at += bytesFor(type, BLOCK_LENGTH);
  }
  return bytes;
}

/** Only a scale can be NaN, so a block with one NaN among its values gets that scale, and all its values follow. */
export function spoilBlock(type: ElementType, values: Float64Array, bytes: Uint8Array, extent: Extent, kAxis: KAxis) {
  let at = 0;
  for (const cells of cellsOfBlocks(extent, kAxis)) {
    if (cells.some((cell) => Number.isNaN(values[cell]))) {
      bytes.fill(0xff, at, at + 2);
      for (const cell of cells) values[cell] = Number.NaN;
    }
    at += bytesFor(type, BLOCK_LENGTH);
  }
}
