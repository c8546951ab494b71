// The report for a terminal, and as CSV.

import { profileLines } from '../../profile/text.js';
import { alignColumns } from '../../report/columns.js';
import { printable } from '../../report/printable.js';
import type { BenchReport, MicroResult, Result } from '../results.js';
import { baselineLines, detailTables, machineLines, remarkLines, summaryTable, type Table } from './tables.js';

function aligned({ title, labels, head, rows }: Table): string[] {
  const lines = [head, ...rows].map((cells) => cells.map(printable));
  return [title, ...alignColumns(lines, labels).map((line) => `  ${line}`.trimEnd())];
}

/** The summary comes last, where a terminal leaves it in view. */
export function formatBench(report: BenchReport): string {
  const tables = [...detailTables(report), summaryTable(report)].filter(({ rows }) => rows.length > 0);
  const blocks = [
    machineLines(report),
    ...tables.map(aligned),
    ...(report.profiles ?? []).map(profileLines),
    baselineLines(report),
    remarkLines(report),
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.map(printable).join('\n')}\n`)
    .join('\n');
}

const CSV_COLUMNS = [
  ...['kernel', 'backend', 'peer', 'type', 'm', 'n', 'k', 'threads', 'gflops', 'peakFraction', 'verified'],
  ...['level', 'part', 'shapeName', 'chosen', 'ms', 'spread', 'clock', 'rooflineFraction', 'bandwidthFraction'],
  ...['versusPeers', 'versusOneThread', 'relativeTime', 'pairedPeakFraction', 'software', 'revectorized', 'problem'],
  ...['deviceMs', 'callMs'],
  ...['versusBaseline', 'versusBaselineLeast', 'versusBaselineGreatest', 'baselineVerdict'],
] as const satisfies (keyof MicroResult | 'level' | `versusBaseline${'Least' | 'Greatest'}`)[];

function csvCell(value: unknown): string {
  if (typeof value !== 'string') return String(value ?? '');
  // A spreadsheet runs text that starts like a formula, even in quotes.
  const text = printable(value).replace(/^(?=\s*[=+\-@])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const flattened = ({ versusBaseline: interval, ...result }: Result) => ({
  ...result,
  versusBaseline: interval?.ratio,
  versusBaselineLeast: interval?.least,
  versusBaselineGreatest: interval?.greatest,
});

export function formatCsv({ results, micro }: BenchReport): string {
  const rows: Partial<Record<(typeof CSV_COLUMNS)[number], unknown>>[] = [
    ...results.map((result) => ({ ...flattened(result), level: 'product', part: 'product' })),
    ...micro.map((result) => ({ ...flattened(result), level: 'micro' })),
  ];
  const lines = [CSV_COLUMNS, ...rows.map((row) => CSV_COLUMNS.map((column) => csvCell(row[column])))];
  return lines.map((cells) => `${cells.join(',')}\n`).join('');
}
