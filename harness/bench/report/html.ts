// The report as one HTML page that needs no script and no network.

import { message } from '../../report/html/code.js';
import { html, Markup, page } from '../../report/html/markup.js';
import { textTable } from '../../report/html/table.js';
import { printable } from '../../report/printable.js';
import type { BenchReport } from '../results.js';
import { adviceSection } from './advice-section.js';
import barStyle from './bars.css.js';
import { rankings } from './bars.js';
import chartStyle from './chart.css.js';
import { dotChart } from './chart.js';
import { type Plot, plotsOf } from './series.js';
import { baselineLines, detailTables, machineLines, remarkLines, summaryTable, type Table } from './tables.js';

export const BENCH_STYLES = [chartStyle, barStyle];

/** With fewer, the rankings are an overview themselves. */
const LEAST_SHAPES_CHARTED = 4;

export function benchVerdict({ results, micro, unavailable }: BenchReport) {
  const own = [...results, ...micro].filter(({ peer }) => !peer);
  if (own.some(({ problem }) => problem)) return { status: 'fail', says: 'A kernel failed, and has no time.' } as const;
  if (!own.some(({ verified }) => verified)) return { status: 'unavailable', says: 'Nothing was timed.' } as const;
  if (unavailable.length > 0) return { status: 'unavailable', says: 'Not everything was timed.' } as const;
  return { status: 'pass', says: 'Timed.' } as const;
}

const tableSection = ({ title, labels, head, rows }: Table): Markup[] =>
  rows.length > 0 ? [html`<section><h2>${title}</h2>${textTable(title, head, labels, rows)}</section>`] : [];

function plotSection(plot: Plot, baseline?: string): Markup {
  const chart =
    plot.rows.length >= LEAST_SHAPES_CHARTED &&
    html`<div class="overview">${new Markup(dotChart(plot, { headed: false }))}</div>`;
  return html`<section><h2>${plot.title}</h2>${chart}${rankings(plot, baseline)}</section>`;
}

function remark(line: string): Markup {
  const kind = line.startsWith('FAIL') ? 'fail' : line.startsWith('note') ? 'faint' : 'unavailable';
  return html`<div>${message(line, kind)}</div>`;
}

/** Each block is one element. */
export function benchBlocks(report: BenchReport): Markup[] {
  const details = detailTables(report).map((table) => ({ ...table, title: `${table.title}, in detail` }));
  return [
    html`<p class="faint">${machineLines(report).map((line) => html`${printable(line)}<br>`)}</p>`,
    ...remarkLines(report).map(remark),
    ...tableSection(summaryTable(report)),
    ...plotsOf(report).map((plot) => plotSection(plot, report.baseline)),
    ...baselineLines(report).map((line) => html`<p>${printable(line)}</p>`),
    ...(report.profiles ?? []).map(adviceSection),
    ...details.flatMap(tableSection),
  ];
}

export function renderBenchHtml(report: BenchReport): string {
  const { status, says } = benchVerdict(report);
  const verdict = status !== 'pass' && html`<p class="${status}"><strong>${says}</strong></p>`;
  const body = html`<main><h1>tilecheck bench</h1>\n${verdict}${benchBlocks(report)}</main>`;
  return page('tilecheck bench', body, { policy: "default-src 'none'", styles: BENCH_STYLES });
}
