// Checks a large product without the naive loop.
//
// Randomly weighted row and column sums of A·B cost no more than reading A and B, and on exact data they do not round.
// They are compared with the same sums of the product that the output implies (undo-epilogue.ts). One wrong cell always
// changes both of its sums, and several cancel in both with a chance of at most one in a million.
// They only ever clear a row: what they do not clear goes to the naive loop.

import { range } from '../../src/integers.js';
import type { Sizes } from '../../src/kernel/sizes.js';
import { createRandom, type Random } from '../../src/tensor/random.js';
import type { Expectation, Formula, Problem } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { type Bands, partOf } from './bands.js';
import { errorShare } from './error-share.js';
import { expect } from './expect.js';
import { finestBit } from './formats.js';
import { largestMagnitude, sidesOf } from './operands.js';
import { canUndo, undoEpilogue } from './undo-epilogue.js';

const NAIVE_PRODUCTS = 2 ** 27;
const ROWS_AT_ONCE = 8;
const WEIGHTS = { fewest: 2 ** 10, most: 2 ** 20 };

/** In the naive reference a cell costs about as much as this many multiplications. */
const CELL_WORK = 64;
const LEAST_WORK = 2 ** 17;

/**
 * Whether to try `clearsAll` before any reference is worked out. A narrow output is left out: it rounds, and its poison
 * must be chosen to differ from the right answer.
 */
export function triesChecksums(formula: Formula, { batch, m, n, k }: Sizes): boolean {
  const store = formula.steps.at(-1);
  if (m * n < 4 || batch * m * n * (k + CELL_WORK) < LEAST_WORK || store?.op !== 'store') return false;
  return ['f64', 'f32', 'i32'].includes(formula.operands[store.c].type) && canUndo(formula);
}

/** Whether `expectLarge` is the way to check it. */
export function isLarge({ batch, m, n, k, formula }: Problem): boolean {
  const count = (op: string) => formula.steps.filter((step) => step.op === op).length;
  return m * n * k > NAIVE_PRODUCTS && m > ROWS_AT_ONCE && batch === 1 && count('matmul') === 1 && count('store') === 1;
}

function weighRows(matrix: Values, rows: number, weights: Float64Array): Float64Array {
  const sums = new Float64Array(rows);
  for (let r = 0; r < rows; r++) {
    for (let c = 0; c < weights.length; c++) sums[r] += matrix[r * weights.length + c] * weights[c];
  }
  return sums;
}

function weighColumns(matrix: Values, cols: number, weights: Float64Array): Float64Array {
  const sums = new Float64Array(cols);
  for (let r = 0; r < weights.length; r++) {
    for (let c = 0; c < cols; c++) sums[c] += matrix[r * cols + c] * weights[r];
  }
  return sums;
}

/** The rows of one matrix of the batch that the checksums do not show to be right. */
function unclearedRows(problem: Problem, found: Values, random: Random, matrix = 0, undo = undoEpilogue(problem)) {
  const { m, n, formula } = problem;
  const matmul = formula.steps.find((step) => step.op === 'matmul');
  if (!matmul) return range(m);
  const { k, a, b } = sidesOf(problem, matmul, matrix);
  const unit = finestBit(a) * finestBit(b);
  const reach = largestMagnitude(a) * largestMagnitude(b) * k;
  // No sum with such weights leaves the whole numbers of a double, counted in units.
  const heaviest = Math.min(WEIGHTS.most, Math.floor((2 ** 53 * unit) / reach / Math.max(m, n)));
  if (!(heaviest >= WEIGHTS.fewest && reach < 2 ** 53)) return range(m);
  const weights = (count: number) => new Float64Array(count).map(() => random.integer(1, heaviest));
  const [across, down] = [weights(n), weights(m)];
  const [cells, rowSums, columnSums] = [new Float64Array(n), new Float64Array(m), new Float64Array(n)];
  for (let r = 0; r < m; r++) {
    const row = matrix * m + r;
    for (let c = 0; c < n; c++) cells[c] = found[row * n + c];
    undo(cells, row);
    for (let c = 0; c < n; c++) {
      // A fraction could be lost in a large sum, so it spoils the sum instead.
      const product = Number.isInteger(cells[c] / unit) && Math.abs(cells[c]) <= reach ? cells[c] : Number.NaN;
      rowSums[r] += product * across[c];
      columnSums[c] += product * down[r];
    }
  }
  const rightRowSums = weighRows(a, m, weighRows(b, k, across));
  const rows = range(m).filter((r) => rowSums[r] !== rightRowSums[r]);
  if (rows.length > 0) return rows;
  const rightColumnSums = weighColumns(b, n, weighColumns(a, k, down));
  return columnSums.every((sum, c) => sum === rightColumnSums[c]) ? [] : range(m);
}

/** Whether every cell holds its ideal value. False says nothing. */
export function clearsAll(problem: Problem, found: Values, seed: number): boolean {
  const { batch, m, n, formula } = problem;
  if (!canUndo(formula) || found.length !== batch * m * n) return false;
  const [random, undo] = [createRandom(seed, 'checksums'), undoEpilogue(problem)];
  return range(batch).every((matrix) => unclearedRows(problem, found, random, matrix, undo).length === 0);
}

/** A band for each row, which agrees with `found` if the row is cleared. It stops at the first few rows that are wrong. */
export function expectLarge(problem: Problem, found: Values, seed: number): Bands {
  const { m, n } = problem;
  const random = createRandom(seed, 'checksums');
  const sampled = [0, m - 1, random.integer(0, m - 1), random.integer(0, m - 1)];
  const uncleared = canUndo(problem.formula) ? unclearedRows(problem, found, random) : range(m);
  const rows = [...new Set([...uncleared, ...sampled])];
  const places = new Int32Array(m).fill(-1);
  for (const [place, row] of rows.entries()) places[row] = place;
  let end = rows.length;
  let group: { start: number; part: Expectation } | undefined;
  return (cell) => {
    const row = Math.floor(cell / n);
    const rowOf = (values: Values, index: number) => values.subarray(index * n, (index + 1) * n);
    if (places[row] < 0 || places[row] >= end) {
      const own = rowOf(found, row);
      return { first: row * n, value: own, low: own, high: own };
    }
    const start = places[row] - (places[row] % ROWS_AT_ONCE);
    if (group?.start !== start) {
      const chosen = rows.slice(start, start + ROWS_AT_ONCE);
      group = { start, part: expect(partOf(problem, chosen))[0] };
    }
    const { part } = group;
    const [value, low, high] = [part.value, part.low, part.high].map((all) => rowOf(all, places[row] - start));
    const band = { first: row * n, value, low, high };
    if (rowOf(found, row).some((one, col) => errorShare(one, band, col) > 1)) end = start + ROWS_AT_ONCE;
    return band;
  };
}
