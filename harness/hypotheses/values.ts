// What one case's wrong values show: which hypotheses reproduce them, and where in the tile they lie.

import type { Tile } from '../../src/kernel/info.js';
import type { Examination } from '../judge/judge.js';
import { MOST_AT_ONCE, type Values } from '../model/values.js';
import { isLarge } from '../reference/checksums.js';
import { isUndecoded } from '../reference/columns.js';
import { errorShare } from '../reference/error-share.js';
import { excerptOf } from './excerpt.js';
import { fieldPlaces } from './field-places.js';
import { fieldValues } from './field-values.js';
import type { Hypothesis, Scene } from './hypothesis.js';
import { kSteps } from './k-steps.js';
import { lanes } from './lanes.js';
import { numbers } from './numbers.js';
import { ops } from './ops.js';
import { places } from './places.js';
import { quantizing } from './quantizing.js';
import { rounding } from './rounding.js';
import { type Positions, positionsOf } from './where.js';

type Family = (scene: Scene) => Iterable<Hypothesis>;

/** Of two that both fit, the earlier is the one stated. */
const HYPOTHESES: readonly Family[] = [
  lanes,
  kSteps,
  ops,
  rounding,
  fieldValues,
  places,
  fieldPlaces,
  numbers,
  quantizing,
];

/** These misplace values, whatever they are. On data that are mostly zeros they fit by chance. */
const STRUCTURAL: readonly Family[] = [kSteps, places];

/** These treat every cell alike, so a few cells of a large output can tell of them. */
const CELL_BY_CELL: readonly Family[] = [kSteps, ops];

/** Each hypothesis costs a reference run, and there are a few hundred. */
export const MOST_PRODUCTS = 2 ** 19;

export interface Clues {
  /** Absent if the case is too large to try them. */
  fitting?: { key: string; says: string; structural: boolean }[];
  /** Only some kinds of hypothesis were tried, on a few cells. */
  partial?: boolean;
  /** Absent if not every wrong cell is known. */
  positions?: Positions;
}

function fittingIn(scene: Scene, found: Values, families: readonly Family[], only?: readonly string[]) {
  const reproduces = ({ predict, everywhere }: Hypothesis) => {
    const cells = everywhere ? [...found.keys()] : scene.wrong;
    for (const predicted of predict()) {
      const fits = (cell: number) =>
        errorShare(found[cell], predicted, cell) <= 1 &&
        (Number.isNaN(predicted.value[cell]) || predicted.high[cell] - predicted.low[cell] < Infinity);
      if (cells.every(fits)) return true;
    }
    return false;
  };
  return families.flatMap((family) =>
    [...family(scene)].flatMap((one) => {
      const { says, key = says } = one;
      return (!only || only.includes(key)) && reproduces(one)
        ? [{ key, says, structural: STRUCTURAL.includes(family) }]
        : [];
    }),
  );
}

/** With `only`, just the hypotheses that other cases have left standing. */
export function cluesOf(
  { job, observation, mismatch }: Examination,
  tile: Tile,
  only?: readonly string[],
): Clues | undefined {
  if (!mismatch || !observation) return undefined;
  const { problem, testCase } = job;
  const { expected, wrong } = mismatch;
  const allKnown = expected || (!isLarge(problem) && wrong.length < MOST_AT_ONCE);
  const positions = allKnown ? positionsOf(problem, tile, wrong) : undefined;
  if (!expected || only?.length === 0 || isUndecoded(problem)) return { positions };
  const found = observation.outputs[expected.operand].values;
  const scene = { testCase, problem, tile, expected, wrong };
  const isAffordable = ({ problem: { batch, m, n, k } }: Scene) =>
    batch * m * n * (k + 16) <= MOST_PRODUCTS * (only ? 8 : 1);
  if (isAffordable(scene)) return { fitting: fittingIn(scene, found, HYPOTHESES, only), positions };
  const excerpt = excerptOf(scene, found);
  if (!excerpt || !isAffordable(excerpt.scene)) return { positions };
  return { fitting: fittingIn(excerpt.scene, excerpt.found, CELL_BY_CELL, only), partial: true, positions };
}
