// A plot as one SVG picture, with a row of marks for each shape. It follows the reader's light or dark theme.

import { html } from '../../report/html/markup.js';
import { printable } from '../../report/printable.js';
import style from './chart.css.js';
import type { Plot, Series } from './series.js';
import { rate, times } from './tables.js';

const WIDTH = 860;
const [LEFT, RIGHT] = [300, 70];
const ROW = 22;
const CHARACTER_WIDTH = 7;

const text = (x: number, y: number, kind: string, content: string) =>
  html`<text x="${x}" y="${y}" class="${kind}">${printable(content)}</text>`.source;

const mark = (x: number, y: number, { colour, outline }: Series, tip: string) =>
  html`<path d="M${x.toFixed(1)} ${y}${outline}" class="${colour}"><title>${printable(tip)}</title></path>`.source;

const ring = (x: number, y: number) => `<circle cx="${x.toFixed(1)}" cy="${y}" r="9" class="ring"/>`;

function tickStep(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  return power * ([1, 2, 5].find((factor) => factor * power * 7 >= most) ?? 10);
}

function legend(series: readonly Series[], top: number): { parts: string[]; bottom: number } {
  let [x, y] = [16, top];
  const entry = (name: string, draw: (x: number, y: number) => string) => {
    const width = 34 + CHARACTER_WIDTH * name.length;
    if (x > 16 && x + width > WIDTH) [x, y] = [16, y + 20];
    const drawn = [draw(x + 6, y - 4), text(x + 20, y, '', name)];
    x += width;
    return drawn;
  };
  const parts = series.flatMap((one) =>
    entry(one.name.replace(/^auto/, 'tilecheck auto'), (...at) => mark(...at, one, one.name)),
  );
  if (series.length > 1) parts.push(...entry('the fastest', ring));
  return { parts, bottom: y };
}

/** It is not `headed` on a page that has said what it shows. */
export function dotChart({ title, machine, rows, series, seriesOf }: Plot, { headed = true } = {}): string {
  const all = rows.flatMap(({ results }) => results);
  const key = legend(series, headed ? 70 : 20);
  const top = key.bottom + 24;
  const bottom = top + ROW * rows.length;
  const most = all.reduce((greatest, { gflops }) => Math.max(greatest, Number(gflops)), 0);
  const step = tickStep(most);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => Number((index * step).toPrecision(3)));
  const xOf = (gflops: number | null) => LEFT + ((WIDTH - LEFT - RIGHT) * Number(gflops)) / ticks[ticks.length - 1];

  const axis = ticks.flatMap((tick) => [
    `<path d="M${xOf(tick).toFixed(1)} ${top}V${bottom}" class="rule"/>`,
    text(Math.round(xOf(tick)), bottom + 16, 'middle faint', String(tick)),
  ]);
  const body = rows.flatMap(({ label, results }, row) => {
    const y = top + ROW * (row + 0.5);
    const marks = results.map((result) => {
      const its = seriesOf(result);
      return mark(xOf(result.gflops), y, its, `${its.name}: ${rate(result.gflops)} GFLOP/s`);
    });
    return [
      `<path d="M${LEFT} ${y}H${WIDTH - RIGHT}" class="rule dotted"/>`,
      text(LEFT - 12, y + 4, 'end', label.length > 42 ? `…${label.slice(-41)}` : label),
      ...marks.toReversed(),
      results.length > 1 ? ring(xOf(results[0].gflops), y) : '',
      text(WIDTH - 12, y + 4, 'end', times(results.find(({ versusPeers }) => versusPeers)?.versusPeers)),
    ];
  });
  const height = bottom + 44;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    html`<title>${title}</title>`.source,
    `<style>${style}</style>`,
    `<rect width="${WIDTH}" height="${height}" rx="8" class="paper"/>`,
    ...(headed ? [text(16, 26, 'title', title), text(16, 45, 'faint', machine)] : []),
    ...key.parts,
    all.some(({ versusPeers }) => versusPeers) ? text(WIDTH - 12, top - 2, 'end faint', 'vs peers') : '',
    ...axis,
    ...body,
    text((LEFT + WIDTH - RIGHT) / 2, bottom + 34, 'middle faint', 'GFLOP/s'),
    '</svg>\n',
  ].join('\n');
}
