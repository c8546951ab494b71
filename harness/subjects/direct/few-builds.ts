// Narrows the suites of a kernel whose source has the shape in it, since each shape then costs a compilation.

import { range } from '../../../src/integers.js';
import { SHAPE_AXES } from '../../../src/kernel/sizes.js';
import { DISTANCE_KINDS } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec } from '../../../src/manifest/direct/kernel.js';
import { firstWithEach, type Level } from '../../cases/levels.js';
import { Sizer } from '../../cases/sizer.js';
import { deepDepths } from '../../cases/sizes.js';
import { distanceKeys } from './traits.js';

export interface Row {
  suite: string;
  level: Level;
}

/** A few shapes that between them have each remainder of a vector, both sides of a tile, and k = 0 if it may be. */
function pinnedShapes(sizer: Sizer, quick: boolean): Level[] {
  const sizes = (width: number) => [1, 2 * width - 1, 2 * width, width + 1, 3 * width + 2, 3, width + 4];
  const shapes = range(quick ? 3 : 7).map((row) => {
    // The first rows are alike on every axis. Later ones mix the edges.
    const chosen = SHAPE_AXES.map((axis, turn) => [
      axis,
      sizer.fit(axis, sizes(sizer.widths[axis])[row < 3 ? row : 3 + ((row + turn) % 4)]),
    ]);
    return { ...Object.fromEntries(chosen), batch: sizer.fit('batch', row === 0 ? 1 : 2 + (row % 2)) };
  });
  return sizer.fit('k', 0) === 0 ? [...shapes, { ...shapes[1], k: 0 }] : shapes;
}

/** Dense in the first setting, huge in the sixth, and a changing mix of dense and padded in the rest. */
function pinnedDistances(keys: readonly string[], setting: number): Level {
  const spaced = keys.filter((_, index) => setting === 5 || (setting > 0 && (setting + index) % 3 > 0));
  return Object.fromEntries(spaced.map((key) => [key, setting === 5 ? 'huge' : 'padded']));
}

/** Moves each row to one of a few settings of the baked names, and puts the rows that share a build together. */
export function withFewBuilds(spec: DirectSpec, baked: readonly string[], quick: boolean, rows: readonly Row[]): Row[] {
  const sizer = new Sizer(spec);
  // A distance depends on the sizes and on the distances within it.
  const bakesDistance = baked.some((name) => DISTANCE_KINDS.some((kind) => name.startsWith(kind)));
  const distances = bakesDistance ? distanceKeys(spec) : [];
  const pinned = [
    ...distances,
    ...Object.keys(spec.shape).filter((axis) => distances.length > 0 || baked.includes(axis)),
  ];
  const settings = pinnedShapes(sizer, quick).map((shape, index) => ({
    ...shape,
    ...pinnedDistances(distances, index),
  }));
  const deep = sizer.at({ m: 3, n: 3, k: deepDepths(sizer.widths.k)[1] });
  const moved = rows.map(({ suite, level }, index) => {
    const setting = Number(level.k) > 2 ** 12 && !quick ? settings.length : index % settings.length;
    const kept = Object.entries(level).filter(([key]) => !pinned.includes(key));
    const set = Object.entries(settings[setting] ?? deep).filter(([key]) => pinned.includes(key));
    return { suite, level: Object.fromEntries([...kept, ...set]) as Level, setting };
  });
  if (baked.every((name) => !Object.hasOwn(spec.operands, name))) return moved.sort((a, b) => a.setting - b.setting);
  // Every case draws its own scalars, and so is a build of its own.
  return firstWithEach(moved, ({ suite, level, setting }) => [
    String(setting),
    ...Object.entries(level)
      .filter(
        ([key]) => suite !== 'mixed' && (['data', 'clamp', 'bind', 'before'].includes(key) || key.startsWith('x.')),
      )
      .map(([key, value]) => `${suite === 'numbers'} ${key} ${value}`),
  ]);
}
