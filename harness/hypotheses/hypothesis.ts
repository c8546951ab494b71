// A hypothesis is a way of being wrong, with the output that it would give.

import type { Tile } from '../../src/kernel/info.js';
import type { Case } from '../model/case.js';
import { type Expectation, extentOf, type Problem, rolesOf, type Step } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { expect } from '../reference/expect.js';

export interface Scene {
  testCase: Case;
  problem: Problem;
  tile: Tile;
  /** Of the output that was wrong. */
  expected: Expectation;
  wrong: readonly number[];
}

export interface Hypothesis {
  /** The same from case to case, so that one which held on a small case can be tried on others. By default `says`. */
  key?: string;
  says: string;
  /** The output under this hypothesis, or several of which any one may fit. */
  predict(): Iterable<Expectation>;
  /** It must account for the right cells too. */
  everywhere?: boolean;
}

export const labelOf = (name: string | number): string =>
  /^[abc]$/.test(String(name)) ? String(name).toUpperCase() : String(name);

export function outputOf({ expected }: Scene, problem: Problem): Expectation[] {
  return expect(problem).filter(({ operand }) => operand === expected.operand);
}

export const withSteps = (problem: Problem, steps: readonly Step[]): Problem => ({
  ...problem,
  formula: { ...problem.formula, steps },
});

export const withValues = (problem: Problem, name: string | number, values: Values): Problem => ({
  ...problem,
  values: { ...problem.values, [name]: values },
});

/** The problem with one step replaced by the addition of a matrix, or with that addition put before the step. */
export function withMatrixFor(problem: Problem, at: Step, values: Float64Array, keep = false): Problem {
  const { formula } = problem;
  const added: Step = { op: 'add-unicast', d: '(matrix)' };
  const operands = { ...formula.operands, '(matrix)': { type: formula.acc } };
  const steps = formula.steps.flatMap((step) => (step !== at ? [step] : keep ? [added, step] : [added]));
  return withSteps(withValues({ ...problem, formula: { ...formula, operands } }, '(matrix)', values), steps);
}

/** The output if `convert` took the place of the store's own conversion. */
export function unnarrowedOutput(scene: Scene, convert: (acc: number) => number): Expectation[] {
  const { problem, expected } = scene;
  const operands = { ...problem.formula.operands, [expected.operand]: { type: problem.formula.acc } };
  return outputOf(scene, { ...problem, formula: { ...problem.formula, operands } }).map((wide) => ({
    ...wide,
    value: wide.value.map(convert),
    low: wide.low.map(convert),
    high: wide.high.map(convert),
  }));
}

/** An operand with each element replaced, given its matrix and its place in it. */
export function remapped(
  problem: Problem,
  name: string | number,
  value: (matrix: Values, row: number, col: number, rows: number, cols: number) => number,
): Problem {
  const [, rows, cols] = extentOf(
    rolesOf(problem.formula).get(String(name)) ?? 'scalar',
    problem.formula.operands[name],
    problem,
  );
  const old = problem.values[name];
  const size = rows * cols;
  const values = old.map((_, index) =>
    value(old.subarray(index - (index % size)), Math.floor((index % size) / cols), index % cols, rows, cols),
  );
  return withValues(problem, name, values);
}

/** The expected output with each cell taken from another, or from none. */
export function rearranged({ expected }: Scene, from: (cell: number) => number | undefined): Expectation[] {
  const move = (values: Float64Array) => values.map((_, cell) => values[from(cell) ?? cell] ?? values[cell]);
  return [{ ...expected, value: move(expected.value), low: move(expected.low), high: move(expected.high) }];
}

export const firstMatmul = ({ formula }: Problem) => formula.steps.find((step) => step.op === 'matmul');
