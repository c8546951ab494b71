// Charts of a report as SVG, which follow the reader's light or dark theme.

import { groupBy } from '../../group-by.js';
import { html } from '../../report/html/markup.js';
import { shapeLabel } from '../comparison.js';
import { type BenchReport, candidateLabel, type Result } from '../results.js';
import style from './chart.css.js';
import { placeOf, rate, times } from './tables.js';

const WIDTH = 860;
const [LEFT, RIGHT] = [300, 70];
const ROW = 22;
const COLOURS = 8;
const CHARACTER_WIDTH = 7;

const text = (x: number, y: number, kind: string, content: string) =>
  html`<text x="${x}" y="${y}" class="${kind}">${content}</text>`.source;

/** A circle for tilecheck's kernels and a diamond for peers, so that colour is not the only sign. */
function mark(x: number, y: number, series: number, result: Result, tip: string): string {
  const outline = result.peer ? 'm-6 0l6 -6l6 6l-6 6z' : 'm-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0';
  return html`<path d="M${x.toFixed(1)} ${y}${outline}" class="s${series % COLOURS}"><title>${tip}</title></path>`
    .source;
}

function tickStep(most: number): number {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  return power * ([1, 2, 5].find((factor) => factor * power * 7 >= most) ?? 10);
}

function legend(candidates: readonly Result[], top: number): { parts: string[]; bottom: number } {
  let [x, y] = [16, top];
  const parts = candidates.flatMap((result, series) => {
    const name = candidateLabel(result).replace(/^auto/, 'tilecheck auto');
    const width = 30 + CHARACTER_WIDTH * name.length;
    if (x > 16 && x + width > WIDTH) [x, y] = [16, y + 20];
    const drawn = [mark(x + 6, y - 4, series, result, name), text(x + 17, y, '', name)];
    x += width;
    return drawn;
  });
  return { parts, bottom: y };
}

/** A row for each label, with a mark at the rate of each of its results. */
function dotChart(title: string, subtitle: string, rows: [label: string, results: Result[]][], keyed: boolean): string {
  const all = rows.flatMap(([, results]) => results);
  const candidates = keyed ? groupBy(all, candidateLabel).map(([first]) => first) : [];
  const key = legend(candidates, 70);
  const top = keyed ? key.bottom + 16 : 60;
  const bottom = top + ROW * rows.length;
  const most = all.reduce((greatest, { gflops }) => Math.max(greatest, Number(gflops)), 0);
  const step = tickStep(most);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => Number((index * step).toPrecision(3)));
  const xOf = (gflops: number) => LEFT + ((WIDTH - LEFT - RIGHT) * gflops) / ticks[ticks.length - 1];

  const axis = ticks.flatMap((tick) => [
    `<path d="M${xOf(tick).toFixed(1)} ${top}V${bottom}" class="rule"/>`,
    text(Math.round(xOf(tick)), bottom + 16, 'middle faint', String(tick)),
  ]);
  const body = rows.flatMap(([label, results], row) => {
    const y = top + ROW * (row + 0.5);
    const marks = results.map((result) => {
      const name = candidateLabel(result);
      const series = Math.max(0, candidates.map(candidateLabel).indexOf(name));
      return mark(xOf(Number(result.gflops)), y, series, result, `${name}: ${rate(result.gflops)} GFLOP/s`);
    });
    return [
      `<path d="M${LEFT} ${y}H${WIDTH - RIGHT}" class="rule dotted"/>`,
      text(LEFT - 12, y + 4, 'end', label.length > 42 ? `…${label.slice(-41)}` : label),
      ...marks.toReversed(),
      text(WIDTH - 12, y + 4, 'end', times(results.find(({ versusPeers }) => versusPeers)?.versusPeers)),
    ];
  });
  const height = bottom + 44;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    html`<title>${title}</title>`.source,
    `<style>${style}</style>`,
    `<rect width="${WIDTH}" height="${height}" rx="8" class="paper"/>`,
    text(16, 26, 'title', title),
    text(16, 45, 'faint', subtitle),
    ...key.parts,
    all.some(({ versusPeers }) => versusPeers) ? text(WIDTH - 12, top - 2, 'end faint', 'vs peers') : '',
    ...axis,
    ...body,
    text((LEFT + WIDTH - RIGHT) / 2, bottom + 34, 'middle faint', 'GFLOP/s'),
    '</svg>\n',
  ].join('\n');
}

/** One chart of products for each backend and type, then one of micro-kernels for each backend. */
export function chartsOf({ results, micro, environment }: BenchReport): string[] {
  const machine = ({ backend }: Result) =>
    backend === 'wgsl' ? String(environment.adapter?.description) : `${environment.processor}, ${environment.engine}`;
  const timed = <R extends Result>(rows: R[]) => rows.filter(({ gflops }) => gflops);
  const products = groupBy(timed(results), ({ backend, type }) => `${backend} ${type}`).map((group) => {
    // With more candidates than colours, the first few and the peers are drawn, and the table has the rest.
    const names = [...new Set(group.filter(({ peer }) => !peer).map(candidateLabel))].slice(0, COLOURS - 4);
    const drawn = group.filter((result) => result.peer || names.includes(candidateLabel(result)));
    const labelOf = ([first]: Result[]) => `${first.shapeName ?? ''} ${shapeLabel(first)}`.trim();
    const rows = groupBy(drawn, shapeLabel).map((row): [string, Result[]] => [labelOf(row), row]);
    return dotChart(`${group[0].type} products on ${placeOf(group[0])}`, machine(group[0]), rows, true);
  });
  const tiles = groupBy(timed(micro.filter(({ part }) => part === 'tile')), ({ backend }) => backend).map((group) => {
    const rows = group.map((result): [string, Result[]] => [candidateLabel(result), [result]]);
    return dotChart(`Micro-kernels on ${placeOf(group[0])}`, machine(group[0]), rows, false);
  });
  return [...products, ...tiles];
}
