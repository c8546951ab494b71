// Reads the rows of a shape list, as one separator cut them.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';
import { SHAPE_AXES } from '../../src/kernel/sizes.js';
import type { Row } from './shape-cells.js';
import { checkedShape, parseOrder, type ShapeAxis, shapeFrom, writtenShape } from './shape-notation.js';

export interface NamedShape extends Shape {
  /** `MxNxK` where the list gives none. */
  name: string;
}

type FoundShape = Shape & { name?: string };

const BATCH_NOTE = 'batch sizes are left out: each shape is one matrix product';
const SUMMARY_ROW = /^(?:grand |sub)?(?:total|sum|mean|average)s?:?$/i;
/** A number that no format with three decimals would give. */
const NO_DECIMALS = /^\d{1,3}(?:[.,](?!000)\d{3})?$/;

const isNumber = (cell = ''): boolean => /^(?:="|')?[-+]?\d[\d., '’_]*(?:e[-+]?\d+)?"?$/i.test(cell);

const widthOf = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;

/** A row of titles. */
interface Header {
  row: Row;
  /** The columns of m, n and k. */
  columns: number[];
  /** The column of names, or −1. */
  name: number;
}

const NAME_TITLES = ['name', 'layer', 'label', 'shape', 'case', 'op', 'model', 'description', 'id'];
const SPELT_ORDER = /\b([mnk])[\s,;|x×*]+(?!\1)([mnk])[\s,;|x×*]+(?!\1|\2)([mnk])\b/i;

/** `M`, `M (rows)`, `dim_m` and `m size` all become `m`. */
const titlesOf = (row: Row): string[] =>
  row.cells.map((cell) =>
    cell
      .toLowerCase()
      .replace(/\([^()]*\)|\[[^[\]]*\]|(?<![a-z])(?:dim|size|gemm)(?![a-z])/g, '')
      .replace(/[\s_*`'":.-]/g, ''),
  );

function headerOf(row: Row): Header | undefined {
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
function orderSpeltIn(row: Row): ShapeAxis[] | undefined {
  const axes = SPELT_ORDER.exec(row.text)?.slice(1);
  return axes && parseOrder(axes.join(''));
}

export class RowReader {
  readonly shapes: NamedShape[] = [];
  readonly notes = new Set<string>();
  failure?: { line: number; message: string };
  #header?: Header;
  #spelt?: { order: ShapeAxis[]; line: number };
  /** The last line before the shapes, if it is no full header. */
  #title?: Row;
  /** In these columns `32,000` means 32000. */
  readonly #wholeColumns = new Set<number>();

  constructor(
    rows: Row[],
    readonly separator: string,
    readonly order?: readonly ShapeAxis[],
  ) {
    let line = 0;
    try {
      const data = rows.filter((row) => !row.commented);
      for (const row of data) {
        line = row.line;
        this.#header ??= headerOf(row);
        for (const [column, cell] of row.cells.entries()) if (NO_DECIMALS.test(cell)) this.#wholeColumns.add(column);
      }
      for (const row of rows) {
        line = row.line;
        this.#read(row);
      }
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      this.failure = { line, message: error.message };
    }
  }

  #read(row: Row): void {
    const header = headerOf(row);
    const order = orderSpeltIn(row);
    if (order) this.#spelt = { order, line: row.line };
    // A comment never displaces a real header.
    if (header && (!row.commented || this.#header?.row.commented !== false)) this.#header = header;
    if (header || row.commented) return;
    const shape =
      this.#header && this.#isUnder(row, this.#header) ? this.#underHeader(row, this.#header) : this.#bare(row);
    if (shape) this.shapes.push({ name: shape.name || `${shape.m}x${shape.n}x${shape.k}`, ...checkedShape(shape) });
  }

  /** A comment is a header only to rows that it fits. */
  #isUnder(row: Row, header: Header): boolean {
    const fits = widthOf(row) === widthOf(header.row) && header.columns.every((column) => isNumber(row.cells[column]));
    if (fits || header.row.commented) return fits;
    return !row.cells.some((cell) => writtenShape(cell, SHAPE_AXES) && widthOf(row) === 1);
  }

  #underHeader(row: Row, header: Header): FoundShape | undefined {
    const { cells } = row;
    const sizes = header.columns.map((column) => cells[column] ?? '');
    const isPreamble = row.line < header.row.line && !sizes.every(isNumber);
    const isRemark = !sizes.some(isNumber) && !this.#looksLikeData(row);
    if (isPreamble || isRemark || SUMMARY_ROW.test(cells.find(Boolean) ?? '')) return this.#skip(row);
    if (this.#isShifted(row, header)) {
      throw new UsageError(
        `this row's ${widthOf(row)} cells do not line up with the header on line ${header.row.line}. ` +
          'Give each column one cell, with quotes round any that holds the separator.',
      );
    }
    const empty = sizes.indexOf('');
    if (empty >= 0)
      throw new UsageError(`this row has no ${SHAPE_AXES[empty]}. Give it one, or start the line with #.`);
    if (this.order) this.notes.add(`the header on line ${header.row.line} names the columns, so --order is not used`);
    if (titlesOf(header.row).includes('batch')) this.notes.add(BATCH_NOTE);
    const name = header.name >= 0 ? cells[header.name] : cells.find((cell) => cell && !isNumber(cell));
    const noDecimals = header.columns.map((column) => this.#wholeColumns.has(column));
    return { ...shapeFrom(sizes, SHAPE_AXES, noDecimals), name };
  }

  /** Whether a cell too many or too few may have moved other numbers into the columns of the sizes. */
  #isShifted(row: Row, { row: titles, columns }: Header): boolean {
    const [first, last] = [Math.min(...columns), Math.max(...columns)];
    const surplus = widthOf(row) - widthOf(titles);
    if (surplus > 0) return isNumber(row.cells[last + 1]) || !columns.every((column) => isNumber(row.cells[column]));
    // Spaces cannot mark an empty cell, and tabs that only align columns make false ones.
    if (this.separator === ' ') return surplus < 0 && first > 0 && isNumber(row.cells[first - 1]);
    const aligned = this.separator === '\t' && surplus < 0;
    return aligned && row.cells.slice(1, last).some((cell, before) => isNumber(cell) && !titles.cells[before + 1]);
  }

  #bare(row: Row): FoundShape | undefined {
    const order = this.order ?? this.#spelt?.order ?? SHAPE_AXES;
    const cells = row.cells.map((cell) => cell.replace(/^[[({]+(?=\d)|(?<=\d)[\])}]*,?$/g, '')).filter(Boolean);
    const written = cells.map((cell) => writtenShape(cell, order));
    const found = written.filter((shape) => shape !== undefined);
    if (found.length > 1) throw new UsageError('this line holds several shapes. Put each on a line of its own.');
    const shape = found[0] ?? writtenShape(row.text, order);
    const numbers = cells.filter(isNumber);
    const first = cells.findIndex(isNumber);
    if (!shape && !(numbers.length === 3 && isNumber(cells[first + 1]) && isNumber(cells[first + 2]))) {
      if (!this.#looksLikeData(row)) return this.#skip(row);
      const fix = numbers.length < 3 ? 'A shape needs m, n and k' : 'Add a header that names the m, n and k columns';
      throw new UsageError(`cannot tell the shape in "${row.text.trim()}". ${fix}, or start the line with #.`);
    }
    if (shape?.batched) this.notes.add(BATCH_NOTE);
    if (!shape && !this.order) this.#refusePartialHeader();
    if (!shape?.labelled && !this.order) {
      const reason = this.#spelt ? `line ${this.#spelt.line} says that` : 'no header names m, n and k, so';
      this.notes.add(`${reason} the order is ${order.join(' ')} (--order changes it)`);
    }
    const words = cells.filter((cell, index) => !written[index] && !isNumber(cell) && !/^--|[=:]\s*\d/.test(cell));
    return { ...(shape ?? shapeFrom(numbers, order)), name: shape?.name ?? words.join(' ') };
  }

  #refusePartialHeader(): void {
    const titles = this.#title ? titlesOf(this.#title) : [];
    const missing = SHAPE_AXES.filter((axis) => !titles.includes(axis));
    if (missing.length === 3 || this.#spelt) return;
    const header = `the header on line ${this.#title?.line}`;
    throw new UsageError(`${header} has no ${missing.join(' or ')}. Add it, or pass --order.`);
  }

  /** A damaged row must be refused, where a title or a footnote is passed over. */
  #looksLikeData({ cells, text }: Row): boolean {
    const filled = cells.filter(Boolean);
    const numbers = text.match(/(?<![\w.:/-])\d+(?![\w.:/-])/g)?.length ?? 0;
    const prose = (text.match(/\p{L}{2,}/gu)?.length ?? 0) > Math.max(numbers, 2);
    const together = /(?<![\w.:/-])\d+[\s,;|"]+-?\d+(?![\w:/-])/.test(text);
    const partial = /(?<![\w.-])\d+ ?[x×*] ?-?\d|(?<!\w)[mnk] ?[=:] ?\d/i.test(text);
    const begun = this.shapes.length > 0;
    if (prose) return begun && together;
    return together || partial || numbers >= 2 || (begun && filled.every(isNumber));
  }

  #skip(row: Row): undefined {
    if (this.shapes.length === 0) this.#title = row;
    if (this.shapes.length > 0 || row.cells.filter(isNumber).length > 1) {
      this.notes.add(`line ${row.line} holds no shape and is left out: "${row.text.trim().slice(0, 40)}"`);
    }
    return undefined;
  }
}
