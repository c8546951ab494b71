// The terms of a block type whose codes have an offset. A kernel may compute d·(Σ q·a − 8·Σ a) for q4_0.

import { decode } from '../../src/tensor/codec.js';
import { blockLengthOf, bytesFor, type ElementType } from '../../src/tensor/element-type.js';
import { extentOf, LANE_FACTS, type Problem, rolesOf } from '../model/problem.js';
import { valuesFor } from '../model/values.js';
import { emptyLanes } from './decode.js';
import { lowestBit } from './formats.js';

/** What is subtracted from a stored code. */
const OFFSETS: Partial<Record<ElementType, number>> = { q4_0: 8 };

/** The operand's scale and its conversion, and the products with the code and the offset. */
const ROUNDINGS = 2;

export function withBlockTerms(problem: Problem): Problem {
  const terms = { ...problem.terms };
  for (const [name, role] of rolesOf(problem.formula)) {
    const rule = problem.formula.operands[name];
    const offset = OFFSETS[rule.type];
    if (!offset || !problem.blocks[name]) continue;
    const [copies, rows, cols] = extentOf(role, rule, problem);
    const [count, k, laneStride, stepStride] = role === 'left' ? [rows, cols, cols, 1] : [cols, rows, 1, cols];
    const [values, length] = [problem.values[name], blockLengthOf(rule.type)];
    const [magnitudes, lanes] = [valuesFor('f32', values.length), emptyLanes(copies * count)];
    for (let lane = 0, at = 0; lane < copies * count; lane++) {
      const first = Math.floor(lane / count) * rows * cols + (lane % count) * laneStride;
      const finest = lane * LANE_FACTS.length + LANE_FACTS.indexOf('quantum');
      for (let start = 0; start < k; start += length, at += bytesFor(rule.type, length)) {
        const [scale] = decode('f16', problem.blocks[name].subarray(at, at + 2), 1);
        lanes[finest] = Math.min(lanes[finest], lowestBit(scale));
        for (
          let step = start, cell = first + start * stepStride;
          step < Math.min(k, start + length);
          step++, cell += stepStride
        )
          magnitudes[cell] = Math.abs(values[cell] + offset * scale) + offset * Math.abs(scale);
      }
    }
    terms[name] = { count: 2, roundings: ROUNDINGS, span: 0, lanes, magnitudes };
  }
  return Object.keys(terms).length > 0 ? { ...problem, terms } : problem;
}
