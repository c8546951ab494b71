// Gives scales to a matrix of codes, and lays both out as GGUF's blocks.

import { type DrawnBlockType, isDrawnBlock } from '../../../src/manifest/formats/index.js';
import { encode } from '../../../src/tensor/codec.js';
import { blockLengthOf, bytesFor } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import { SMALL_FLOATS } from '../../../src/tensor/small-float.js';
import { extentOf, type OperandRule, type Problem, rolesOf } from '../../model/problem.js';
import { FORMATS, powerBelow, roundIn } from '../../reference/formats.js';
import { Domain } from './domain.js';

/** Writes each code after the scale. Stated apart from the codec, so that no fault is shared. */
const PLACES: Record<DrawnBlockType, (bytes: Uint8Array, start: number, index: number, code: number) => void> = {
  q4_0(bytes, start, index, code) {
    bytes[start + (index % 16)] |= (code + 8) << (index < 16 ? 0 : 4);
  },
  q8_0(bytes, start, index, code) {
    bytes[start + index] |= code;
  },
};

/** Each block's first byte and its cells, in the order in which blocks are stored: one run along k after another. */
function* blocksOf(problem: Problem, name: string): Generator<{ at: number; cells: number[] }> {
  const rule = problem.formula.operands[name];
  const role = rolesOf(problem.formula).get(name) ?? 'right';
  const [batch, rows, cols] = extentOf(role, rule, problem);
  const [lanes, k, laneStride, stepStride] = role === 'left' ? [rows, cols, cols, 1] : [cols, rows, 1, cols];
  const length = blockLengthOf(rule.type);
  const size = bytesFor(rule.type, length);
  problem.blocks[name] ??= new Uint8Array(batch * lanes * bytesFor(rule.type, k));
  for (let run = 0, at = 0; run < batch * lanes; run++) {
    const first = Math.floor(run / lanes) * rows * cols + (run % lanes) * laneStride;
    for (let start = 0; start < k; start += length, at += size) {
      const cells: number[] = [];
      for (let step = start; step < Math.min(k, start + length); step++) cells.push(first + step * stepStride);
      yield { at, cells };
    }
  }
}

/** For an operand of a block type, turns its codes into values by giving each block a scale, and writes the blocks. */
export function scaleBlocks(problem: Problem, name: string, drawScale: () => number): void {
  const { type } = problem.formula.operands[name];
  if (!isDrawnBlock(type)) return;
  const [length, write] = [blockLengthOf(type), PLACES[type]];
  for (const { at, cells } of blocksOf(problem, name)) {
    const [values, bytes, scale] = [problem.values[name], problem.blocks[name], drawScale()];
    const half = SMALL_FLOATS.f16.toBits(scale);
    [bytes[at], bytes[at + 1]] = [half, half >>> 8];
    for (let index = 0; index < length; index++)
      write(bytes, at + 2, index, index < cells.length ? values[cells[index]] : 0);
    for (const cell of cells) values[cell] *= scale;
  }
}

/** Only a scale can be NaN or infinite. Each block for whose cells `scaleFor` gives one takes it, and its values follow. */
export function spoilBlocks(problem: Problem, name: string, scaleFor: (cells: number[]) => number | undefined): void {
  for (const { at, cells } of blocksOf(problem, name)) {
    const scale = scaleFor(cells);
    if (scale === undefined) continue;
    problem.blocks[name].set(encode('f16', Float64Array.of(scale)), at);
    for (const cell of cells) problem.values[name][cell] = Number.NaN;
  }
}

export const scaleDomain = ({ scaleRange }: OperandRule, random: Random): Domain =>
  new Domain({ type: 'f16', range: scaleRange }, FORMATS.f32, random);

/** The scale that stands for 1 within a declared range: a power of two, with room for three of it if there can be. */
export function scaleUnit({ scaleRange }: OperandRule): number {
  if (!scaleRange) return 1;
  const [least, greatest] = scaleRange;
  const [nearest, reach] = [Math.max(0, least, -greatest), Math.max(-least, greatest)];
  return Math.max(Math.min(1, powerBelow(reach / 3)), 2 ** Math.ceil(Math.log2(nearest)));
}

/** Fractions up to 1, small whole numbers without or with zero, or one number throughout. */
export type ScaleKind = 'fractions' | 'whole' | 'with-zeros' | number;

/** Draws scales of that kind, moved into the operand's declared range. */
export function usualScales(rule: OperandRule, kind: ScaleKind, random: Random): () => number {
  const draw = () => {
    const sign = random.pick([-1, 1]);
    if (kind === 'fractions') return sign * roundIn(FORMATS.f16, 2 ** (-4 * random.uniform()));
    return typeof kind === 'number' ? kind : sign * random.integer(kind === 'with-zeros' ? 0 : 1, 3);
  };
  if (!rule.scaleRange) return draw;
  const [domain, unit] = [scaleDomain(rule, random), scaleUnit(rule)];
  return () => {
    const scale = draw() * unit;
    return domain.has(scale) ? domain.fit(scale) : domain.sized(Math.abs(scale));
  };
}
