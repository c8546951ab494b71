// What a direct kernel's tile seems to be, since a manifest may leave it out or understate it.
//
// Plans and timeouts use this tile, and reports the stated one. A shader's dispatch shows its tile. Elsewhere only the
// constants of the code give a hint, and do not say for which axis, so every axis is swept past the widest of them.

import { range } from '../../../src/integers.js';
import { nearestSize, SHAPE_AXES } from '../../../src/kernel/sizes.js';
import { callOf, scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectSpec, DirectWgslKernel } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { cover, type Level, merge, pairs, product, specialLevels } from '../../cases/levels.js';
import { mine } from '../../cases/mined/constants.js';
import type { CaseSpace } from '../../cases/space.js';
import { orElse } from '../../or-else.js';

/** The most that registers hold. Crossing these remainders crosses those of every smaller tile. */
const REGISTER_TILE = { m: 8, n: 16, k: 8 };
/** For a kernel that states none, and whose dispatch shows none. */
const USUAL_TILE = { m: 4, n: 8 };
const WIDEST_SWEPT = 64;
const WIDEST_WORKGROUP = 1024;
const MOST_CELLS = 2 ** 16;

/** The greatest number in the code or the manifest that is at most `limit`, or 1. */
const widestOf = (constants: readonly number[], limit: number): number =>
  Math.max(1, ...constants.filter((constant) => constant <= limit));

/** The most rows and columns for which a pass launches no more workgroups than for one cell, if it launches by both. */
function dispatchedTile(pass: DirectWgslKernel) {
  const groups = (m: number, n: number) => {
    const sizes = { m, n, k: nearestSize(pass.shape.k, 1), batch: pass.shape.batch.min };
    const scope = scopeOf(
      pass,
      callOf(pass, sizes, (name) => pass.vary[name]?.[0] ?? 1),
    );
    return pass.dispatch.reduce((count: number, value) => count * Math.ceil(scope.evaluate(value)), 1);
  };
  const least = groups(1, 1);
  const widthAlong = (axis: 'm' | 'n', count: (size: number) => number) =>
    range(WIDEST_WORKGROUP + 1).find((size) => size > 0 && (size === pass.shape[axis].max || count(size + 1) > least));
  const nr = widthAlong('n', (n) => groups(1, n));
  // With one flat index, a workgroup that has all these columns has one row.
  const mr = nr && widthAlong('m', (m) => groups(m, nr));
  return mr && nr && mr * nr <= MOST_CELLS ? [{ mr, nr, invocations: pass.invocations }] : [];
}

function dispatchedTiles(spec: DirectSpec) {
  if (spec.backend !== 'wgsl') return [];
  // A value may have no meaning at sizes that the manifest does not admit, and then shows nothing.
  return passesOf(spec as DirectWgslKernel).flatMap((pass) => orElse(() => dispatchedTile(pass), []));
}

export function withLikelyTile(spec: DirectSpec): DirectSpec {
  const { tile, shape, operands } = spec;
  const shown = dispatchedTiles(spec).at(-1);
  const guesses = !shown && tile.mr * tile.nr === 1;
  const widest = guesses ? widestOf(mine(spec).constants, WIDEST_SWEPT) : 1;
  const widened = (axis: 'm' | 'n', side: string, stated: number, likely = Math.min(widest, USUAL_TILE[axis])) =>
    // The panels of a packed operand are as wide as the stated tile.
    operands[side].layout.order === 'packed' ? stated : Math.max(stated, Math.min(likely, shape[axis].max ?? likely));
  const [mr, nr] = [widened('m', 'a', tile.mr, shown?.mr), widened('n', 'b', tile.nr, shown?.nr)];
  if (mr * nr > MOST_CELLS) return spec;
  return { ...spec, tile: { ...tile, mr, nr }, invocations: shown?.invocations ?? spec.invocations };
}

/** Every remainder of the likely widths, after a whole one: those of a register tile crossed, and the widest in turn. */
export function widerLevels({ kernel, sizer, layouts, numbers, quick, random }: CaseSpace): Level[] {
  const widest = quick ? 1 : widestOf(mine(kernel).constants, WIDEST_SWEPT);
  const sweep = (axis: 'm' | 'n' | 'k', width: number) =>
    width >= sizer.widths[axis]
      ? sizer.factor(
          axis,
          range(width).map((rest) => width + rest),
        )
      : sizer.factor(axis, [2 * sizer.widths[axis] - 1, sizer.widths[axis] + 1]);
  if (SHAPE_AXES.every((axis) => widest < Math.max(2, sizer.widths[axis]))) return [];
  const [m, n, k] = SHAPE_AXES.map((axis) => sweep(axis, Math.min(widest, REGISTER_TILE[axis])));
  // Whole tiles and an edge on every axis meet each layout and each kind of number.
  const ragged = merge(...[m, n, k].map((sizes) => sizes[sizes.length - 1]));
  const alongK = [
    ...cover([m, n, sweep('k', widest), ...layouts], random),
    ...product([ragged], specialLevels([...layouts, ...numbers.all])),
  ];
  if (dispatchedTiles(kernel as DirectSpec).length > 0) return alongK;
  return [...pairs([m, n, k], random), ...alongK, ...cover([sweep('m', widest), sweep('n', widest), k], random)];
}
