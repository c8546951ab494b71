// What a problem's stores must write.

import type { Expectation, Problem } from '../model/problem.js';
import { ignoreCell } from './error-share.js';
import { FloatReference } from './float.js';
import { FORMATS } from './formats.js';
import { IntegerReference } from './integer.js';
import { sidesOf } from './operands.js';

export type Reference = FloatReference | IntegerReference;

/** Accumulators at zero, to which steps can be applied one at a time. */
export function startReference(problem: Problem): Reference {
  return FORMATS[problem.formula.acc].integer ? new IntegerReference(problem) : new FloatReference(problem);
}

function finished<T extends Reference>(reference: T, { formula }: Problem): T {
  for (const step of formula.steps) reference.apply(step);
  return reference;
}

/** A cell with one subnormal in it has two right results, so what lies between their intervals is wrong. */
function addGaps(problem: Problem, { stored, doubts }: FloatReference): void {
  const flushed = doubts?.counts.includes(1) && doubts.otherValues();
  if (!doubts || !flushed) return;
  const [kept, lost] = [problem.values, flushed].map(
    (values) => finished(new FloatReference({ ...problem, values }, false), problem).stored,
  );
  for (const [index, expectation] of stored.entries()) {
    const [one, other] = [kept[index], lost[index]];
    expectation.gap = {
      low: one.high.map((high, cell) => (doubts.counts[cell] === 1 ? Math.min(high, other.high[cell]) : Infinity)),
      high: one.low.map((low, cell) => Math.max(low, other.low[cell])),
    };
  }
}

/** Takes out the cells whose row of A or column of B holds a NaN or an infinity. */
function ignoreSpoilt(problem: Problem, stored: readonly Expectation[]): void {
  const { batch, m, n, formula } = problem;
  for (const step of formula.steps) {
    for (let index = 0; step.op === 'matmul' && index < batch; index++) {
      const { k, a, b } = sidesOf(problem, step, index);
      const [rows, cols] = [new Uint8Array(m), new Uint8Array(n)];
      for (let at = 0; at < a.length; at++) if (!Number.isFinite(a[at])) rows[Math.floor(at / k)] = 1;
      for (let at = 0; at < b.length; at++) if (!Number.isFinite(b[at])) cols[at % n] = 1;
      for (let cell = 0; cell < m * n; cell++) {
        if (rows[Math.floor(cell / n)] || cols[cell % n])
          for (const one of stored) ignoreCell(one, index * m * n + cell);
      }
    }
  }
}

export function expect(problem: Problem): Expectation[] {
  const reference = finished(startReference(problem), problem);
  if (reference instanceof FloatReference) addGaps(problem, reference);
  if (problem.spoilt) ignoreSpoilt(problem, reference.stored);
  return reference.stored;
}
