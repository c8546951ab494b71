// Faults that need a whole row of A or column of B to be zero, or to be NaN.

import type { Expectation } from '../model/problem.js';
import { sidesOf } from '../reference/operands.js';
import { firstMatmul, type Hypothesis, type Scene } from './hypothesis.js';

const LANES = { a: ['row', 'A'], b: ['column', 'B'] } as const;

/** The expected output with this value in some cells. */
function withCells({ expected }: Scene, value: number, chosen: (cell: number) => boolean): Expectation[] {
  const set = (values: Float64Array) => values.map((own, cell) => (chosen(cell) ? value : own));
  return [{ ...expected, value: set(expected.value), low: set(expected.low), high: set(expected.high) }];
}

export function* lanes(scene: Scene): Iterable<Hypothesis> {
  const { problem } = scene;
  const { m, n } = problem;
  const step = firstMatmul(problem);
  if (!step) return;
  for (const side of ['a', 'b'] as const) {
    const [lane, label] = LANES[side];
    if (problem.spoilt && !problem.values[step[side]].every(Number.isFinite)) {
      yield {
        says: `A NaN or an infinity in one ${lane} of ${label} reaches the results of other ${lane}s, as when values from beyond a ${lane} are loaded and multiplied by 0.`,
        predict: () => withCells(scene, Number.NaN, () => true),
      };
    }
    const isZero = (cell: number) => {
      const { k, a, b } = sidesOf(problem, step, Math.floor(cell / (m * n)));
      const [first, stride, values] = side === 'a' ? [(Math.floor(cell / n) % m) * k, 1, a] : [cell % n, n, b];
      for (let p = 0; p < k; p++) if (values[first + p * stride] !== 0) return false;
      return k > 0;
    };
    yield {
      says: `Where a ${lane} of ${label} is all zero, the result is 0: the ops after the product are skipped.`,
      predict: () => withCells(scene, 0, isZero),
    };
  }
}
