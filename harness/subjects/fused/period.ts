// The trait `period`: a large case whose rows and columns repeat those of a small one. Every cell is still judged, and
// yet only the small case is drawn and worked out. With a prime period, no tile or block sees the numbers of the next.

import { UsageError } from '../../../src/errors.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import type { Case } from '../../model/case.js';
import { type Expectation, extentOf, type Problem, rolesOf } from '../../model/problem.js';
import type { Job } from '../../model/subject.js';
import type { Values } from '../../model/values.js';
import { blocksOf } from './stored-weights.js';

/** The small case that a case repeats, unless it is no larger than its period. */
export function firstPeriodOf(testCase: Case): Case | undefined {
  const { m, n, traits } = testCase;
  if (traits.period === undefined) return undefined;
  const period = Number(traits.period);
  if (!Number.isInteger(period) || period < 1) throw new UsageError('period is a whole number above 0');
  return Math.max(m, n) > period ? { ...testCase, m: Math.min(m, period), n: Math.min(n, period) } : undefined;
}

/** Fills `whole` with its own first `length` elements, over and over. */
function carryOn<T extends Values>(whole: T, length: number): T {
  for (let filled = length; filled > 0 && filled < whole.length; filled *= 2) whole.copyWithin(filled, 0, filled);
  return whole;
}

/** A matrix of `height` × `width`, repeated to `rows` × `cols`. */
function tiled(part: Values, [height, width]: number[], [rows, cols]: number[]): Float64Array {
  const whole = new Float64Array(rows * cols);
  for (let row = 0; row < height; row++) {
    whole.set(part.subarray(row * width, (row + 1) * width), row * cols);
    carryOn(whole.subarray(row * cols, (row + 1) * cols), width);
  }
  return carryOn(whole, height * cols);
}

function repeatedProblem(small: Problem, { m, n }: Case): Problem {
  const { formula, k, batch } = small;
  const problem: Problem = { formula, m, n, k, batch, values: {}, blocks: {} };
  for (const [name, role] of rolesOf(formula)) {
    if (role === 'output') continue;
    const rule = formula.operands[name];
    if (role === 'right' && (formula.storage || isBlock(rule.type))) {
      const columns = blocksOf(small, name);
      const bytes = new Uint8Array((columns.length / small.n) * n);
      bytes.set(columns);
      problem.blocks[name] = carryOn(bytes, columns.length);
      if (formula.storage) problem.buffers = { [name]: bytes };
      // Only the reference reads the values of blocks, and it has run.
      problem.values[name] = new Float64Array(0);
    } else {
      const [from, to] = [small, problem].map((size) => extentOf(role, rule, size).slice(1));
      problem.values[name] = tiled(small.values[name], from, to);
    }
  }
  return problem;
}

/** The job of a case, from that of its first period. */
export function repeatedJob({ problem, expected }: Job, testCase: Case): Job {
  const cells = (part: Float64Array) => tiled(part, [problem.m, problem.n], [testCase.m, testCase.n]);
  const repeated = ({ operand, value, low, high, gap }: Expectation): Expectation => ({
    operand,
    value: cells(value),
    low: cells(low),
    high: cells(high),
    gap: gap && { low: cells(gap.low), high: cells(gap.high) },
  });
  return { testCase, problem: repeatedProblem(problem, testCase), expected: expected.map(repeated) };
}
