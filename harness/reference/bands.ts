// The reference for a large output, a band of cells at a time.

import { type Expectation, extentOf, type Problem, rolesOf } from '../model/problem.js';
import { MOST_AT_ONCE } from '../model/values.js';
import { expect } from './expect.js';

/** The intervals of the consecutive cells from `first` on. */
export interface Band {
  first: number;
  value: ArrayLike<number>;
  low: ArrayLike<number>;
  high: ArrayLike<number>;
}

/** Gives the band that holds a cell. Each may be computed anew, so ask in order. */
export type Bands = (cell: number) => Band;

const BAND_CELLS = MOST_AT_ONCE / 8;

/** The problem of some rows of one matrix of the batch, and of its columns from `from` up to `to`. */
export function partOf(problem: Problem, rows: readonly number[], matrix = 0, from = 0, to = problem.n): Problem {
  const values = { ...problem.values };
  for (const [name, role] of rolesOf(problem.formula)) {
    if (role === 'scalar' || role === 'output') continue;
    const [copies, height, width] = extentOf(role, problem.formula.operands[name], problem);
    const whole = values[name].subarray((matrix % copies) * height * width).subarray(0, height * width);
    const byRow = role !== 'right' && role !== 'col';
    const [left, right] = role === 'left' || role === 'row' ? [0, width] : [from, to];
    values[name] = whole;
    if (!byRow && right - left === width) continue;
    const count = byRow ? rows.length : height;
    const part = new Float64Array(count * (right - left));
    for (let index = 0; index < count; index++) {
      const start = (byRow ? rows[index] : index) * width;
      for (let col = left; col < right; col++) part[index * (right - left) + col - left] = whole[start + col];
    }
    values[name] = part;
  }
  return { ...problem, batch: 1, m: rows.length, n: to - from, values };
}

/** A band is some whole rows of one matrix, or a part of one long row. */
export function bandsOf(problem: Problem, operand: string): Bands {
  const { m, n, k } = problem;
  const height = Math.max(1, Math.floor(BAND_CELLS / Math.max(n, k)));
  const width = n <= BAND_CELLS ? n : Math.ceil(BAND_CELLS / (k + 1));
  let band: Band | undefined;
  return (cell) => {
    if (band && cell >= band.first && cell < band.first + band.value.length) return band;
    const [matrix, row, col] = [Math.floor(cell / (m * n)), Math.floor(cell / n) % m, cell % n];
    const [top, left] = [row - (row % height), col - (col % width)];
    const rows = Array.from({ length: Math.min(height, m - top) }, (_, index) => top + index);
    const stores = expect(partOf(problem, rows, matrix, left, Math.min(left + width, n)));
    const { value, low, high } = stores.find((one) => one.operand === operand) as Expectation;
    band = { first: (matrix * m + top) * n + left, value, low, high };
    return band;
  };
}
