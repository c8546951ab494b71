// The reference for a large output, a band of cells at a time.

import { type Expectation, extentOf, LANE_FACTS, type Problem, rolesOf } from '../model/problem.js';
import { MOST_AT_ONCE, type Values } from '../model/values.js';
import { expect } from './expect.js';

/** The intervals of the consecutive cells from `first` on. */
export interface Band {
  first: number;
  value: ArrayLike<number>;
  low: ArrayLike<number>;
  high: ArrayLike<number>;
  gap?: Expectation['gap'];
}

/** Gives the band that holds a cell. Each may be computed anew, so ask in order. */
export type Bands = (cell: number) => Band;

const BAND_CELLS = MOST_AT_ONCE / 8;

/** The columns from `left` up to `right` of some rows of a matrix, or of all its rows. */
function cut(whole: Values, width: number, [left, right]: readonly number[], rows?: readonly number[]): Values {
  if (!rows && right - left === width) return whole;
  const count = rows?.length ?? whole.length / width;
  const part = new Float64Array(count * (right - left));
  for (let index = 0; index < count; index++) {
    const start = (rows ? rows[index] : index) * width;
    for (let col = left; col < right; col++) part[index * (right - left) + col - left] = whole[start + col];
  }
  return part;
}

/** The problem of some rows of one matrix of the batch, and of its columns from `from` up to `to`. */
export function partOf(problem: Problem, rows: readonly number[], matrix = 0, from = 0, to = problem.n): Problem {
  const [values, terms] = [{ ...problem.values }, { ...problem.terms }];
  for (const [name, role] of rolesOf(problem.formula)) {
    if (role === 'scalar' || role === 'output') continue;
    const [copies, height, width] = extentOf(role, problem.formula.operands[name], problem);
    const ofMatrix = <T extends Values>(all: T, size: number) =>
      all.subarray((matrix % copies) * size).subarray(0, size) as T;
    const columns = role === 'left' || role === 'row' ? [0, width] : [from, to];
    const part = (all: Values) =>
      cut(ofMatrix(all, height * width), width, columns, role === 'right' || role === 'col' ? undefined : rows);
    values[name] = part(values[name]);
    if (!terms[name]) continue;
    const { magnitudes, flushed, lanes } = terms[name];
    const facts = LANE_FACTS.length;
    const own = ofMatrix(lanes, (role === 'left' ? height : width) * facts);
    const kept =
      role === 'left' ? new Float64Array(cut(own, facts, [0, facts], rows)) : own.subarray(from * facts, to * facts);
    terms[name] = {
      ...terms[name],
      magnitudes: magnitudes && part(magnitudes),
      flushed: flushed && part(flushed),
      lanes: kept,
    };
  }
  return { ...problem, batch: 1, m: rows.length, n: to - from, values, terms };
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
    const { value, low, high, gap } = stores.find((one) => one.operand === operand) as Expectation;
    band = { first: (matrix * m + top) * n + left, value, low, high, gap };
    return band;
  };
}
