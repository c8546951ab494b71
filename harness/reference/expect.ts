// What a problem's stores must write.

import type { Expectation, Problem } from '../model/problem.js';
import { FloatReference } from './float.js';
import { FORMATS } from './formats.js';
import { IntegerReference } from './integer.js';

export type Reference = FloatReference | IntegerReference;

/** Accumulators at zero, to which steps can be applied one at a time. */
export function startReference(problem: Problem): Reference {
  return FORMATS[problem.formula.acc].integer ? new IntegerReference(problem) : new FloatReference(problem);
}

export function expect(problem: Problem): Expectation[] {
  const reference = startReference(problem);
  for (const step of problem.formula.steps) reference.apply(step);
  return reference.stored;
}
