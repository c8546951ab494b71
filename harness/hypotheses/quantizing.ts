// A kernel that rounds A to 8-bit steps, where its manifest does not say so, or not as it says.

import type { Problem } from '../model/problem.js';
import { FORMATS, roundHalfEven, roundIn } from '../reference/formats.js';
import { type Hypothesis, outputOf, type Scene, withValues } from './hypothesis.js';
import { roundHalfAway } from './rounding.js';

/** The likeliest first. */
export const QUANTIZED_BLOCKS = [32, 'row', 256, 128, 64, 16] as const;

const GREATEST_CODE = 127;

/** The problem with each value of A replaced, given the greatest magnitude of its block. */
function byBlock(problem: Problem, block: number | 'row', value: (own: number, most: number) => number): Problem {
  const { k, formula } = problem;
  const a = Float64Array.from(problem.values.a);
  for (let start = 0; start < a.length; ) {
    const values = a.subarray(start, start + Math.min(block === 'row' ? k : block, k - (start % k)));
    const most = values.reduce((greatest, one) => Math.max(greatest, Math.abs(one)), 0);
    values.set(values.map((own) => value(own, most)));
    start += values.length;
  }
  const operands = { ...formula.operands, a: { ...formula.operands.a, quantized: undefined } };
  return withValues({ ...problem, formula: { ...formula, operands } }, 'a', a);
}

/** Kernels divide or multiply, and may keep the step in f16. */
function* quantized(scene: Scene, block: number | 'row', rounds: readonly ((value: number) => number)[]) {
  const f = Math.fround;
  const quotients = [
    (own: number, most: number) => own / f(most / GREATEST_CODE),
    (own: number, most: number) => own * f(1 / f(most / GREATEST_CODE)),
    (own: number, most: number) => own * f(GREATEST_CODE / most),
  ];
  for (const kept of [FORMATS.f32, FORMATS.f16]) {
    for (const [round, quotient] of rounds.flatMap((one) => quotients.map((other) => [one, other] as const))) {
      const value = (own: number, most: number) =>
        most && round(f(quotient(own, most))) * roundIn(kept, f(most / GREATEST_CODE));
      yield* outputOf(scene, byBlock(scene.problem, block, value));
    }
  }
}

export function* quantizing(scene: Scene): Iterable<Hypothesis> {
  const { problem } = scene;
  const rule = problem.formula.operands.a;
  if (!rule || FORMATS[rule.type].integer || rule.depth !== undefined || problem.k === 0) return;
  const stated = rule.quantized;
  if (stated) {
    yield {
      says: 'A block of A that is all zero gives NaN, as if it were divided by its step, which is 0.',
      predict: () =>
        outputOf(
          scene,
          byBlock(problem, stated, (own, most) => (most === 0 ? Number.NaN : own)),
        ),
    };
    yield {
      says: 'A is quantized toward zero, not to the nearest step.',
      predict: () => quantized(scene, stated, [Math.trunc]),
    };
  }
  for (const block of QUANTIZED_BLOCKS.filter((other) => other !== stated)) {
    yield {
      says: `A is rounded to 8-bit steps, with one step for each ${block === 'row' ? block : `${block} values along k`}.`,
      predict: () => quantized(scene, block, [roundHalfEven, roundHalfAway, Math.round]),
    };
  }
}
