// Draws a wrong output as text: a map of the whole if it is large, then found beside expected.

import pc from 'picocolors';
import { ceilDiv, range } from '../../src/integers.js';
import type { CellValue, Grid } from '../model/verdict.js';

export interface GridStyle {
  /** Lines are drawn between tiles. */
  tile?: { mr: number; nr: number };
  /** In characters. */
  width?: number;
  colour?: boolean;
}

const MOST_ROWS = 12;
const MOST_MAP_ROWS = 16;
const GAP = '    ';

export const withDigits = (value: CellValue, digits: number) =>
  typeof value === 'string'
    ? value.replace('Infinity', 'inf')
    : String(Number.isInteger(value) && Math.abs(value) < 1e10 ? value : Number(value.toPrecision(digits)));

/** Enough digits for every wrong cell to look wrong. */
function digitsFor({ found, expected, wrong }: Grid['window']): number {
  const tellsApart = (digits: number) =>
    wrong.every((bad, cell) => !bad || withDigits(found[cell], digits) !== withDigits(expected[cell], digits));
  return [4, 6, 9].find(tellsApart) ?? 17;
}

/** Up to `most` neighbouring indices, with `wanted` among them. */
function around(wanted: number, count: number, most: number): number[] {
  const first = Math.max(0, Math.min(wanted - Math.floor((most - 1) / 3), count - most));
  return range(Math.min(most, count)).map((offset) => first + offset);
}

function drawWindow({ window }: Grid, { tile, width = 100, colour = false }: GridStyle) {
  const { red } = pc.createColors(colour);
  const digits = digitsFor(window);
  const firstWrong = window.wrong.indexOf(true);
  const rows = around(Math.floor(firstWrong / window.cols), window.rows, MOST_ROWS);
  const labelWidth = String(window.row + window.rows).length + 1;

  function table(title: 'found' | 'expected', cols: number[]): { lines: string[]; width: number } {
    const cells = rows.flatMap((row) => cols.map((col) => row * window.cols + col));
    const texts = cells.flatMap((at) => [window.found[at], window.expected[at]]).map((one) => withDigits(one, digits));
    const cellWidth = Math.max(2, String(window.col + window.cols).length, ...texts.map((text) => text.length)) + 3;
    const startsTile = (index: number, position: number, side?: number) =>
      position > 0 && side !== undefined && side > 1 && index % side === 0;
    const line = (label: string, cell: (col: number) => string, bar: string) =>
      label.padStart(labelWidth) +
      cols.map((col, position) => (startsTile(window.col + col, position, tile?.nr) ? bar : '') + cell(col)).join('');
    const header = line('', (col) => `${window.col + col} `.padStart(cellWidth), ' ');
    const body = rows.flatMap((row, position) => {
      const draw = (col: number) => {
        const text = withDigits(window[title][row * window.cols + col], digits);
        return title === 'found' && window.wrong[row * window.cols + col]
          ? red(`[${text}]`.padStart(cellWidth))
          : `${text} `.padStart(cellWidth);
      };
      const rule = startsTile(window.row + row, position, tile?.mr) ? [line('', () => '-'.repeat(cellWidth), '+')] : [];
      return [...rule, line(String(window.row + row), draw, '|')];
    });
    const tableWidth = Math.max(header.length, labelWidth + title.length);
    const heading = title.padStart(Math.ceil((tableWidth + labelWidth + title.length) / 2)).padEnd(tableWidth);
    const padded = [header, ...body].map((text) => text + ' '.repeat(tableWidth - header.length));
    return { lines: [heading, ...padded], width: tableWidth };
  }

  const wrongCol = firstWrong % window.cols;
  const choices = range(window.cols).map((fewer) => around(wrongCol, window.cols, window.cols - fewer));
  const widest = (room: number) => choices.find((cols) => table('expected', cols).width <= room) ?? [wrongCol];
  const beside = widest((width - GAP.length) / 2);
  const cols = beside.length >= Math.min(window.cols, 4) ? beside : widest(width);
  const [found, expected] = [table('found', cols), table('expected', cols)];
  const fits = found.width + GAP.length + expected.width <= width;
  const lines = fits
    ? found.lines.map((text, index) => text + GAP + expected.lines[index])
    : [...found.lines, '', ...expected.lines];
  return { lines, rows: rows.length, cols: cols.length };
}

function drawMap({ rows, cols, map }: Grid, { tile, width = 100, colour = false }: GridStyle): string[] {
  const { red } = pc.createColors(colour);
  const labelWidth = String(rows).length + 1;
  const [mapRows, mapCols] = [ceilDiv(rows, map.blockRows), ceilDiv(cols, map.blockCols)];
  const down = ceilDiv(mapRows, MOST_MAP_ROWS);
  const across = ceilDiv(mapCols, Math.max(4, Math.floor((width - labelWidth - 1) * 0.75)));
  const [height, breadth] = [down * map.blockRows, across * map.blockCols];
  // A line goes before a mark in which a tile starts, unless there would be about as many lines as marks.
  const startsTile = (mark: number, size: number, side?: number) =>
    side !== undefined && side >= 3 * size && mark > 0 && ceilDiv(mark * size, side) * side < (mark + 1) * size;
  const line = (label: string, mark: (x: number) => string, bar: string) =>
    `${label.padStart(labelWidth)} ${range(ceilDiv(mapCols, across))
      .map((x) => (startsTile(x, breadth, tile?.nr) ? bar : '') + mark(x))
      .join('')}`;
  const blockIsWrong = (row: number, col: number) => col < mapCols && map.worst[row * mapCols + col] > 1;
  const isWrong = (y: number, x: number) =>
    range(down).some((dy) => range(across).some((dx) => blockIsWrong(y * down + dy, x * across + dx)));
  const body = range(ceilDiv(mapRows, down)).flatMap((y) => [
    ...(startsTile(y, height, tile?.mr) ? [line('', () => '-', '+')] : []),
    line(String(y * height), (x) => (isWrong(y, x) ? red('X') : '.'), '|'),
  ]);
  const block = height * breadth > 1 ? `a ${height}×${breadth} block with ` : '';
  return [` ${rows}×${cols}; X marks ${block}a wrong cell`, ...body];
}

export function formatGrid(grid: Grid, style: GridStyle = {}): string {
  const window = drawWindow(grid, style);
  const whole = window.rows === grid.rows && window.cols === grid.cols;
  const title = grid.outer.length > 0 ? [` ${grid.operand}[${grid.outer.join(', ')}]`] : [];
  const lines = [...title, ...(whole ? [] : [...drawMap(grid, style), '']), ...window.lines];
  return lines.map((line) => line.trimEnd()).join('\n');
}
