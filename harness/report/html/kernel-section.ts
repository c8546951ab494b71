// All that a page says of one kernel, below the overview.

import { counted } from '../../counted.js';
import { labelOf } from '../../model/labels.js';
import { describeGap, type Findings, gapsOf } from '../../model/outcome.js';
import type { Failure, KernelReport } from '../../model/report.js';
import type { Warning } from '../../model/verdict.js';
import { printable } from '../printable.js';
import { command, framed, message } from './code.js';
import { heatMap } from './heat-map.js';
import { html, type Markup } from './markup.js';
import { partsOf } from './parts.js';

/** It depends on the kernel alone, so a live page need not redraw a section when other kernels finish. */
export const anchorOf = (kernel: KernelReport): string =>
  `kernel-${labelOf(kernel).replace(/\W/g, (character) => `-${character.charCodeAt(0)}-`)}`;

function finding(kernel: KernelReport, failure: Failure): Markup {
  const { kind, count, diagnosis, sameCause, places = [], grid, replay } = failure;
  return html`<article class="failure">
<h3>${sameCause && 'Also '}${kind} ${failure.case && html`<span class="faint">in ${counted(count, 'case')}</span>`}</h3>
${failure.case && html`<p><code>${printable(failure.case)}</code></p>`}
${message(failure.message)}
${!sameCause && diagnosis && html`<p><strong>${printable(diagnosis)}</strong></p>`}
${places.map(framed)}
${grid && heatMap(grid, kernel.tile)}
${command(replay)}
</article>`;
}

const warningOf = ({ name, message: text, places = [] }: Warning) =>
  html`<article class="warning"><h3>warning <span class="faint">${printable(name)}</span></h3>${message(text)}${places.map(framed)}</article>`;

/** Nothing for a kernel of which the overview says all. */
export function kernelSection(report: Findings, kernel: KernelReport): Markup | undefined {
  const loosened = kernel.base?.loosened.map((how) => `loosened: ${how}`) ?? [];
  const content = [
    ...[...gapsOf(report, kernel).map(describeGap), ...loosened].map((remark) => message(remark, 'unavailable')),
    ...kernel.warnings.map(warningOf),
    ...kernel.failures.map((failure) => finding(kernel, failure)),
    ...partsOf(kernel),
  ];
  if (content.length === 0) return undefined;
  return html`<section id="${anchorOf(kernel)}"><h2>${printable(labelOf(kernel))}</h2>\n${content}</section>`;
}
