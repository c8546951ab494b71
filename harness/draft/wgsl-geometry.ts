// Reads a shader's tile, dispatch and layouts off the indices of its operands.

import type { Tile } from '../../src/kernel/info.js';
import type { Term } from './wgsl-indices.js';

/** The terms of every index of each operand, counted in elements. */
export type Indices = Readonly<Record<string, Term[]>>;

export interface IndexLayout {
  tile: Tile;
  dispatch: string[];
  /** Whether the indices showed the tile and the dispatch. */
  seen: boolean;
  columnMajor: string[];
  /** Whether a dispatch axis counts matrices, and the operands that do not depend on it. */
  batch?: { shared: string[] };
  /** What the indices show a value in a buffer to be, such as `k` for the one that multiplies A's row. */
  strides: Map<string, { dense: string; strided: string }>;
  isPerRow(operand: string): boolean;
}

const AXES = ['@x', '@y', '@z'];

const isNamed = (unknown: string): boolean => !/^[@#?]/.test(unknown);
const isTurn = (unknown: string): boolean => unknown[0] === '#';

export function indexLayoutOf(indices: Indices, workgroupSize: readonly number[]): IndexLayout {
  const along = (operand: string, axis?: string) =>
    (indices[operand] ?? []).filter(({ unknowns }) => axis && unknowns.includes(axis));
  const uses = (operand: string, axis?: string) => along(operand, axis).length > 0;
  const termOf = (operand: string, axis?: string) =>
    along(operand, axis).find(({ unknowns }) => !unknowns.some((name) => name[0] === '?'));
  const strideOf = (term?: Term) => term?.unknowns.filter(isNamed) ?? [];
  const least = (terms: (Term | undefined)[]) => {
    const factors = terms.map((term) => term?.factor ?? 0).filter((factor) => Number.isInteger(factor) && factor > 0);
    return factors.length > 0 ? Math.min(...factors) : undefined;
  };

  const rows = AXES.find((axis) => uses('a', axis) && !uses('b', axis));
  const cols = AXES.find((axis) => uses('b', axis) && !uses('a', axis));
  const spare = AXES.filter((axis) => axis !== rows && axis !== cols && uses('c', axis));
  // One index that is divided into a row and a column.
  const flat = !rows && !cols && uses('a', '@x') && uses('b', '@x') && !least([termOf('a', '@x')]);
  const batch = spare.find((axis) => (flat ? axis !== '@x' : axis === '@z' || (rows && cols)));
  const mr = least([termOf('c', rows)]) ?? least([termOf('a', rows)]);
  const nr = least([termOf('c', cols)]) ?? least([termOf('b', cols)]);

  const turnsOf = (operand: string) => (indices[operand] ?? []).filter(({ unknowns }) => unknowns.some(isTurn));
  const turnsOfB = new Set(turnsOf('b').flatMap(({ unknowns }) => unknowns.filter(isTurn)));
  const depth = turnsOf('a')
    .find(({ unknowns }) => unknowns.some((name) => turnsOfB.has(name)))
    ?.unknowns.find(isTurn);
  const kr = least([termOf('a', depth), termOf('b', depth)]) ?? 1;

  const columnMajor: string[] = [];
  const strides: IndexLayout['strides'] = new Map();
  const extents = { a: [rows, depth, 'k', 'm'], b: [depth, cols, 'n', 'k'], c: [rows, cols, 'n', 'm'] };
  for (const [operand, [down, across, width = '', height = '']] of Object.entries(extents)) {
    const [perRow, perColumn, perMatrix] = [down, across, batch].map((axis) => strideOf(termOf(operand, axis)));
    const transposed = perColumn.length > perRow.length;
    if (transposed) columnMajor.push(operand);
    const [leading] = transposed ? perColumn : perRow;
    if (leading && !strides.has(leading))
      strides.set(leading, { dense: transposed ? height : width, strided: `ld${operand}` });
    if (perMatrix.length === 1) strides.set(perMatrix[0], { dense: `stride${operand}`, strided: `stride${operand}` });
  }

  const [x, y] = workgroupSize;
  const seen = flat || (mr !== undefined && nr !== undefined);
  const tile = flat ? { mr: 1, nr: x, kr } : { mr: mr ?? y, nr: nr ?? x, kr };
  const count = (size: string, per: number) => (per === 1 ? size : `ceil(${size} / ${per})`);
  const counts = new Map<string | undefined, string>();
  if (flat) counts.set('@x', count('m * n', x));
  else
    counts
      .set(cols ?? (rows === '@x' ? '@y' : '@x'), count('n', tile.nr))
      .set(rows ?? (cols === '@y' ? '@x' : '@y'), count('m', tile.mr));
  if (batch) counts.set(batch, 'batch');
  const used = AXES.slice(0, AXES.findLastIndex((axis) => counts.has(axis)) + 1);
  const shared = ['a', 'b', 'd'].filter((operand) => operand in indices && !uses(operand, batch));
  return {
    tile,
    dispatch: used.map((axis) => counts.get(axis) ?? '1'),
    seen,
    columnMajor,
    batch: batch ? { shared } : undefined,
    strides,
    isPerRow: (operand) => uses(operand, rows),
  };
}
