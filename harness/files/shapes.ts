// Reads lists of shapes as people keep them. An ambiguous line is refused.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';
import { SHAPE_AXES } from '../../src/kernel/sizes.js';
import { decodeText } from '../../src/text/decode-text.js';
import modelShapeList from '../cases/shapes.csv.js';
import { readingsOf } from './shape-cells.js';
import { checkedShape, parseOrder, writtenShape } from './shape-notation.js';
import { type NamedShape, RowReader } from './shape-rows.js';

export type { NamedShape };

export interface ShapeList {
  shapes: NamedShape[];
  /** The assumptions made and the lines left out, for the user to see. */
  notes: string[];
}

const MAX_LINES = 20_000;
const MAX_LINE_LENGTH = 2000;

function checkIsText(text: string, file: string): void {
  if (/^PK\p{Cc}{2}|\0/u.test(text)) {
    throw new UsageError(`${file} is not a text file. If it is a spreadsheet, save it as CSV.`);
  }
  const lines = text.trimEnd().split(/\r\n|[\r\n]/);
  if (lines.length > MAX_LINES) throw new UsageError(`${file} has more than the limit of ${MAX_LINES} lines.`);
  const long = lines.findIndex((line) => line.length > MAX_LINE_LENGTH);
  if (long >= 0) throw new UsageError(`${file}:${long + 1}: the line is longer than ${MAX_LINE_LENGTH} characters.`);
}

/** `file` names the list in messages. `order`, such as `mkn`, applies where the list gives none. */
export function parseShapes(input: Uint8Array | string, { file, order }: { file: string; order?: string }): ShapeList {
  const text = typeof input === 'string' ? input : decodeText(input);
  checkIsText(text, file);
  const axes = order === undefined ? undefined : parseOrder(order);
  const readers = readingsOf(text).map(({ rows, separator }) => new RowReader(rows, separator, axes));
  // The separator in use is the one that yields most shapes.
  const best = readers.reduce((left, right) => (right.shapes.length > left.shapes.length ? right : left));
  const failure = best.shapes.length > 0 ? best.failure : readers.find((reader) => reader.failure)?.failure;
  if (failure) throw new UsageError(`${file}:${failure.line}: ${failure.message}`);
  if (best.shapes.length === 0) {
    throw new UsageError(`${file} holds no shapes. Write one on each line, as 128x384x384 or under a header m,n,k.`);
  }
  return { shapes: best.shapes, notes: Array.from(best.notes, (note) => `${file}: ${note}`) };
}

/** One shape, as `--shape` takes it. */
export function parseShape(text: string): Shape {
  const shape = writtenShape(text.trim().replace(/^(\d+), ?(\d+), ?(\d+)$/, '$1x$2x$3'), SHAPE_AXES);
  if (!shape) throw new UsageError(`"${text}" is not a shape. Write MxNxK, such as 128x384x384.`);
  return checkedShape(shape);
}

/** The built-in shapes, from real models. */
export function modelShapes(): NamedShape[] {
  return parseShapes(modelShapeList, { file: 'shapes.csv' }).shapes;
}
