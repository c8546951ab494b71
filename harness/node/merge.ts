// The work of `tilecheck merge`.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { readLimited } from '../../src/node/read-file.js';
import { decodeText } from '../../src/text/decode-text.js';
import { mergeReports } from '../report/merge.js';
import { parseReport } from '../report/read-report.js';
import { showKernel } from './check-run.js';
import { markUnfinished, publish, type ReportFlags } from './publish.js';

const MAX_REPORT_BYTES = 64 << 20;

function reportsAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.json'));
  if (files.length === 0) throw new UsageError(`${path} holds no .json report.`);
  return files.sort().map((file) => join(path, file));
}

export async function runMerge(paths: readonly string[], flags: ReportFlags): Promise<number> {
  markUnfinished(flags);
  const read = (file: string) => ({ file, report: parseReport(file, decodeText(readLimited(file, MAX_REPORT_BYTES))) });
  const report = mergeReports(paths.flatMap(reportsAt).map(read));
  for (const kernel of report.kernels) showKernel(kernel, flags);
  return publish(report, flags);
}
