// Plants one NaN in a case's data, so that most cells stay numbers.

import { isBlock } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import { extentOf, type Problem, rolesOf } from '../../model/problem.js';
import { spoilBlock } from './blocks.js';

/** If element `at` of `name` is a factor of the matmul, zeroes one that multiplies it in the first matrix. */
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
  const rule = problem.formula.operands[name];
  if (isBlock(rule.type)) {
    const role = rolesOf(problem.formula).get(name) ?? 'right';
    spoilBlock(
      rule.type,
      values as Float64Array,
      problem.blocks[name],
      extentOf(role, rule, problem),
      role === 'left' ? 'cols' : 'rows',
    );
  }
  // 0·NaN is NaN, which a kernel that skips zeros loses.
  if (random.uniform() < 0.5) zeroPartner(problem, name, at);
}
