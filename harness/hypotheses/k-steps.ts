// Steps of the k loop that are dropped, doubled or fetched from the wrong place.

import { range } from '../../src/integers.js';
import { firstMatmul, type Hypothesis, outputOf, remapped, type Scene } from './hypothesis.js';

/** Where this fits, so does every story that leaves out all the steps, such as one of k mod 2 steps at an even k. */
export const NO_PRODUCT = 'No k step reaches the wrong cells: they hold what a sum of 0 would give.';

export function* kSteps(scene: Scene): Iterable<Hypothesis> {
  const { problem, tile } = scene;
  const matmuls = problem.formula.steps.filter((step) => step.op === 'matmul');
  const step = firstMatmul(problem);
  if (!step) return;
  const weighted = (says: string, weight: (p: number, k: number) => number): Hypothesis => ({
    says,
    predict: () =>
      outputOf(
        scene,
        matmuls.reduce(
          (changed, { a }) => remapped(changed, a, (matrix, r, p, _, k) => matrix[r * k + p] * weight(p, k)),
          problem,
        ),
      ),
  });
  yield weighted(NO_PRODUCT, () => 0);
  const turn = Math.max(2, tile.kr);
  const parts: [string, (p: number, k: number) => boolean][] = [
    ['The last k step is', (p, k) => p === k - 1],
    ['The first k step is', (p) => p === 0],
    [`The k steps after the last whole turn of ${turn} are`, (p, k) => p >= k - (k % turn)],
    [`The last whole turn of ${turn} k steps is`, (p, k) => Math.floor(p / turn) === Math.floor(k / turn) - 1],
    [`The last turn of up to ${turn} k steps is`, (p, k) => Math.floor(p / turn) === Math.ceil(k / turn) - 1],
    ...range(Math.min(turn, 32)).map((at): (typeof parts)[0] => [
      `Step ${at} of each turn of ${turn} is`,
      (p) => p % turn === at,
    ]),
    ...range(Math.min(problem.k, 16)).map((at): (typeof parts)[0] => [`The k step ${at} is`, (p) => p === at]),
  ];
  for (const [subject, holds] of parts) {
    yield weighted(`${subject} dropped.`, (p, k) => (holds(p, k) ? 0 : 1));
    yield weighted(`${subject} added twice.`, (p, k) => (holds(p, k) ? 2 : 1));
    yield weighted(`${subject} subtracted, not added.`, (p, k) => (holds(p, k) ? -1 : 1));
  }
  for (let limit = 2; limit <= problem.k; limit *= 2) {
    // A loop that takes several steps a turn may wrap the index of only one of them.
    const wraps = [
      (p: number) => p % limit,
      ...range(Math.min(tile.kr, 4)).map((at) => (p: number) => (p % turn === at ? p % limit : p)),
    ];
    const inA = (wrap: (p: number) => number, from = problem) =>
      remapped(from, step.a, (matrix, r, p, _, k) => matrix[r * k + wrap(p)]);
    const inB = (wrap: (p: number) => number) =>
      remapped(problem, step.b, (matrix, p, c, _, n) => matrix[wrap(p) * n + c]);
    yield weighted(`The k steps from ${limit} on are dropped.`, (p) => (p < limit ? 1 : 0));
    yield weighted(
      `Only the last block of ${limit} k steps counts: each block overwrites the sum of those before it.`,
      (p, k) => (Math.floor(p / limit) === Math.floor((k - 1) / limit) ? 1 : 0),
    );
    yield weighted(`Only k mod ${limit} steps are taken.`, (p, k) => (p < k % limit ? 1 : 0));
    yield {
      says: `The k index into A wraps at ${limit}.`,
      predict: () => wraps.flatMap((wrap) => outputOf(scene, inA(wrap))),
    };
    yield {
      says: `The k index into B wraps at ${limit}.`,
      predict: () => wraps.flatMap((wrap) => outputOf(scene, inB(wrap))),
    };
    yield { says: `The k index wraps at ${limit}.`, predict: () => outputOf(scene, inA(wraps[0], inB(wraps[0]))) };
  }
}
