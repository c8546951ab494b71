// Works back from a row of a kernel's output to the product A·B that would give it.
//
// A clamp is taken not to have bitten, and a cell beyond its limit has no such product. Every step is undone without
// rounding or not at all, so if the true product is the one found here, the cell holds its ideal value.

import { type OperandRole, tagged } from '../../src/kernel/ops/table.js';
import { hasEffect } from '../model/effects.js';
import type { Formula, Problem, Step } from '../model/problem.js';
import { scalarOf } from './operands.js';

/** Sums and products of such numbers do not round in a double while they stay in range, and no i32 wraps. */
const isPlain = (value: number) => Math.abs(value) < 2 ** 31 && Number.isInteger(value * 2 ** 8);

/** One product, which terms, scalings and clamps take to one store. */
export function canUndo({ steps }: Formula): boolean {
  const product = steps.findIndex(({ op }) => op === 'matmul');
  const isSimple = (step: Step) => ['binary', 'add-outer', 'add-unicast'].includes(tagged(step).kind);
  const before = steps.slice(0, product);
  return (
    product >= 0 &&
    steps.at(-1)?.op === 'store' &&
    [...before, ...steps.slice(product + 1, -1)].every(isSimple) &&
    before.every((step) => hasEffect([step], 'term') && !step.op.endsWith('rsub'))
  );
}

/** Changes the cells of one row in place. Rows are counted through the whole batch. */
type Undo = (cells: Float64Array, row: number) => void;

/** The operand's value in each column of a row. */
function rowsOf(problem: Problem, role: OperandRole, operand: string | number): (row: number) => Float64Array {
  const { m, n } = problem;
  const line = new Float64Array(n);
  if (typeof operand === 'number' || role === 'scalar') {
    line.fill(scalarOf(problem, operand));
    return () => line;
  }
  const values = problem.values[operand];
  if (role === 'row') return (row) => line.fill(values[row % m]);
  return (row) => {
    const first = (row * n) % values.length;
    for (let col = 0; col < n; col++) line[col] = values[first + col];
    return line;
  };
}

function subtract(cells: Float64Array, terms: Float64Array, factor: number): void {
  for (let col = 0; col < cells.length; col++) {
    const term = terms[col] * factor;
    const isExact = isPlain(cells[col]) && isPlain(terms[col]) && isPlain(factor) && Math.abs(term) < 2 ** 31;
    cells[col] = isExact ? cells[col] - term : Number.NaN;
  }
}

function divide(cells: Float64Array, factors: Float64Array): void {
  for (let col = 0; col < cells.length; col++) {
    const quotient = cells[col] / factors[col];
    const isExact = isPlain(cells[col]) && isPlain(factors[col]) && isPlain(quotient);
    cells[col] = isExact && quotient * factors[col] === cells[col] ? quotient : Number.NaN;
  }
}

function keepWithin(cells: Float64Array, limits: Float64Array, sign: number): void {
  for (let col = 0; col < cells.length; col++) if (!(sign * cells[col] <= sign * limits[col])) cells[col] = Number.NaN;
}

function undoOf(problem: Problem, step: Step): Undo[] {
  const op = tagged(step);
  if (op.kind === 'add-outer') {
    const [rows, cols] = [rowsOf(problem, 'row', op.rows), rowsOf(problem, 'col', op.cols)];
    return [(cells, row) => subtract(cells, cols(row), rows(row)[0])];
  }
  if (op.kind === 'add-unicast') {
    const [scale, d] = [scalarOf(problem, op.scale ?? 1), rowsOf(problem, 'matrix', op.d)];
    return scale === 0 ? [] : [(cells, row) => subtract(cells, d(row), scale)];
  }
  if (op.kind !== 'binary') return [];
  const x = rowsOf(problem, op.per, op.x);
  const undos: Record<typeof op.fn, Undo> = {
    add: (cells, row) => subtract(cells, x(row), 1),
    sub: (cells, row) => subtract(cells, x(row), -1),
    rsub(cells, row) {
      undos.add(cells, row);
      for (let col = 0; col < cells.length; col++) cells[col] = -cells[col];
    },
    mul: (cells, row) => divide(cells, x(row)),
    min: (cells, row) => keepWithin(cells, x(row), 1),
    max: (cells, row) => keepWithin(cells, x(row), -1),
  };
  return [undos[op.fn]];
}

/** For a formula that `canUndo`. A cell for which there is no product becomes NaN. */
export function undoEpilogue(problem: Problem): Undo {
  const undos = problem.formula.steps.flatMap((step) => undoOf(problem, step)).reverse();
  return (cells, row) => {
    for (const undo of undos) undo(cells, row);
  };
}
