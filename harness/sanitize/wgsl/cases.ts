// The few small cases on which a WGSL kernel is sanitized.

import { UsageError } from '../../../src/errors.js';
import type { Tile } from '../../../src/kernel/info.js';
import type { Level } from '../../cases/levels.js';
import type { Case, Traits } from '../../model/case.js';

export const SUBGROUP_SIZES = [4, 8, 16, 32, 64, 128];

/** The same case for the WGSL sanitizer. */
export function sanitized({ traits: { bind, before, ...traits }, ...rest }: Case): Case {
  return { ...rest, traits: { ...traits, run: 'sanitized' } };
}

/** Simplest first. The caller fits each shape to those that its kernel takes. `sizes` are those of its subgroups, if it uses any. */
export function sanitizedCases({ mr, nr, kr }: Tile, sizes: readonly number[]): Level[] {
  const shapes = [
    // Every guard is needed at once.
    { m: 1, n: 1, k: 1 },
    // Whole tiles and turns, for a path that has no guards; a third turn reuses the first of two staging buffers.
    { m: mr, n: nr, k: 3 * kr },
    // One edge at a time, so that a guard on another axis cannot stand in for a missing one.
    { m: 2 * mr - 1, n: nr, k: kr },
    { m: mr, n: 2 * nr - 1, k: kr },
    { m: mr, n: nr, k: 2 * kr - 1 },
    // Edges that leave vector loads aligned.
    { m: mr + 4, n: nr + 4, k: kr + 4 },
    // Whole, edge and corner tiles together.
    { m: mr + 1, n: nr + 2, k: 2 * kr + 3 },
  ];
  const m = Math.min(mr, 32) + 1;
  return [
    ...shapes.map((shape) => ({ ...shape, run: 'sanitized' })),
    // A kernel that spreads k over a subgroup needs a step for each lane of the largest, and then some.
    ...sizes.map((subgroup) => ({ m, n: nr, k: Math.max(2 * kr, subgroup) + 1, run: 'sanitized', subgroup })),
    // Invocations past the edge may have left a subgroup whose other lanes still need them.
    ...[...new Set([sizes[0], sizes.at(-1)])].flatMap((subgroup) =>
      subgroup ? [{ m: 1, n: 1, k: subgroup + 1, run: 'sanitized', subgroup }] : [],
    ),
  ];
}

export function subgroupSizeOf({ subgroup }: Traits): number | undefined {
  if (subgroup === undefined) return undefined;
  if (SUBGROUP_SIZES.includes(Number(subgroup))) return Number(subgroup);
  throw new UsageError(`subgroup=${subgroup} is not a subgroup size. Use one of ${SUBGROUP_SIZES.join(', ')}.`);
}
