// A report as one self-contained page.

import type { SourcePlace } from '../../../src/errors.js';
import { describePlace } from '../../../src/text/code-frame.js';
import { counted } from '../../counted.js';
import { labelOf } from '../../model/labels.js';
import { describeGap, describeWarning, gapsOf } from '../../model/outcome.js';
import type { Failure, KernelReport, Report } from '../../model/report.js';
import { closingLines } from '../closing.js';
import { printable, printableLines } from '../printable.js';
import { describeCell, heatMap, inspectHeatMaps } from './heat-map.js';
import { html, Markup, page } from './markup.js';

const MARKS = { pass: '✓', fail: '✗', unavailable: '–' };

const lines = (text: string) => printableLines(text.replaceAll('\t', '  '));

const framed = (place: SourcePlace) => html`<pre>${lines(`${describePlace(place)}\n${place.frame ?? ''}`)}</pre>`;

function boundUsed({ status, boundUsed: share }: KernelReport): Markup | string {
  if (status !== 'pass') return '';
  return share === 0 ? 'exact' : html`<meter value="${share}"></meter> ${Math.ceil(100 * share)}%`;
}

function overview({ kernels }: Report): Markup {
  const suites = [...new Set(kernels.flatMap((kernel) => kernel.suites.map(({ name }) => name)))];
  const cell = (kernel: KernelReport, name: string) => {
    const suite = kernel.suites.find((one) => one.name === name);
    if (!suite) return html`<td></td>`;
    return suite.failed > 0
      ? html`<td class="fail">✗ ${suite.failed} of ${suite.cases}</td>`
      : html`<td class="pass">✓ ${suite.cases}</td>`;
  };
  const rows = kernels.map((kernel, index) => {
    const label = printable(labelOf(kernel));
    const name =
      kernel.status === 'pass' && kernel.warnings.length === 0 ? label : html`<a href="#kernel-${index}">${label}</a>`;
    const verdict = html`<td class="${kernel.status}">${MARKS[kernel.status]} ${kernel.status}</td>`;
    const cells = suites.map((suite) => cell(kernel, suite));
    return html`<tr><th scope="row">${name}</th>${verdict}<td>${boundUsed(kernel)}</td>${cells}</tr>\n`;
  });
  const titles = ['kernel', 'verdict', 'bound used', ...suites];
  const headings = titles.map((name) => html`<th scope="col">${printable(name)}</th>`);
  return html`<table><thead><tr>${headings}</tr></thead><tbody>\n${rows}</tbody></table>`;
}

function finding(kernel: KernelReport, failure: Failure): Markup {
  const { kind, count, message, diagnosis, sameCause, places = [], grid, replay } = failure;
  return html`<article>
<h3>${sameCause && 'Also '}${kind} <span class="faint">in ${counted(count, 'case')}</span></h3>
<p><code>${printable(failure.case)}</code></p>
${message.includes('\n') ? html`<pre>${lines(message)}</pre>` : html`<p>${printable(message)}</p>`}
${!sameCause && html`<p><strong>${printable(diagnosis)}</strong></p>`}
${places.map(framed)}
${grid && heatMap(grid, kernel.tile)}
<pre class="command">${printable(replay)}</pre>
</article>`;
}

function details(report: Report, kernel: KernelReport, index: number): Markup | false {
  const loosened = kernel.base?.loosened.map((how) => `loosened: ${how}`) ?? [];
  const remarks = [...gapsOf(report, kernel).map(describeGap), ...loosened];
  if (kernel.failures.length + kernel.warnings.length + remarks.length === 0) return false;
  const paragraphs = remarks.map((remark) => html`<p class="unavailable">${lines(remark)}</p>`);
  const warnings = kernel.warnings.map(
    (warning) =>
      html`<p class="unavailable">${lines(describeWarning(warning))}</p>${warning.places?.map(framed) ?? ''}`,
  );
  const findings = kernel.failures.map((failure) => finding(kernel, failure));
  return html`<section id="kernel-${index}"><h2>${printable(labelOf(kernel))}</h2>
${paragraphs}${warnings}${findings}</section>`;
}

function notes({ kernels }: Report): Markup[] {
  return [...new Set(kernels.flatMap((kernel) => kernel.notes))].map((note) => {
    const names = kernels.filter((kernel) => kernel.notes.includes(note)).map(labelOf);
    const whose = names.length > 3 ? counted(names.length, 'kernel') : printable(names.join(', '));
    return html`<p class="faint">Note: ${printable(note)} (${whose}).</p>`;
  });
}

/** All but the heading, which a live page has of its own. */
export function reportBody(report: Report): Markup {
  const { tilecheck, engine, processor, platform } = report.environment;
  return html`${closingLines(report).map((line) => html`<p>${line}</p>`)}
${overview(report)}
${notes(report)}
${report.kernels.map((kernel, index) => details(report, kernel, index))}
<p class="faint">${printable([`tilecheck ${tilecheck}`, engine, processor, platform].join(' · '))}</p>`;
}

export function renderHtml(report: Report): string {
  const verdict = report.ok ? 'passed' : 'did not pass';
  const status = report.ok ? 'pass' : 'fail';
  const heading = html`<h1>tilecheck <span class="${status}">${MARKS[status]} ${verdict}</span></h1>`;
  const script = new Markup(`<script>(${inspectHeatMaps})(${describeCell})</script>`);
  return page(`tilecheck ${verdict}`, html`${heading}\n${reportBody(report)}\n${script}`);
}
