// Where in the tile and in the matrix the wrong cells lie.

import type { Tile } from '../../src/kernel/info.js';
import type { Problem } from '../model/problem.js';

/** For each way of sorting cells, and each class of it, how many cells there were and how many were wrong. */
export type Positions = Record<string, Record<string, { cells: number; wrong: number }>>;

const LANES = 4;

export function positionsOf({ batch, m, n }: Problem, { mr, nr }: Tile, wrong: readonly number[]): Positions {
  const [matrices, rows, cols] = [batch, m, n].map((length) => new Uint32Array(length));
  for (const cell of wrong) {
    matrices[Math.floor(cell / (m * n))]++;
    rows[Math.floor(cell / n) % m]++;
    cols[cell % n]++;
  }
  const sorted = (wrongAt: Uint32Array, classOf: (index: number) => string | number) => {
    const classes: Positions[string] = {};
    for (const [index, count] of wrongAt.entries()) {
      const name = classOf(index);
      classes[name] ??= { cells: 0, wrong: 0 };
      classes[name].cells += (batch * m * n) / wrongAt.length;
      classes[name].wrong += count;
    }
    return classes;
  };
  return {
    row: sorted(rows, (r) => r % mr),
    ...(nr > LANES && nr % LANES === 0 && { lane: sorted(cols, (c) => c % LANES) }),
    column: sorted(cols, (c) => c % nr),
    bottom: sorted(rows, (r) => {
      if (r >= m - (m % mr)) return 'in the partial tiles at the bottom edge';
      return r < mr ? 'in the first row of tiles' : 'below the first row of tiles';
    }),
    right: sorted(cols, (c) => {
      if (c >= n - (n % nr)) return 'in the partial tiles at the right edge';
      return c < nr ? 'in the first column of tiles' : 'right of the first column of tiles';
    }),
    batch: sorted(matrices, (matrix) => `${matrix === 0 ? 'in' : 'after'} the first matrix of the batch`),
  };
}

/** The classes that hold every wrong cell, if that is too neat to be chance. */
function confinedTo(samples: readonly Positions[], sorting: string): string[] | undefined {
  const entries = samples.flatMap((sample) => Object.entries(sample[sorting] ?? {}));
  const hit = new Set(entries.flatMap(([name, { wrong }]) => (wrong > 0 ? [name] : [])));
  let chance = 1;
  for (const sample of samples) {
    const classes = Object.entries(sample[sorting] ?? {});
    const total = (key: 'cells' | 'wrong', among = classes) => among.reduce((sum, [, counts]) => sum + counts[key], 0);
    if (total('wrong') > 0)
      chance *=
        (total(
          'cells',
          classes.filter(([name]) => hit.has(name)),
        ) /
          total('cells')) **
        total('wrong');
  }
  return hit.size <= 4 && chance < 1e-3 ? [...hit] : undefined;
}

export function describeWhere(samples: readonly Positions[]): string {
  const numbered = (noun: string, of: string) => {
    const indices = confinedTo(samples, noun);
    return (
      indices &&
      `in ${noun}${indices.length > 1 ? 's' : ''} ${indices.sort((a, b) => Number(a) - Number(b)).join(', ')} of ${of}`
    );
  };
  const named = (sorting: string) => {
    const classes = confinedTo(samples, sorting);
    return classes?.length === 1 ? classes[0] : undefined;
  };
  const parts = [
    numbered('row', 'a tile'),
    numbered('lane', 'a vector') ?? numbered('column', 'a tile'),
    named('bottom'),
    named('right'),
    named('batch'),
  ].filter(Boolean);
  return parts.length > 0 ? `The wrong cells lie ${parts.join(', ')}.` : '';
}
