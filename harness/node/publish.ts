// Sends a report wherever the options and the CI service ask for it.

import { appendFileSync, existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { pathWithin } from '../../src/node/paths.js';
import { causeOf } from '../../src/node/read-file.js';
import { outcomeOf } from '../model/outcome.js';
import type { Report } from '../model/report.js';
import { checkReportPath, isStream, writeReport } from './output-files.js';
import { closingLines } from '../report/closing.js';
import { type FormatFlag, REPORT_FORMATS } from '../report/formats.js';
import { renderAnnotations, renderStepSummary, withoutCommands } from '../report/github.js';
import { printable } from '../report/printable.js';

export type ReportFlags = { json?: boolean } & Partial<Record<FormatFlag, string>>;

const onGithub = () => process.env.GITHUB_ACTIONS === 'true';

/** Prints text that may hold a kernel's own words. */
export function print(text: string): void {
  console.log(onGithub() ? withoutCommands(text) : text);
}

/** Prints each warning at once, and keeps it for the report's notes. */
export function warnings(): { warn(message: string): void; notes: string[] } {
  const notes: string[] = [];
  return {
    notes,
    warn(message) {
      notes.push(message);
      console.error(printable(`warning: ${message}`));
    },
  };
}

const filesOf = (flags: ReportFlags) =>
  REPORT_FORMATS.flatMap((format) => {
    const path = flags[format.flag];
    return path === undefined ? [] : [{ ...format, path }];
  });

/** Call this before any work: an earlier pass must not outlive a run that is cut short, and a bad path shows at once. */
export function markUnfinished(flags: ReportFlags): void {
  const files = filesOf(flags);
  for (const { flag, signature, path } of files) {
    checkReportPath({ flag, signature }, path);
    if (files.some((other) => other.flag !== flag && resolve(other.path) === resolve(path)))
      throw new UsageError(`Two reports cannot both be written to ${path}.`);
  }
  for (const { path, unfinished } of files) if (!isStream(path)) writeReport(path, unfinished);
}

function inWorkspace(file: string): string | undefined {
  const root = process.env.GITHUB_WORKSPACE || '.';
  return existsSync(file) && existsSync(root) ? pathWithin(realpathSync(root), realpathSync(file)) : undefined;
}

function tellGithub(report: Report, json?: boolean): void {
  // The runner reads commands from both streams.
  for (const line of renderAnnotations(report, inWorkspace)) (json ? console.error : console.log)(line);
}

function addStepSummary(report: Report, path: string): void {
  try {
    appendFileSync(path, renderStepSummary(report));
  } catch (error) {
    console.error(`note: cannot write the step summary ${path}: ${causeOf(error)}.`);
  }
}

/** Resolves to the exit code. */
export async function publish(report: Report, flags: ReportFlags): Promise<number> {
  for (const { path, render } of filesOf(flags)) writeReport(path, await render(report));
  if (onGithub()) tellGithub(report, flags.json);
  if (process.env.GITHUB_STEP_SUMMARY) addStepSummary(report, process.env.GITHUB_STEP_SUMMARY);
  print(flags.json ? JSON.stringify(report, null, 2) : `\n${closingLines(report).join('\n')}`);
  return outcomeOf(report);
}
