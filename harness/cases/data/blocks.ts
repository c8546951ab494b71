// Gives scales to a matrix of codes, and lays both out as GGUF's blocks.

import { encode } from '../../../src/tensor/codec.js';
import { type BlockType, blockLengthOf, bytesFor, isBlock } from '../../../src/tensor/element-type.js';
import { extentOf, type Problem, rolesOf } from '../../model/problem.js';

/** The byte and bits that hold each code, after the scale. Stated apart from the codec, so that no fault is shared. */
const PLACES: Record<BlockType, (index: number, code: number) => [byte: number, bits: number]> = {
  q4_0: (index, code) => [index % 16, (code + 8) << (index < 16 ? 0 : 4)],
  q8_0: (index, code) => [index, code],
};

/** Each block's first byte and its cells, in the order in which blocks are stored: one run along k after another. */
function* blocksOf(problem: Problem, name: string): Generator<{ at: number; cells: number[] }> {
  const rule = problem.formula.operands[name];
  const role = rolesOf(problem.formula).get(name) ?? 'right';
  const [batch, rows, cols] = extentOf(role, rule, problem);
  const [lanes, k, laneStride, stepStride] = role === 'left' ? [rows, cols, cols, 1] : [cols, rows, 1, cols];
  const length = blockLengthOf(rule.type);
  problem.blocks[name] ??= new Uint8Array(batch * lanes * bytesFor(rule.type, k));
  for (let run = 0, at = 0; run < batch * lanes; run++) {
    const first = Math.floor(run / lanes) * rows * cols + (run % lanes) * laneStride;
    for (let start = 0; start < k; start += length, at += bytesFor(rule.type, length)) {
      const cells: number[] = [];
      for (let step = start; step < Math.min(k, start + length); step++) cells.push(first + step * stepStride);
      yield { at, cells };
    }
  }
}

/** For an operand of a block type, turns its codes into values by giving each block a scale, and writes the blocks. */
export function scaleBlocks(problem: Problem, name: string, drawScale: () => number): void {
  const { type } = problem.formula.operands[name];
  if (!isBlock(type)) return;
  for (const { at, cells } of blocksOf(problem, name)) {
    const [values, bytes, scale] = [problem.values[name], problem.blocks[name], drawScale()];
    bytes.set(encode('f16', [scale]), at);
    for (let index = 0; index < blockLengthOf(type); index++) {
      const [byte, bits] = PLACES[type](index, index < cells.length ? values[cells[index]] : 0);
      bytes[at + 2 + byte] |= bits;
    }
    for (const cell of cells) values[cell] *= scale;
  }
}

/** Only a scale can be NaN, so the block that holds `cell` gets that scale, and all its values follow. */
export function spoilBlock(problem: Problem, name: string, cell: number): void {
  for (const { at, cells } of blocksOf(problem, name)) {
    if (!cells.includes(cell)) continue;
    problem.blocks[name].fill(0xff, at, at + 2);
    for (const one of cells) problem.values[name][one] = Number.NaN;
  }
}
