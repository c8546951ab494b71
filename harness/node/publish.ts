// Writes a report to the files that the options and the CI service name.

import { appendFileSync, existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { pathWithin } from '../../src/node/paths.js';
import { causeOf } from '../../src/node/read-file.js';
import type { Report } from '../model/report.js';
import { type FormatFlag, REPORT_FORMATS } from '../report/formats.js';
import { renderStepSummary } from '../report/github.js';
import type { Listener } from './listener.js';
import { checkReportPath, isStream, writeReport } from './output-files.js';

export type ReportPaths = Partial<Record<FormatFlag, string>>;

const filesOf = (paths: ReportPaths) =>
  REPORT_FORMATS.flatMap((format) => {
    const path = paths[format.flag];
    return path === undefined ? [] : [{ ...format, path }];
  });

/** Call this before any work: an earlier pass must not outlive a run that is cut short, and a bad path shows at once. */
export function markUnfinished(paths: ReportPaths): void {
  const files = filesOf(paths);
  for (const { flag, signature, path } of files) {
    checkReportPath({ flag, signature }, path);
    if (files.some((other) => other.flag !== flag && resolve(other.path) === resolve(path)))
      throw new UsageError(`Two reports cannot both be written to ${path}.`);
  }
  for (const { path, unfinished } of files) if (!isStream(path)) writeReport(path, unfinished);
}

/** The path of a file within the GitHub workspace, if it lies there. */
export function inWorkspace(file: string): string | undefined {
  const root = process.env.GITHUB_WORKSPACE || '.';
  return existsSync(file) && existsSync(root) ? pathWithin(realpathSync(root), realpathSync(file)) : undefined;
}

export async function publish(report: Report, paths: ReportPaths, listener: Listener): Promise<void> {
  for (const { path, render } of filesOf(paths)) writeReport(path, await render(report));
  const summary = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (summary) appendFileSync(summary, renderStepSummary(report));
  } catch (error) {
    listener.note(`cannot write the step summary ${summary}: ${causeOf(error)}.`);
  }
}
