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

const shadeOf = (share: number) => SHADES.findIndex(([most]) => share <= most);

export function heatMap({ operand, outer, rows, cols, map }: Grid, tile: Tile): Markup {
  const [down, across] = [ceilDiv(rows, map.blockRows), ceilDiv(cols, map.blockCols)];
  const labelled = Math.max(down, across) <= LABELLED;
  const side = Math.min(24, Math.floor(SIDE / Math.max(down, across)));
  const [width, height] = labelled ? [96, 32] : [side, side];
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
  const labels = (labelled ? blocks : []).map((block) => {
    const [x, y] = corner(block);
    return html`<text x="${x + width / 2 + 6}" y="${y + height / 2}">${withDigits(map.cells[block][2], 4)}</text>`;
  });
  const first = map.worst.findIndex((share) => share > 1);
  const name = outer.length > 0 ? `${operand}[${outer.join(', ')}]` : operand;
  const blocked =
    map.blockRows * map.blockCols > 1 && `Each square is the worst cell of ${map.blockRows}×${map.blockCols}. `;
  const key = SHADES.map(
    ([, says], shade) =>
      html` <svg width="12" height="12" aria-hidden="true"><rect class="heat-${shade}" width="12" height="12"/></svg> ${says}`,
  );
  const cells = map.cells.map((cell, block) => [...cell, map.worst[block]] as const);
  return html`<figure>
<svg class="heat-map" width="${across * width}" height="${down * height}" viewBox="0 0 ${across * width} ${down * height}" tabindex="0" role="application"
 aria-label="Error over bound. The arrow keys move from cell to cell." data-across="${across}" data-block="${first}" data-cells="${JSON.stringify(cells)}">
${shades}<path class="crosses" d="${crosses}"/><path class="tile-lines" d="${lines}"/>${labels}
<rect class="cursor" width="${width}" height="${height}" x="${corner(first)[0]}" y="${corner(first)[1]}"/></svg>
<output aria-live="polite">${describeCell([...map.cells[first], map.worst[first]])}</output>
<figcaption>${name}, ${rows}×${cols}. ${blocked}${lines.length > 0 && 'Lines divide tiles. '}Error over bound:${key}</figcaption>
</figure>`;
}

/** This and `inspectHeatMaps` run in the page, which gets them as text. They can use nothing else from here. */
export function describeCell([row, col, found, expected, bound, share]: (number | string)[]): string {
  const limit = typeof bound === 'number' ? Number(bound.toPrecision(3)) : bound;
  return `row ${row}, column ${col}: found ${found}, expected ${expected}, bound ${limit}: ${Number(share) > 1 ? 'wrong' : 'right'}`;
}

/** Shows the cell under the pointer, or the one that the arrow keys have reached. */
export function inspectHeatMaps(describe: typeof describeCell): void {
  const parsed = new WeakMap<Element, (number | string)[][]>();
  type Place = (x: number, y: number, across: number, down: number, box: DOMRect) => number[];
  function inspect(event: Event, place: Place): void {
    const map = (event.target as Element).closest?.<SVGSVGElement>('.heat-map');
    const cursor = map?.querySelector<SVGRectElement>('.cursor');
    const readout = map?.nextElementSibling;
    if (!map || !cursor || !readout) return;
    const cells = parsed.get(map) ?? JSON.parse(map.dataset.cells ?? '[]');
    parsed.set(map, cells);
    const [across, block] = [Number(map.dataset.across), Number(map.dataset.block)];
    const sizes = [across, cells.length / across];
    const wanted = place(block % across, Math.floor(block / across), across, sizes[1], map.getBoundingClientRect());
    const [x, y] = wanted.map((at, axis) => Math.min(Math.max(Math.floor(at), 0), sizes[axis] - 1));
    map.dataset.block = String(y * across + x);
    cursor.setAttribute('x', String(x * cursor.width.baseVal.value));
    cursor.setAttribute('y', String(y * cursor.height.baseVal.value));
    readout.textContent = describe(cells[y * across + x]);
    event.preventDefault();
  }
  document.addEventListener('pointermove', (event) =>
    inspect(event, (_x, _y, across, down, box) => [
      ((event.clientX - box.left) / box.width) * across,
      ((event.clientY - box.top) / box.height) * down,
    ]),
  );
  const steps: Record<string, number[]> = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
  };
  document.addEventListener('keydown', (event) => {
    const step = steps[event.key];
    if (step) inspect(event, (x, y) => [x + step[0], y + step[1]]);
  });
}
