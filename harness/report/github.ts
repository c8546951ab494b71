// A report for GitHub Actions: a step summary in Markdown, and annotations as workflow commands.

import type { SourcePlace } from '../../src/errors.js';
import { labelOf } from '../model/labels.js';
import { blockingWarnings, describeGap, describeWarning, gapsOf, isRefused } from '../model/outcome.js';
import type { KernelReport, Report } from '../model/report.js';
import { closingLines } from './closing.js';
import { printable, printableLines, spellOut } from './printable.js';
import { pasteable } from './replay.js';
import { formatFailure } from './terminal.js';

/** GitHub drops a step's summary past 1 MiB, and a character takes up to three bytes. */
const MOST_SUMMARY_CHARACTERS = 300_000;

/** Keeps the runner from taking text for a command, in either of its syntaxes. JSON keeps its meaning. */
export const withoutCommands = (output: string): string => output.replace(/(?<=^\s*):(?=:)|(?<=#)#(?=\[)/gm, spellOut);

function command(level: 'error' | 'warning', properties: Record<string, string | number | undefined>, message: string) {
  const listed = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${printable(String(value)).replace(/[%:,]/g, encodeURIComponent)}`],
  );
  return `::${level} ${listed.join(',')}::${printableLines(message).replace(/[%\n]/g, encodeURIComponent)}`;
}

/** `inRepository` gives a file's path from the repository's root, or nothing if it is no file there. */
export function renderAnnotations(report: Report, inRepository: (file: string) => string | undefined): string[] {
  return report.kernels.flatMap((kernel) => {
    const annotate = (level: 'error' | 'warning', what: string, message: string, places: SourcePlace[] = []) => {
      const candidates: SourcePlace[] = [...places, ...(kernel.manifest ? [{ file: kernel.manifest }] : [])];
      const place = candidates.find(({ file }) => inRepository(file));
      const at = place && { file: inRepository(place.file), line: place.line, col: place.column };
      return command(level, { ...at, title: `${labelOf(kernel)}: ${what}` }, message);
    };
    return [
      ...kernel.failures.map(({ kind, message, diagnosis, replay, places }) =>
        annotate(
          'error',
          kind,
          [message, diagnosis, `replay: ${pasteable(replay)}`].filter(Boolean).join('\n'),
          places,
        ),
      ),
      ...gapsOf(report, kernel)
        .filter(({ blocks }) => blocks)
        .map((gap) => annotate('error', gap.kind, describeGap(gap))),
      ...kernel.warnings.map((warning) =>
        annotate(
          blockingWarnings(report, kernel).includes(warning) ? 'error' : 'warning',
          warning.name,
          warning.message,
          warning.places,
        ),
      ),
      ...(kernel.base?.loosened ?? []).map((change) => annotate('warning', 'manifest loosened', change)),
    ];
  });
}

/** A character reference is never Markdown, HTML or the edge of a table's cell. An underscore inside a word is safe. */
const inline = (text: string) =>
  printable(text).replace(
    /[\\`*[\]<>&|~#$@!]|:(?=\S)|(?<=www)\.|(?<![a-z\d])_|_(?![a-z\d])/gi,
    (character) => `&#${character.charCodeAt(0)};`,
  );

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function row(report: Report, kernel: KernelReport): string {
  const { backend, status, cases, failed } = kernel;
  const result = report.gate ? (isRefused(report, kernel) ? '**refused**' : 'admitted') : status;
  const remarks = [...gapsOf(report, kernel).map(describeGap), ...kernel.warnings.map(describeWarning), ...kernel.notes]
    .map(inline)
    .join('<br>');
  return `| ${[inline(labelOf(kernel)), backend, result, cases, failed, remarks].join(' | ')} |`;
}

export function renderStepSummary(report: Report): string {
  const table = [
    '| kernel | backend | result | cases | failed | remarks |',
    '|---|---|---|--:|--:|---|',
    ...report.kernels.map((kernel) => row(report, kernel)),
  ];
  const sections = [
    `## tilecheck: ${report.ok ? 'passed' : 'did not pass'}`,
    ...closingLines(report).map(inline),
    ...(report.kernels.length > 0 ? [table.join('\n')] : []),
    ...report.kernels.flatMap((kernel) => kernel.failures.map((failure) => fenced(formatFailure(kernel, failure)))),
  ];
  let summary = '';
  for (const section of sections) {
    if (summary.length + section.length > MOST_SUMMARY_CHARACTERS) return `${summary}The rest is in the log.\n`;
    summary += `${section}\n\n`;
  }
  return summary;
}
