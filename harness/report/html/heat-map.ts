// A wrong output as a picture: error over bound for each cell, or for the worst cell of each block.

import { ceilDiv, range } from '../../../src/integers.js';
import type { Tile } from '../../../src/kernel/info.js';
import type { Grid } from '../../model/verdict.js';
import { withDigits } from '../grid.js';
import { html, type Markup } from './markup.js';

/** The greatest share of its bound that each shade stands for. */
const SHADES = [
  [0, 'no error'],
  [0.1, 'up to 0.1'],
  [1, 'up to 1'],
  [100, '× up to 100'],
  [Infinity, '× more, or exact data'],
] as const;

const SIDE = 672;
/** With no more cells each way than this, they show their values. */
const LABELLED = 10;
const CLOSEST_TILE_LINES = 8;
const CHARACTER_WIDTH = 7.5;

const shadeOf = (share: number) => SHADES.findIndex(([most]) => share <= most);

export function heatMap({ operand, outer, rows, cols, map }: Grid, tile: Tile): Markup {
  const [down, across] = [ceilDiv(rows, map.blockRows), ceilDiv(cols, map.blockCols)];
  const labelled = Math.max(down, across) <= LABELLED;
  const side = Math.min(24, Math.floor(SIDE / Math.max(down, across)));
  const values = labelled ? map.cells.map(([, , found]) => withDigits(found, 4)) : [];
  const longest = Math.max(2, ...values.map(({ length }) => length));
  const [width, height] = labelled ? [Math.ceil(24 + CHARACTER_WIDTH * longest), 36] : [side, side];
  const corner = (block: number) => [(block % across) * width, Math.floor(block / across) * height];
  const blocks = range(down * across);
  // One path for each shade keeps a large map light.
  const shades = SHADES.map((_, shade) => {
    const own = blocks.filter((block) => shadeOf(map.worst[block]) === shade);
    return html`<path class="heat-${shade}" d="${own.map((block) => `M${corner(block)}h${width}v${height}h${-width}z`)}"/>`;
  });
  const arm = Math.min(8, side - 3);
  const [left, top] = [labelled ? 4 : (width - arm) / 2, (height - arm) / 2];
  const cross = ([x, y]: number[]) => `M${x + left},${y + top}l${arm},${arm}m0,${-arm}l${-arm},${arm}`;
  const crosses = blocks.filter((block) => map.worst[block] > 1).map((block) => cross(corner(block)));
  const tileLines = (length: number, step: number, scale: number, draw: (at: number) => string) =>
    range(step * scale < CLOSEST_TILE_LINES ? 0 : Math.floor((length - 1) / step)).map((index) =>
      draw((index + 1) * step * scale),
    );
  const lines = [
    ...tileLines(cols, tile.nr, width / map.blockCols, (x) => `M${x},0v${down * height}`),
    ...tileLines(rows, tile.mr, height / map.blockRows, (y) => `M0,${y}h${across * width}`),
  ];
  const labels = values.map((value, block) => {
    const [x, y] = corner(block);
    return html`<text x="${x + width / 2 + 6}" y="${y + height / 2}">${value}</text>`;
  });
  const first = map.worst.findIndex((share) => share > 1);
  const name = outer.length > 0 ? `${operand}[${outer.join(', ')}]` : operand;
  const blocked =
    map.blockRows * map.blockCols > 1 && `Each square is the worst cell of ${map.blockRows}×${map.blockCols}. `;
  const key = SHADES.map(
    ([, says], shade) =>
      html` <span class="key"><svg width="12" height="12" aria-hidden="true"><rect class="heat-${shade}" width="12" height="12"/></svg> ${says}</span>`,
  );
  const cells = map.cells.map((cell, block) => [...cell, map.worst[block]] as const);
  // A map with values keeps its size and scrolls, so that they can be read. Any other shrinks to fit.
  return html`<figure>
<output aria-live="polite">${describeCell([...map.cells[first], map.worst[first]])}</output>
<div class="scroll"><svg class="heat-map ${!labelled && 'fitted'}" width="${across * width}" height="${down * height}" viewBox="0 0 ${across * width} ${down * height}" tabindex="0" role="application"
 aria-label="Error over bound. The arrow keys move from cell to cell." data-across="${across}" data-block="${first}" data-cells="${JSON.stringify(cells)}">
${shades}<path class="crosses" d="${crosses}"/><path class="tile-lines" d="${lines}"/>${labels}
<rect class="cursor" width="${width}" height="${height}" x="${corner(first)[0]}" y="${corner(first)[1]}"/></svg></div>
<figcaption>${name}, ${rows}×${cols}. ${blocked}${lines.length > 0 && 'Lines divide tiles. '}Error over bound:${key}</figcaption>
</figure>`;
}

/** A saved page gets this function as text, so it can use nothing else from here. */
export function describeCell([row, col, found, expected, bound, share]: (number | string)[]): string {
  const limit = typeof bound === 'number' ? Number(bound.toPrecision(3)) : bound;
  return `row ${row}, column ${col}: found ${found}, expected ${expected}, bound ${limit}: ${Number(share) > 1 ? 'wrong' : 'right'}`;
}
