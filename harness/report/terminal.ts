// A report as a person reads it.

import pc from 'picocolors';
import type { AdapterInfo } from '../../src/backend.js';
import type { SourcePlace } from '../../src/errors.js';
import { describePlace } from '../../src/text/code-frame.js';
import { counted } from '../counted.js';
import { labelOf } from '../model/labels.js';
import { describeWarning } from '../model/outcome.js';
import type { Failure, KernelReport, Report } from '../model/report.js';
import { formatGrid } from './grid.js';
import { printable, printableLines } from './printable.js';
import { pasteable } from './replay.js';

export interface TerminalStyle {
  width?: number;
  colour?: boolean;
  /** `tilecheck` is on the path, so a replay command needs no npx. */
  onPath?: boolean;
}

const indented = (text: string, indent = ' ') => printableLines(text.replaceAll('\t', '  ')).replace(/^/gm, indent);

const framed = (place: SourcePlace, indent?: string) =>
  indented([`at ${describePlace(place)}`, place.frame].filter(Boolean).join('\n'), indent);

function wrapped(text: string, width: number): string {
  const lines = [''];
  for (const word of printable(text).split(' ')) {
    if (lines[lines.length - 1] && lines[lines.length - 1].length + word.length + 1 > width) lines.push('');
    lines[lines.length - 1] += ` ${word}`;
  }
  return lines.join('\n');
}

export function formatFailure(kernel: KernelReport, failure: Failure, style: TerminalStyle = {}): string {
  const { width = 100, colour = false, onPath } = style;
  const { red, bold } = pc.createColors(colour);
  const [headline, ...rest] = failure.message.split('\n');
  const what = failure.kind === 'mismatch' ? headline : `${failure.kind}: ${headline}`;
  const title = failure.sameCause ? failure.case : `${printable(labelOf(kernel))}  ${failure.case}`.trimEnd();
  const mark = red(failure.sameCause ? 'also' : bold('FAIL'));
  const fits = title.length + what.length + 8 <= width;
  const beside = fits ? `   ${printable(what)}` : `\n${wrapped(what, width)}`;
  const places = (failure.places ?? []).map((place) => framed(place));
  const closing = [
    failure.diagnosis && !failure.sameCause && wrapped(failure.diagnosis, width),
    ` replay: ${pasteable(failure.replay, onPath)}`,
  ];
  return [
    [`${mark} ${title}${beside}`, ...rest.map((line) => indented(line, ' | '))].join('\n'),
    ...places,
    ...(failure.grid ? [formatGrid(failure.grid, { tile: kernel.tile, width, colour })] : []),
    closing.filter(Boolean).join('\n'),
  ].join('\n\n');
}

export function formatKernel(kernel: KernelReport, style: TerminalStyle = {}): string {
  const { green, red, yellow } = pc.createColors(style.colour ?? false);
  const name = printable(labelOf(kernel));
  if (kernel.status === 'unavailable')
    return `${yellow('unavailable')} ${name}\n${indented(kernel.reason ?? '', '     ')}`;
  const remarks = [
    ...kernel.warnings.flatMap((warning) => [
      yellow(indented(describeWarning(warning), '     ')),
      ...(warning.places ?? []).map((place) => framed(place, '       ')),
    ]),
    ...kernel.notChecked.map(({ name: id, why }) => indented(`not checked (${id}): ${why}`, '     ')),
    ...kernel.notes.map((note) => indented(`note: ${note}`, '     ')),
  ];
  const took = `${kernel.seconds.toFixed(1)} s`;
  const { branches = 0, reached = 0 } = kernel.coverage ?? {};
  const covered = branches > 0 ? `, ${reached} of ${branches} branches ran` : '';
  if (kernel.status === 'pass')
    return [`${green('pass')} ${name}  ${counted(kernel.cases, 'case')}, ${took}${covered}`, ...remarks].join('\n');
  const ran = `${kernel.failed} of ${counted(kernel.cases, 'case')} failed, ${took}`;
  const total = kernel.cases >= kernel.failed ? ran : 'no case could run';
  const failures = kernel.failures.map((failure) => `\n${formatFailure(kernel, failure, style)}\n`);
  return [...failures, `${red('fail')} ${name}  ${total}`, ...remarks].join('\n');
}

function describeAdapter({ description, vendor, architecture, software }: AdapterInfo): string {
  return printable(description || `${vendor} ${architecture}`) + (software ? ' (software)' : '');
}

export function formatSummary({ kernels, seed, environment }: Report): string {
  const count = (status: string) => kernels.filter((kernel) => kernel.status === status).length;
  const cases = kernels.reduce((sum, kernel) => sum + kernel.cases, 0);
  const unavailable = count('unavailable') > 0 ? `, ${count('unavailable')} unavailable` : '';
  const warned = kernels.filter(({ warnings }) => warnings.length > 0).length;
  const on = environment.adapter ? `; WGSL on ${describeAdapter(environment.adapter)}` : '';
  return `${counted(count('pass'), 'kernel')} passed${warned > 0 ? ` (${warned} with warnings)` : ''}, ${count('fail')} failed${unavailable}; ${counted(cases, 'case')}, seed ${seed}${on}`;
}
