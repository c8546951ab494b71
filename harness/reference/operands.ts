// Reads a problem's operands cell by cell.

import type { OperandRole } from '../../src/kernel/ops/table.js';
import { extentOf, type Problem } from '../model/problem.js';
import type { Values } from '../model/values.js';

export const cellCount = ({ batch, m, n }: Problem): number => batch * m * n;

export const scalarOf = ({ values }: Problem, operand: string | number): number =>
  typeof operand === 'number' ? operand : values[operand][0];

/** The operand's value at each cell of the batch×m×n result. */
export function spread(problem: Problem, role: OperandRole, operand: string | number): Float64Array {
  const { m, n } = problem;
  const cells = new Float64Array(cellCount(problem));
  if (typeof operand === 'number' || role === 'scalar') return cells.fill(scalarOf(problem, operand));
  const values = problem.values[operand];
  if (role === 'row') for (let cell = 0; cell < cells.length; cell++) cells[cell] = values[Math.floor(cell / n) % m];
  // A column operand and a shared matrix both just repeat.
  else
    for (let cell = 0, at = 0; cell < cells.length; cell++, at = at + 1 < values.length ? at + 1 : 0)
      cells[cell] = values[at];
  return cells;
}

export interface Sides {
  k: number;
  a: Values;
  b: Values;
}

/** A and B of one matrix of the batch. */
export function sidesOf(problem: Problem, step: { a: string | number; b: string | number }, index: number): Sides {
  const matrix = (role: OperandRole, name: string | number) => {
    const [batch, rows, cols] = extentOf(role, problem.formula.operands[name], problem);
    const start = (index % batch) * rows * cols;
    return problem.values[name].subarray(start, start + rows * cols);
  };
  const k = problem.formula.operands[step.a].depth ?? problem.k;
  return { k, a: matrix('left', step.a), b: matrix('right', step.b) };
}

/** `count` columns of a k×n matrix from `from` on, one after another. */
export function columnsOf(matrix: Values, k: number, n: number, from = 0, count = n): Float64Array {
  const columns = new Float64Array(k * count);
  for (let p = 0; p < k; p++) for (let c = 0; c < count; c++) columns[c * k + p] = matrix[p * n + from + c];
  return columns;
}

export function largestMagnitude(values: Values): number {
  let largest = 0;
  for (let index = 0; index < values.length; index++) {
    if (Math.abs(values[index]) > largest) largest = Math.abs(values[index]);
  }
  return largest;
}
