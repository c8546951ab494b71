// Recognises the line of a shape list that says which size is which.

import { UsageError } from '../../src/errors.js';
import { SHAPE_AXES } from '../../src/kernel/sizes.js';
import type { Row } from './shape-cells.js';
import { parseOrder, type ShapeAxis } from './shape-notation.js';

/** A row of titles. */
export interface Header {
  row: Row;
  /** The columns of m, n and k. */
  columns: number[];
  /** The column of names, or −1. */
  name: number;
}

const NAME_TITLES = ['name', 'layer', 'label', 'shape', 'case', 'op', 'model', 'description', 'id'];
const SPELT_ORDER = /\b([mnk])[\s,;|x×*]+(?!\1)([mnk])[\s,;|x×*]+(?!\1|\2)([mnk])\b/i;

/** `M`, `M (rows)`, `dim_m` and `m size` all become `m`. */
export const titlesOf = (row: Row): string[] =>
  row.cells.map((cell) =>
    cell
      .toLowerCase()
      .replace(/\([^()]*\)|\[[^[\]]*\]|(?<![a-z])(?:dim|size|gemm)(?![a-z])/g, '')
      .replace(/[\s_*`'":.-]/g, ''),
  );

export function headerOf(row: Row): Header | undefined {
  const titles = titlesOf(row);
  if (row.cells.some((cell) => /^\d+$/.test(cell)) || !SHAPE_AXES.every((axis) => titles.includes(axis)))
    return undefined;
  const twice = SHAPE_AXES.find((axis) => titles.indexOf(axis) !== titles.lastIndexOf(axis));
  if (twice && !row.commented) throw new UsageError(`two columns are titled ${twice}. Rename one.`);
  const names = NAME_TITLES.map((word) => titles.findIndex((title) => title.endsWith(word)));
  const columns = SHAPE_AXES.map((axis) => titles.indexOf(axis));
  return twice ? undefined : { row, columns, name: names.find((column) => column >= 0) ?? -1 };
}

/** The order that a title or comment gives, as in `Shapes (MxKxN)` or `# sizes are m k n`. */
export function orderSpeltIn(row: Row): ShapeAxis[] | undefined {
  const axes = SPELT_ORDER.exec(row.text)?.slice(1);
  return axes && parseOrder(axes.join(''));
}
