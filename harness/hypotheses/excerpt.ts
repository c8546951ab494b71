// A few cells of a large product, as a product of their own.

import { range } from '../../src/integers.js';
import { extentOf, type Problem, rolesOf } from '../model/problem.js';
import type { Values } from '../model/values.js';
import { errorShare } from '../reference/error-share.js';
import { outputOf, type Scene } from './hypothesis.js';

const SIDE = 3;

/** The cells from the first wrong one on, with all of k. Stored operands have bounds that cannot be cut out so. */
export function excerptOf(scene: Scene, found: Values): { scene: Scene; found: Values } | undefined {
  const { problem: whole, wrong } = scene;
  if (whole.terms) return undefined;
  const [matrix, row, col] = [
    Math.floor(wrong[0] / (whole.m * whole.n)),
    Math.floor(wrong[0] / whole.n) % whole.m,
    wrong[0] % whole.n,
  ];
  const problem: Problem = {
    ...whole,
    batch: 1,
    m: Math.min(SIDE, whole.m - row),
    n: Math.min(SIDE, whole.n - col),
    values: {},
  };
  const cut = (values: Values, role: Parameters<typeof extentOf>[0], name: string) => {
    const [copies, rows, cols] = extentOf(role, whole.formula.operands[name], whole);
    const [, height, width] = extentOf(role, whole.formula.operands[name], problem);
    const top = (matrix % copies) * rows + (height < rows ? row : 0);
    const left = width < cols ? col : 0;
    return Float64Array.from(
      range(height * width),
      (at) => values[(top + Math.floor(at / width)) * cols + left + (at % width)],
    );
  };
  for (const [name, role] of rolesOf(whole.formula))
    if (name in whole.values) problem.values[name] = cut(whole.values[name], role, name);
  const [expected] = outputOf(scene, problem);
  const part = cut(found, 'output', expected.operand);
  const wrongHere = range(part.length).filter((cell) => errorShare(part[cell], expected, cell) > 1);
  return wrongHere.length > 0 ? { scene: { ...scene, problem, expected, wrong: wrongHere }, found: part } : undefined;
}
