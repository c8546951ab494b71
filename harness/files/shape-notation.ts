// How one size, and one shape, may be written.

import { UsageError } from '../../src/errors.js';
import type { Shape } from '../../src/kernel/info.js';
import { SHAPE_AXES } from '../../src/kernel/sizes.js';

export type ShapeAxis = keyof Shape;

const MAX_SIZE = 2 ** 31 - 1;
const TIMES = ' ?[x×*] ?';
const PRODUCT = new RegExp(`^(\\d+)${TIMES}(\\d+)${TIMES}(\\d+)$`, 'i');
/** benchdnn's `[Bx]MxK:[Bx]KxN[:MxN]`, with an optional `_n"name"`. */
const OPERANDS = /^((?:\d+x)+\d+):((?:\d+x)+\d+)(?::((?:\d+x)+\d+))?(?:_?n"?([^"]*)"?)?$/i;

export function parseOrder(order: string): ShapeAxis[] {
  const axes = [...order.toLowerCase().replace(/[\s,x×]/g, '')] as ShapeAxis[];
  if (axes.length === 3 && SHAPE_AXES.every((axis) => axes.includes(axis))) return axes;
  throw new UsageError(`--order must name m, n and k once each, as in mkn, but is "${order}".`);
}

/** `noDecimals` says, for each position, whether `parseSize` may rule out a decimal point. */
export function shapeFrom(cells: readonly string[], order: readonly ShapeAxis[], noDecimals: boolean[] = []): Shape {
  const sizes = cells.map((cell, position) => parseSize(cell, noDecimals[position]));
  return { m: sizes[order.indexOf('m')], n: sizes[order.indexOf('n')], k: sizes[order.indexOf('k')] };
}

/** A size is whole, so `1,536` and `1.536` both mean 1536; only `1.000` could also be 1 with three decimals. */
function parseSize(cell: string, noDecimals = false): number {
  const text = cell.replace(/^(?:="|'|\+)|"$/g, '');
  if (!noDecimals && /^[1-9]\d{0,2}[.,]000$/.test(text)) {
    const units = text.slice(0, -4);
    throw new UsageError(`"${cell}" could be ${units} or ${units}000. Write it with digits alone.`);
  }
  const grouped = /^[1-9]\d{0,2}([., '’_])\d{3}(?:\1\d{3})*$/.test(text);
  const plain = grouped ? text.replace(/\D/g, '') : text.replace(',', '.');
  const size = /^\d+(?:\.\d*)?(?:e\+?\d+)?$/i.test(plain) ? Number(plain) : Number.NaN;
  if (!Number.isInteger(size)) throw new UsageError(`"${cell}" is not a size. Write a whole number, such as 384.`);
  if (size > MAX_SIZE) throw new UsageError(`${cell} is past the largest size, ${MAX_SIZE}.`);
  return size;
}

export interface WrittenShape extends Shape {
  name?: string;
  /** The notation itself says which size is which. */
  labelled: boolean;
  batched?: boolean;
}

function fromOperands([text, ...parts]: RegExpExecArray): WrittenShape {
  const [a, b, c] = parts.slice(0, 3).map((part) => part?.split('x').map((size) => parseSize(size)));
  const [m, k] = a.slice(-2);
  const [rows, n] = b.slice(-2);
  if (k !== rows) throw new UsageError(`in ${text}, A has ${k} columns but B has ${rows} rows. The form is MxK:KxN.`);
  if (c && (c.at(-2) !== m || c.at(-1) !== n)) throw new UsageError(`in ${text}, the result should be ${m}x${n}.`);
  return { m, n, k, name: parts[3], labelled: true, batched: a.length > 2 || b.length > 2 };
}

/** `m=128 n=384 k=384` in any order, or benchdnn's older `m128n384k384`. */
function fromLabels(text: string): WrittenShape | undefined {
  const label = /(?<![a-z])([mnk])"? ?[=:] ?([^\s,;|)}\]]+(?:,\d+)*)/gi;
  const pairs = [...text.matchAll(/^(?:[mnk]\d+_?){3}$/i.test(text.trim()) ? /([mnk])(\d+)/gi : label)];
  const axes = pairs.map((pair) => pair[1].toLowerCase() as ShapeAxis);
  if (axes.length !== 3 || !SHAPE_AXES.every((axis) => axes.includes(axis))) return undefined;
  const sizes = pairs.map((pair) => pair[2]);
  return { ...shapeFrom(sizes, axes), labelled: true };
}

/** A whole shape in one piece of text, or undefined if it is in no known notation. */
export function writtenShape(text: string, order: readonly ShapeAxis[]): WrittenShape | undefined {
  const product = PRODUCT.exec(text);
  if (product) return { ...shapeFrom(product.slice(1), order), labelled: false };
  const operands = OPERANDS.exec(text.replace(/(?<=\d)[X×](?=\d)/g, 'x'));
  return operands ? fromOperands(operands) : fromLabels(text);
}

export function checkedShape({ m, n, k }: Shape): Shape {
  if (m === 0 || n === 0) throw new UsageError(`${m}x${n}x${k} has no cells: m and n must be at least 1.`);
  return { m, n, k };
}
