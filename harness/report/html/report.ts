// A report as one self-contained page.

import { counted } from '../../counted.js';
import { labelOf } from '../../model/labels.js';
import type { Findings } from '../../model/outcome.js';
import type { KernelReport, Report } from '../../model/report.js';
import { closingLines } from '../closing.js';
import { printable } from '../printable.js';
import { describeCell } from './heat-map.js';
import { bringToLife, copyCommands, inspectHeatMaps, revealMarks } from './interaction.js';
import { anchorOf, kernelSection } from './kernel-section.js';
import { html, Markup, page } from './markup.js';
import { table } from './table.js';

const MARKS = { pass: '✓', fail: '✗', unavailable: '–' };

function boundUsed({ status, boundUsed: share }: KernelReport): Markup | string {
  if (status !== 'pass') return '';
  return share === 0 ? 'exact' : html`<meter value="${share}" aria-hidden="true"></meter> ${Math.ceil(100 * share)}%`;
}

function suiteCell(kernel: KernelReport, name: string): Markup {
  const suite = kernel.suites.find((one) => one.name === name);
  if (!suite) return html`<td></td>`;
  return suite.failed > 0
    ? html`<td class="figure fail">✗ ${suite.failed} of ${suite.cases}</td>`
    : html`<td class="figure pass">✓ ${suite.cases}</td>`;
}

function overview(kernels: readonly KernelReport[], hasSection: (index: number) => boolean): Markup {
  const suites = [...new Set(kernels.flatMap((kernel) => kernel.suites.map(({ name }) => name)))];
  const hasBranches = kernels.some(({ coverage }) => coverage?.branches);
  const rows = kernels.map((kernel, index) => {
    const { status, warnings, coverage } = kernel;
    const label = printable(labelOf(kernel));
    const name = hasSection(index) ? html`<a href="#${anchorOf(kernel)}">${label}</a>` : label;
    const warned =
      warnings.length > 0 && html`<br><span class="unavailable">${counted(warnings.length, 'warning')}</span>`;
    const branches = coverage?.branches ? `${coverage.reached} of ${coverage.branches}` : '';
    return html`<th scope="row">${name}</th><td class="${status}">${MARKS[status]} ${status}${warned}</td>
${hasBranches && html`<td class="figure">${branches}</td>`}<td class="figure">${boundUsed(kernel)}</td>${suites.map((suite) => suiteCell(kernel, suite))}`;
  });
  return table(
    'Kernels',
    ['kernel', 'verdict', ...(hasBranches ? ['branches run'] : []), 'bound used', ...suites],
    2,
    rows,
  );
}

function notes(kernels: readonly KernelReport[]): Markup {
  const items = [...new Set(kernels.flatMap((kernel) => kernel.notes))].map((note) => {
    const names = kernels.filter((kernel) => kernel.notes.includes(note)).map(labelOf);
    const whose = names.length > 3 ? counted(names.length, 'kernel') : printable(names.join(', '));
    return html`<li>Note: ${printable(note)} (${whose}).</li>`;
  });
  return html`<ul class="notes faint">${items}</ul>`;
}

/** What is known of each kernel, with no word on the run as a whole. Each block is one element. */
export function kernelBlocks(report: Findings): Markup[] {
  const { kernels } = report;
  if (kernels.length === 0) return [];
  const sections = kernels.map((kernel) => kernelSection(report, kernel));
  const shown = sections.filter((section) => section !== undefined);
  return [overview(kernels, (index) => sections[index] !== undefined), notes(kernels), ...shown];
}

/** All but the heading, which a live page has of its own. */
export function reportBlocks(report: Report): Markup[] {
  const { tilecheck, engine, processor, platform } = report.environment;
  return [
    ...closingLines(report).map((line) => html`<p>${line}</p>`),
    ...kernelBlocks(report),
    html`<footer>${printable([`tilecheck ${tilecheck}`, engine, processor, platform].join(' · '))}</footer>`,
  ];
}

export function renderHtml(report: Report): string {
  const verdict = report.ok ? 'passed' : 'did not pass';
  const status = report.ok ? 'pass' : 'fail';
  const heading = html`<h1>tilecheck <span class="${status}">${MARKS[status]} ${verdict}</span></h1>`;
  const script = new Markup(
    `<script>(${bringToLife})(${describeCell}, ${inspectHeatMaps}, ${copyCommands}, ${revealMarks})</script>`,
  );
  return page(`tilecheck ${verdict}`, html`<main>${heading}\n${reportBlocks(report)}</main>\n${script}`);
}
