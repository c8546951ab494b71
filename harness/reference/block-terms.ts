// The terms of a block type. A kernel may compute d·(Σ q·a − 8·Σ a) for q4_0, whose codes have an offset, and on WGSL
// it may read a subnormal scale as zero.

import { blockLengthOf, bytesFor, type ElementType, isBlock } from '../../src/tensor/element-type.js';
import { SMALL_FLOATS } from '../../src/tensor/small-float.js';
import { extentOf, LANE_FACTS, type Problem, rolesOf } from '../model/problem.js';
import { valuesFor } from '../model/values.js';
import { emptyLanes } from './decode.js';
import { FORMATS, lowestBit } from './formats.js';

/** What is subtracted from a stored code. */
const OFFSETS: Partial<Record<ElementType, number>> = { q4_0: 8 };

/** The operand's scale and its conversion, and the products with the code and the offset. */
const ROUNDINGS = 2;

const isSubnormal = (scale: number) => scale !== 0 && Math.abs(scale) < FORMATS.f16.smallestNormal;

export function withBlockTerms(problem: Problem): Problem {
  const terms = { ...problem.terms };
  for (const [name, role] of rolesOf(problem.formula)) {
    const rule = problem.formula.operands[name];
    const [offset = 0, blocks] = [OFFSETS[rule.type], problem.blocks[name]];
    if (!blocks || !isBlock(rule.type)) continue;
    const size = bytesFor(rule.type, blockLengthOf(rule.type));
    const scales = new Float64Array(blocks.length / size).map(
      (_, block) => SMALL_FLOATS.f16.values()[blocks[block * size] | (blocks[block * size + 1] << 8)],
    );
    const flushes = problem.formula.backend === 'wgsl' && scales.some(isSubnormal);
    if (!offset && !flushes) continue;
    const [copies, rows, cols] = extentOf(role, rule, problem);
    const [count, k, laneStride, stepStride] = role === 'left' ? [rows, cols, cols, 1] : [cols, rows, 1, cols];
    const [values, length] = [problem.values[name], blockLengthOf(rule.type)];
    const [magnitudes, lanes] = [valuesFor('f32', values.length), emptyLanes(copies * count)];
    const flushed = flushes ? values.slice() : undefined;
    for (let lane = 0, block = 0; lane < copies * count; lane++) {
      const first = Math.floor(lane / count) * rows * cols + (lane % count) * laneStride;
      const finest = lane * LANE_FACTS.length + LANE_FACTS.indexOf('quantum');
      for (let start = 0; start < k; start += length) {
        const scale = scales[block++];
        lanes[finest] = Math.min(lanes[finest], lowestBit(scale));
        for (
          let step = start, cell = first + start * stepStride;
          step < Math.min(k, start + length);
          step++, cell += stepStride
        ) {
          magnitudes[cell] = Math.abs(values[cell] + offset * scale) + offset * Math.abs(scale);
          if (flushed && isSubnormal(scale)) flushed[cell] = 0;
        }
      }
    }
    terms[name] = { count: offset ? 2 : 1, roundings: ROUNDINGS, span: 0, lanes, magnitudes, flushed };
  }
  return Object.keys(terms).length > 0 ? { ...problem, terms } : problem;
}
