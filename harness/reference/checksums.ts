// Checks a product that is too large for the naive loop.
//
// Randomly weighted row and column sums of A·B cost no more than reading A and B, and on exact data they are exact
// integers. They only ever clear a row: one that they do not clear, and a few sampled ones, go to the naive loop.

import { range } from '../../src/integers.js';
import { tagged } from '../../src/kernel/ops/table.js';
import { createRandom, type Random } from '../../src/tensor/random.js';
import type { Expectation, Problem, Step } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { type Bands, bandsOf, partOf } from './bands.js';
import { errorShare } from './error-share.js';
import { expect } from './expect.js';
import { sidesOf } from './operands.js';

const NAIVE_PRODUCTS = 2 ** 27;
const ROWS_AT_ONCE = 8;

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

/** Whether the product passes through the step unchanged, with at most a term added to it. */
function keepsProduct(step: Step): boolean {
  const op = tagged(step);
  if (op.kind === 'binary') return op.fn === 'add' || op.fn === 'sub';
  return op.kind === 'matmul' || op.kind === 'store' || op.kind === 'add-outer' || op.kind === 'add-unicast';
}

function unclearedRows(problem: Problem, operand: string, found: Values, random: Random): number[] {
  const { m, n, formula } = problem;
  const matmul = formula.steps.find((step) => step.op === 'matmul');
  if (!matmul || !formula.steps.every(keepsProduct)) return range(m);
  const { k, a, b } = sidesOf(problem, matmul, 0);
  const steps = formula.steps.filter((step) => step !== matmul);
  const epilogue = bandsOf({ ...problem, k: 0, formula: { ...formula, steps } }, operand);
  const weights = (count: number) => new Float64Array(count).map(() => random.integer(1, 1024));
  const [across, down] = [weights(n), weights(m)];
  const [rowSums, columnSums] = [new Float64Array(m), new Float64Array(n)];
  for (let cell = 0; cell < m * n; ) {
    const { first, value } = epilogue(cell);
    for (; cell < first + value.length; cell++) {
      // A fraction could be lost in a large sum, so it spoils the sum instead.
      const product = Number.isInteger(found[cell]) ? found[cell] - value[cell - first] : Number.NaN;
      const r = Math.floor(cell / n);
      rowSums[r] += product * across[cell - r * n];
      columnSums[cell - r * n] += product * down[r];
    }
  }
  const rightRowSums = weighRows(a, m, weighRows(b, k, across));
  const agree = (sum: number, right: number) => sum === right && Number.isSafeInteger(sum);
  const rows = range(m).filter((r) => !agree(rowSums[r], rightRowSums[r]));
  if (rows.length > 0) return rows;
  const rightColumnSums = weighColumns(b, n, weighColumns(a, k, down));
  return columnSums.every((sum, c) => agree(sum, rightColumnSums[c])) ? [] : range(m);
}

/** A band for each row, which agrees with `found` if the row is cleared. It stops at the first few rows that are wrong. */
export function expectLarge(problem: Problem, operand: string, found: Values, seed: number): Bands {
  const { m, n } = problem;
  const random = createRandom(seed, 'checksums');
  const sampled = [0, m - 1, random.integer(0, m - 1), random.integer(0, m - 1)];
  const rows = [...new Set([...unclearedRows(problem, operand, found, random), ...sampled])];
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
