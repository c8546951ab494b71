// Checks and writes the files that a user names as outputs. A report replaces only an earlier one of its kind.

import fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UsageError } from '../../src/errors.js';
import { causeOf } from '../../src/node/read-file.js';
import { writeFileAtomically } from '../../src/node/write-file.js';

const SIGNATURE_BYTES = 1024;

/** A pipe or a device cannot be replaced, and keeps no earlier report. */
export function isStream(path: string): boolean {
  const stats = fs.existsSync(path) && fs.statSync(path);
  return /^\/dev\/(std|fd\/)/.test(path) || (stats && !stats.isFile() && !stats.isDirectory());
}

function startOf(path: string): string {
  const descriptor = fs.openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(SIGNATURE_BYTES);
    return bytes.toString('utf8', 0, fs.readSync(descriptor, bytes));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Throws a UsageError unless files can be made in the folder, which need not exist yet. */
export function checkOutputFolder(what: string, folder: string): void {
  if (folder === '') throw new UsageError(`${what} needs the name of a folder.`);
  let nearest = resolve(folder);
  while (!fs.existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!fs.statSync(nearest).isDirectory())
    throw new UsageError(`${what} cannot write in ${folder}: ${nearest} is a file.`);
  try {
    fs.accessSync(nearest, fs.constants.W_OK);
  } catch (error) {
    throw new UsageError(`${what} cannot write in ${folder}: ${causeOf(error)}.`);
  }
}

/** `signature` matches the start of every file that this option writes. */
export function checkReportPath({ flag, signature }: { flag: string; signature: RegExp }, path: string): void {
  if (path === '') throw new UsageError(`--${flag} needs the name of a file.`);
  if (isStream(path)) return;
  checkOutputFolder(`--${flag}`, dirname(fs.existsSync(path) ? fs.realpathSync(path) : path));
  if (!fs.existsSync(path)) return;
  if (fs.statSync(path).isDirectory())
    throw new UsageError(`--${flag} cannot write ${path}: it is a folder, not a file.`);
  const start = startOf(path);
  if (start !== '' && !signature.test(start))
    throw new UsageError(`--${flag} would overwrite ${path}, which is no such report. Give it a file of its own.`);
}

export function writeReport(path: string, contents: string): void {
  try {
    if (isStream(path)) fs.writeFileSync(path, contents);
    else writeFileAtomically(fs.existsSync(path) ? fs.realpathSync(path) : path, contents);
  } catch (error) {
    throw new UsageError(`Cannot write the report ${path}: ${causeOf(error)}.`);
  }
}
