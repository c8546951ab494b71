// The cases on which the interpreter's values are judged: every family of data and every special scalar, on small shapes.
// A driver may hide a fault, as by folding away a rounding to f16, and the interpreter hides none.

import { clamp, roundUp } from '../../../src/integers.js';
import type { Tile } from '../../../src/kernel/info.js';
import { LADDER } from '../../cases/data/ladder.js';
import { type Level, product, specialLevels } from '../../cases/levels.js';
import type { CaseSpace } from '../../cases/space.js';
import { hasEffect } from '../../model/effects.js';

/** Multiplications, idle lanes included: for the cases that every kernel should get, and for further ones. */
const ALLOWANCE = { required: 2 ** 24, further: 2 ** 19 };

/** One overflows what can overflow, and the other needs every bit of a sum. A quick run has only the first. */
const TELLING = ['large', 'wide'];

/** Enough steps for sums of ones to pass the range of tanh, and for a few weights to look like a NaN. */
const DEEP = { least: 131, most: 515 };

function shapesFor({ mr, nr, kr }: Tile): Record<'ragged' | 'usual' | 'whole' | 'deep', Level> {
  const [m, n] = [Math.max(mr, 8), Math.max(nr, 8)];
  const isSmall = m * n <= 256;
  const k = isSmall ? roundUp(32, 2 * kr) : Math.max(kr, 8);
  // A large tile gets one whole workgroup and one on an edge, and for most data only the first.
  const ragged = { m: m + 1, n: isSmall ? n + 1 : n, k: k + 3 };
  return {
    ragged,
    usual: isSmall ? ragged : { ...ragged, m },
    whole: { m, n, k },
    deep: { m: 2, n: 8, k: clamp(Math.floor(2 ** 17 / (m * n)), DEEP.least, DEEP.most) },
  };
}

/** A sum just past every limit that a guard round tanh could have. Operands with a narrow range need more steps. */
function ladderLevels({ sizer, formula }: CaseSpace): Level[] {
  if (!hasEffect(formula.steps, 'activation')) return [];
  const reachOf = (side: 'a' | 'b') => Math.max(...(formula.operands[side].range ?? [LADDER.top]).map(Math.abs));
  const k = Math.min(Math.ceil(LADDER.top / reachOf('a') / reachOf('b')), DEEP.most);
  const isTall = sizer.fit('m', LADDER.rungs) >= LADDER.rungs;
  return [{ m: isTall ? LADDER.rungs : 2, n: isTall ? 5 : LADDER.rungs, k, data: 'ladder' }];
}

export interface ValueLevels {
  levels: Level[];
  /** How many of those that every kernel should get were too costly. */
  leftOut: number;
}

export function valueLevels(space: CaseSpace): ValueLevels {
  const { kernel, sizer, numbers, quick } = space;
  const { tile } = kernel;
  const { ragged, usual, whole, deep } = shapesFor(tile);
  const isTelling = ({ data }: Level) => TELLING.includes(String(data));
  const telling = numbers.families.filter(isTelling);
  const others = numbers.families.filter((family) => !isTelling(family) && family.data !== 'exact');
  const scalars = specialLevels(numbers.epilogue);
  const withData = (data: string, levels: Level[]) => levels.map((level) => ({ data, ...level }));
  const required = [
    ...product([ragged], quick ? telling.slice(0, 1) : telling),
    ...(quick ? [] : product([usual], [...others, ...withData('fractional', scalars)])),
    ...(quick ? [] : [{ ...deep, data: 'wide' }, ...ladderLevels(space)]),
  ];
  // Kernels have paths of their own for pairs such as alpha = 1 and beta = 0.
  const scalarPairs = numbers.epilogue.flatMap((factor, index) =>
    product(factor.slice(1), specialLevels(numbers.epilogue.slice(index + 1))),
  );
  const further = [
    { ...deep, data: 'fractional' },
    // Many sums of about a hundred, which unlike the ladder's meet a bias and a scale.
    ...product(
      [{ ...ragged, k: deep.k }],
      others.filter(({ data }) => data === 'moderate'),
    ),
    ...product([whole], [...telling, ...others]),
    ...product([whole], withData('fractional', scalarPairs)),
    { ...deep, data: 'cancelling' },
    ...product([{ ...whole, m: 1 }], telling),
    ...product([usual], withData('cancelling', scalars)),
  ];
  const within = (allowance: number, levels: Level[]) => {
    let left = allowance;
    return levels
      .map((level) => sizer.at({ ...level, run: 'sanitized' }))
      .filter((level) => {
        const { m, n, k, traits } = sizer.caseOf('', level);
        const work = Number(traits.batch ?? 1) * roundUp(m, tile.mr) * roundUp(n, tile.nr) * roundUp(k, tile.kr);
        if (work > left) return false;
        left -= work;
        return true;
      });
  };
  const afforded = within(ALLOWANCE.required, required);
  return {
    levels: [...afforded, ...(quick ? [] : within(ALLOWANCE.further, further))],
    leftOut: required.length - afforded.length,
  };
}
