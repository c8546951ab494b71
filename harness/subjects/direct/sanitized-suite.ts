// The cases on which a direct WGSL kernel is searched for races and for indices out of range.

import { clamp } from '../../../src/integers.js';
import { AXES, SHAPE_AXES } from '../../../src/kernel/sizes.js';
import { cover, type Level, merge, pairs, product, specialLevels, traitFactors } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { remainders } from '../../cases/space.js';
import type { NotChecked } from '../../model/verdict.js';
import { sanitizedCases } from '../../sanitize/wgsl/cases.js';
import { USUAL_SUBGROUP_SIZE } from '../../sanitize/wgsl/subgroup-layout.js';
import { MOST_SANITIZED_WORK, workOf } from './budget.js';
import { depthLevels } from './depth.js';
import type { Gauge } from './gauge.js';
import type { DirectSpace } from './suites.js';
import { distanceKeys, varyTraits } from './traits.js';

const FURTHER_WORK = 2 ** 19;

export interface Sanitizing {
  gauge: Gauge;
  /** Those that the contract allows, if the kernel uses subgroups. */
  subgroupSizes: readonly number[];
}

export interface SanitizedSuite {
  required: Level[];
  /** Other remainders and layouts, as far as the budget allows. */
  further: Level[];
  /** These keep to a budget of their own, so a plan neither moves nor drops them. */
  deep: Level[];
  notChecked: NotChecked[];
}

/** `large` has the levels of the suite of that name. */
export function sanitizedSuite(
  stated: DirectSpace,
  { gauge, subgroupSizes }: Sanitizing,
  large: readonly Level[],
  baked: boolean,
): SanitizedSuite {
  const kernel = { ...stated.kernel, tile: gauge.tile };
  const sizer = new Sizer(kernel);
  const space = { ...stated, kernel, sizer };
  const { traits, numbers, quick, random } = space;
  const shapes = sanitizedCases(kernel.tile, subgroupSizes).map((level, index) =>
    sizer.at(merge(level, { batch: index === 0 ? 1 : 2 })),
  );
  const distances = traitFactors(traits, distanceKeys(kernel), ['round', 'huge', 'vast']);
  const run = sizer.at({ run: 'sanitized', batch: 2 });
  const corner = sizer.at(merge(...SHAPE_AXES.map((axis) => ({ [axis]: sizer.widths[axis] + 1 }))));
  const varied = specialLevels(traitFactors(traits, Object.keys(varyTraits(kernel))));
  const conditions = [
    merge(...specialLevels(distances)),
    ...varied,
    sizer.at({ k: 0 }),
    ...specialLevels(numbers.epilogue),
  ];
  const workAt = (level: Level) => workOf(kernel, sizer.caseOf('', level));
  const factors = [...remainders(space), ...distances];
  let left = quick ? 0 : FURTHER_WORK;
  const further = product([run], [...cover(factors, random), ...pairs(factors, random)]).filter((level) => {
    left -= workAt(level);
    return left >= 0;
  });

  const usualSize = clamp(USUAL_SUBGROUP_SIZE, subgroupSizes[0], subgroupSizes[subgroupSizes.length - 1]);
  const [usualSetting = {}, ...otherSizes] = subgroupSizes
    .toSorted((one, other) => Number(other === usualSize) - Number(one === usualSize))
    .map((subgroup): Level => ({ subgroup }));
  const kept = [...AXES, ...distanceKeys(kernel), ...Object.keys(varyTraits(kernel))];
  const { levels: deep, notChecked } = depthLevels({
    space,
    gauge,
    usual: shapes.filter((level) => workAt(level) <= MOST_SANITIZED_WORK),
    large: large.map((level) => Object.fromEntries(Object.entries(level).filter(([key]) => kept.includes(key)))),
    settings: [usualSetting, ...otherSizes, ...varied],
    baked,
  });
  const required = [...shapes, ...conditions.map((condition) => ({ ...run, ...corner, ...condition }))].filter(
    (level) => workAt(level) <= MOST_SANITIZED_WORK,
  );
  if (required.length + deep.length > 0) return { required, further, deep, notChecked };
  const why =
    'Races and stray indices were not looked for: even the least shape that the manifest admits is too large.';
  return { required, further, deep, notChecked: [{ name: 'wgsl-sanitizer', why }] };
}
