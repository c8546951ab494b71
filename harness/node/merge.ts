// The work of `tilecheck merge`.

import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { readLimited } from '../../src/node/read-file.js';
import { decodeText } from '../../src/text/decode-text.js';
import type { Report } from '../model/report.js';
import { mergeReports } from '../report/merge.js';
import { parseReport } from '../report/read-report.js';
import type { Listener } from './listener.js';

const MAX_REPORT_BYTES = 64 << 20;

function reportsAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.json'));
  if (files.length === 0) throw new UsageError(`${path} holds no .json report.`);
  return files.sort().map((file) => join(path, file));
}

export function runMerge(paths: readonly string[], listener: Listener): Report {
  const read = (file: string) => ({ file, report: parseReport(file, decodeText(readLimited(file, MAX_REPORT_BYTES))) });
  const report = mergeReports(paths.flatMap(reportsAt).map(read));
  for (const kernel of report.kernels) listener.onKernel?.(kernel);
  return report;
}
