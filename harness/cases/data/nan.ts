// Plants one NaN in a case's data, so that most cells stay numbers.

import { isBlock } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import type { Problem } from '../../model/problem.js';
import { spoilBlock } from './blocks.js';

/** If element `at` of `name` is in A or B, zeroes an element that multiplies it in the first matrix. */
function zeroPartner({ formula, values, n, k }: Problem, name: string, at: number): void {
  const step = formula.steps.find((one) => one.op === 'matmul');
  if (!step || (name !== step.a && name !== step.b)) return;
  const depth = formula.operands[step.a].depth ?? k;
  const [partner, index] = name === step.a ? [step.b, (at % depth) * n] : [step.a, Math.floor(at / n) % depth];
  const { type, range: [least, greatest] = [0, 0] } = formula.operands[partner];
  if (!isBlock(type) && least <= 0 && greatest >= 0) values[partner][index] = 0;
}

export function plantNaN(problem: Problem, name: string, random: Random): void {
  const values = problem.values[name];
  if (values.length === 0) return;
  const at = random.integer(0, values.length - 1);
  values[at] = Number.NaN;
  if (isBlock(problem.formula.operands[name].type)) spoilBlock(problem, name, at);
  // 0·NaN is NaN, which a kernel that skips zeros loses.
  if (random.uniform() < 0.5) zeroPartner(problem, name, at);
}
