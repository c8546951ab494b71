// The harness's comparison, for a user's own tensors.

import { UsageError } from '../../src/errors.js';
import { countOf } from '../../src/tensor/lengths.js';
import { compareCells, type IndexRanges, indexOf } from '../judge/compare.js';
import type { Grid } from '../model/verdict.js';
import { formatGrid, type GridStyle } from '../report/grid.js';

interface Values {
  lengths: readonly number[];
  /** In logical row-major order. */
  values: ArrayLike<number>;
}

export interface CompareOptions extends GridStyle {
  /** The error allowed in every cell, or in each. By default none. */
  bound?: number | ArrayLike<number>;
  ranges?: IndexRanges;
}

export interface TensorComparison {
  ok: boolean;
  /** How many were compared. */
  cells: number;
  /** The index of each wrong cell. */
  wrong: number[][];
  /** Of the first matrix with a wrong cell. */
  grid?: Grid;
  /** The count and the grid, ready to print. */
  text: string;
}

/** A NaN matches only a NaN, and −0 equals 0. */
export function compareTensors(found: Values, expected: Values, options: CompareOptions = {}): TensorComparison {
  const { lengths, values } = expected;
  const { bound = 0, ranges, ...style } = options;
  if (String(found.lengths) !== String(lengths)) {
    throw new UsageError(`Found has lengths [${found.lengths.join(', ')}], and expected [${lengths.join(', ')}].`);
  }
  const size = countOf(lengths);
  const bounds = typeof bound === 'number' ? new Float64Array(size).fill(bound) : Float64Array.from(bound);
  for (const [name, { length }] of Object.entries({ found: found.values, expected: values, bound: bounds })) {
    if (length !== size)
      throw new UsageError(`Lengths [${lengths.join(', ')}] need ${size} values, and ${name} has ${length}.`);
  }
  if (!bounds.every((one) => one >= 0 && one < Infinity))
    throw new UsageError('A bound must be finite and not negative.');
  const [low, high] = [-1, 1].map((sign) => bounds.map((one, cell) => values[cell] + sign * one));
  const intervals = { value: values, low, high };
  const { cells, wrong, grid } = compareCells('tensor', found.values, intervals, lengths, { ranges });
  const count = `${wrong.length} of ${cells} cells wrong`;
  const text = grid ? `${count}\n\n${formatGrid(grid, style)}` : count;
  return { ok: !grid, cells, wrong: wrong.map((cell) => indexOf(cell, lengths)), grid, text };
}
