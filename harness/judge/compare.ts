// Judges found values against their intervals, at any rank.

import { UsageError } from '../../src/errors.js';
import { ceilDiv, range } from '../../src/integers.js';
import { MOST_AT_ONCE } from '../model/values.js';
import type { CellValue, Grid } from '../model/verdict.js';
import type { Bands } from '../reference/bands.js';
import { errorShare, type Intervals } from '../reference/error-share.js';

/** For each axis the indices [start, stop) to look at, or nothing for all of them. */
export type IndexRanges = readonly (readonly [start: number, stop: number] | undefined)[];

export interface CellOptions {
  ranges?: IndexRanges;
  /** 1 for each cell that still holds its poison. */
  untouched?: Uint8Array;
  /** An interval that reaches this on both sides bounds nothing. */
  widest?: number;
}

export interface CellComparison {
  cells: number;
  /** The flat indices of the wrong cells: of an output that is judged in bands, only the first million. */
  wrong: number[];
  wrongCount: number;
  /** The wrong cells that still hold their poison. */
  unwritten: number;
  /** The largest share of its bound that a right cell used. */
  boundUsed: number;
  /** Cells that nothing could make wrong, because their sum overflows. */
  unbounded: number;
  grid?: Grid;
}

const MAP_SIDE = 96;
const WINDOW_SIDE = 32;

const cellValue = (value: number): CellValue => (Number.isFinite(value) ? value + 0 : (String(value) as CellValue));

export function indexOf(cell: number, lengths: readonly number[]): number[] {
  return lengths.map((length, axis) => Math.floor(cell / lengths.slice(axis + 1).reduce((a, b) => a * b, 1)) % length);
}

function isWithin(cell: number, lengths: readonly number[], ranges: IndexRanges): boolean {
  if (ranges.length === 0) return true;
  const index = indexOf(cell, lengths);
  return ranges.every((span, axis) => !span || (index[axis] >= span[0] && index[axis] < span[1]));
}

function checkRanges(lengths: readonly number[], ranges: IndexRanges): void {
  if (ranges.length > lengths.length) throw new UsageError(`${ranges.length} index ranges for rank ${lengths.length}`);
  for (const [axis, span] of ranges.entries()) {
    if (!span || (span.every(Number.isInteger) && span[0] >= 0 && span[0] < span[1] && span[1] <= lengths[axis]))
      continue;
    throw new UsageError(
      `the range [${span.join(', ')}) is empty or lies outside axis ${axis}, of length ${lengths[axis]}`,
    );
  }
}

/** What a grid shows of one cell. */
interface Shown {
  cell: number;
  share: number;
  value: number;
  bound: number;
}

/** The matrix that holds the first wrong cell. */
function gridOf(
  operand: string,
  found: ArrayLike<number>,
  bands: Bands,
  lengths: readonly number[],
  firstWrong: number,
  ranges: IndexRanges,
): Grid {
  const [rows, cols] = [lengths.at(-2) ?? 1, lengths.at(-1) ?? 1];
  const start = firstWrong - (firstWrong % (rows * cols));
  const [blockRows, blockCols] = [ceilDiv(rows, MAP_SIDE), ceilDiv(cols, MAP_SIDE)];
  const mapCols = ceilDiv(cols, blockCols);
  let band = bands(start);
  const shareOf = (cell: number) => {
    if (cell < band.first || cell >= band.first + band.value.length) band = bands(cell);
    return isWithin(cell, lengths, ranges) ? errorShare(found[cell], band, cell - band.first) : 0;
  };
  const shown = (cell: number): Shown => {
    const share = shareOf(cell);
    const [value, low, high] = [band.value, band.low, band.high].map((values) => values[cell - band.first]);
    return { cell, share, value, bound: Math.max(high - value, value - low) };
  };
  const worst: Shown[] = [];
  let wrong = 0;
  for (let cell = 0; cell < rows * cols; cell++) {
    const share = shareOf(start + cell);
    const block = Math.floor(cell / cols / blockRows) * mapCols + Math.floor((cell % cols) / blockCols);
    if (share > 1) wrong++;
    if (!(share <= worst[block]?.share)) worst[block] = shown(start + cell);
  }
  const around = (centre: number, axis: number, length: number) => {
    const [from, to] = ranges[axis] ?? [0, length];
    const first = Math.max(from, Math.min(centre - 4, to - WINDOW_SIDE));
    return range(Math.min(WINDOW_SIDE, to - first)).map((offset) => first + offset);
  };
  const shownRows = around(Math.floor((firstWrong - start) / cols), lengths.length - 2, rows);
  const shownCols = around(firstWrong % cols, lengths.length - 1, cols);
  const cells = shownRows.flatMap((row) => shownCols.map((col) => shown(start + row * cols + col)));
  return {
    operand,
    outer: indexOf(firstWrong, lengths).slice(0, -2),
    rows,
    cols,
    wrong,
    map: {
      blockRows,
      blockCols,
      worst: worst.map(({ share }) => Number(share.toPrecision(4))),
      cells: worst.map(({ cell, value, bound }) => [
        Math.floor((cell - start) / cols),
        cell % cols,
        cellValue(found[cell]),
        cellValue(value),
        cellValue(bound),
      ]),
    },
    window: {
      row: shownRows[0],
      col: shownCols[0],
      rows: shownRows.length,
      cols: shownCols.length,
      found: cells.map(({ cell }) => cellValue(found[cell])),
      expected: cells.map(({ value }) => cellValue(value)),
      bound: cells.map(({ bound }) => cellValue(bound)),
      wrong: cells.map(({ share }) => share > 1),
    },
  };
}

export function compareCells(
  operand: string,
  found: ArrayLike<number>,
  expected: Intervals | Bands,
  lengths: readonly number[],
  { ranges = [], untouched, widest = Infinity }: CellOptions = {},
): CellComparison {
  checkRanges(lengths, ranges);
  const inBands = typeof expected === 'function';
  const bands: Bands = inBands
    ? expected
    : () => ({ first: 0, value: expected.value, low: expected.low, high: expected.high, gap: expected.gap });
  const comparison: CellComparison = { cells: 0, wrong: [], wrongCount: 0, unwritten: 0, boundUsed: 0, unbounded: 0 };
  for (let cell = 0; cell < found.length; ) {
    const band = bands(cell);
    const { first, value, low, high } = band;
    if (value.length <= cell - first) throw new Error(`the reference has no cell ${cell} of ${operand}`);
    for (let at = cell - first; at < value.length; at++, cell++) {
      if (!isWithin(cell, lengths, ranges)) continue;
      comparison.cells++;
      const share = errorShare(found[cell], band, at);
      if (share > 1) {
        if (comparison.wrongCount++ < MOST_AT_ONCE || !inBands) comparison.wrong.push(cell);
        if (untouched?.[cell]) comparison.unwritten++;
      } else if (share > comparison.boundUsed) comparison.boundUsed = share;
      if (low[at] <= -widest && high[at] >= widest && !Number.isNaN(value[at])) comparison.unbounded++;
    }
  }
  if (comparison.wrongCount > 0) comparison.grid = gridOf(operand, found, bands, lengths, comparison.wrong[0], ranges);
  return comparison;
}
