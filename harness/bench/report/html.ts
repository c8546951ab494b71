// The report as one HTML page that needs no script and no network.

import { html, Markup, page } from '../../report/html/markup.js';
import type { BenchReport } from '../results.js';
import { chartsOf } from './chart.js';
import { detailTables, machineLines, remarkLines, summaryTable, type Table } from './tables.js';

function section({ title, labels, head, rows }: Table): Markup | false {
  const align = (column: number) => column < labels && new Markup(' style="text-align: left"');
  const header = head.map((cell, column) => html`<th${align(column)}>${cell}</th>`);
  const data = (cell: string, column: number) => html`<td${align(column)}>${cell}</td>`;
  const body = rows.map((cells) => html`<tr>${cells.map(data)}</tr>\n`);
  return rows.length > 0 && html`<h2>${title}</h2>\n<table><tr>${header}</tr>\n${body}</table>\n`;
}

export function benchMarkup(report: BenchReport): Markup {
  return html`<p class="faint">${machineLines(report).map((line) => html`${line}<br>`)}</p>
${remarkLines(report).map((line) => html`<p class="${line.startsWith('FAIL') ? 'fail' : 'unavailable'}">${line}</p>`)}
${section(summaryTable(report))}
${chartsOf(report).map((chart) => html`<figure>${new Markup(chart)}</figure>`)}
${detailTables(report).map(section)}`;
}

export const renderBenchHtml = (report: BenchReport): string =>
  page('tilecheck bench', html`<h1>tilecheck bench</h1>\n${benchMarkup(report)}`, "default-src 'none'");
