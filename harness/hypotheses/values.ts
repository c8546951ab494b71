// What one case's wrong values show: which hypotheses reproduce them, and where in the tile they lie.

import type { Tile } from '../../src/kernel/info.js';
import type { Examination } from '../judge/judge.js';
import { errorShare } from '../reference/error-share.js';
import type { Hypothesis, Scene } from './hypothesis.js';
import { kSteps } from './k-steps.js';
import { numbers } from './numbers.js';
import { ops } from './ops.js';
import { places } from './places.js';
import { rounding } from './rounding.js';
import { type Positions, positionsOf } from './where.js';

/** Of two that both fit, the earlier is the one stated. */
const HYPOTHESES: readonly ((scene: Scene) => Iterable<Hypothesis>)[] = [kSteps, ops, rounding, places, numbers];

/** These misplace values, whatever they are. On data that are mostly zeros they fit by chance. */
const STRUCTURAL: typeof HYPOTHESES = [kSteps, places];

/** Each hypothesis costs a reference run, and there are a few hundred. */
export const MOST_PRODUCTS = 2 ** 19;

export interface Clues {
  /** Absent if the case is too large to try them. */
  fitting?: { key: string; says: string; structural: boolean }[];
  positions: Positions;
}

/** With `only`, just the hypotheses that other cases have left standing. */
export function cluesOf(
  { job, observation, mismatch }: Examination,
  tile: Tile,
  only?: readonly string[],
): Clues | undefined {
  if (!mismatch || !observation) return undefined;
  const { problem, testCase } = job;
  const positions = positionsOf(problem, tile, mismatch.wrong);
  const { expected, wrong } = mismatch;
  if (!expected || problem.batch * problem.m * problem.n * (problem.k + 16) > MOST_PRODUCTS * (only ? 8 : 1))
    return { positions };
  const found = observation.outputs[expected.operand].values;
  const scene = { testCase, problem, tile, expected, wrong };
  const reproduces = ({ predict, everywhere }: Hypothesis) => {
    const cells = everywhere ? [...found.keys()] : mismatch.wrong;
    for (const predicted of predict()) {
      const fits = (cell: number) =>
        errorShare(found[cell], predicted, cell) <= 1 &&
        (Number.isNaN(predicted.value[cell]) || predicted.high[cell] - predicted.low[cell] < Infinity);
      if (cells.every(fits)) return true;
    }
    return false;
  };
  const fitting = HYPOTHESES.flatMap((family) =>
    [...family(scene)].map((one) => ({ ...one, structural: STRUCTURAL.includes(family) })),
  )
    .map((hypothesis) => ({ ...hypothesis, key: hypothesis.key ?? hypothesis.says }))
    .filter((hypothesis) => (!only || only.includes(hypothesis.key)) && reproduces(hypothesis));
  return { fitting: fitting.map(({ key, says, structural }) => ({ key, says, structural })), positions };
}
