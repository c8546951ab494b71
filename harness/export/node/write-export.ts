// Writes an export's files, and replaces only those that an earlier export wrote and nobody has changed.
//
// The last line of NAME.js records a digest of each file, and of the module's own text above that line. A file is ours
// while it matches. Every file is checked before any is written.

import { lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../../../src/errors.js';
import { digestOf } from '../../../src/node/cache.js';
import { causeOf } from '../../../src/node/read-file.js';
import { writeFileAtomically } from '../../../src/node/write-file.js';
import { orElse } from '../../or-else.js';
import type { Files } from '../files.js';

const RECORD_START = '// Digests, by which tilecheck export knows its own files: ';
const DIGEST_LENGTH = 16;

/** Line endings do not count, since git may change them for one machine. */
function digest(file: string, contents: string | Uint8Array): string {
  const bytes = Buffer.from(contents).toString('latin1');
  return digestOf(file.endsWith('.wasm') ? bytes : bytes.replaceAll('\r\n', '\n')).slice(0, DIGEST_LENGTH);
}

function withRecord(files: Files, module: string): Files {
  const record = Object.fromEntries(Object.entries(files).map(([file, contents]) => [file, digest(file, contents)]));
  // The module comes last, so that the old record stands until all that the new one names is in place.
  const { [module]: text, ...others } = files;
  return { ...others, [module]: `${text}${RECORD_START}${JSON.stringify(record)}\n` };
}

/** The digests that an earlier export recorded. The module's own is that of its whole file, if it is unchanged. */
function earlierDigests(folder: string, module: string): Record<string, unknown> {
  const path = join(folder, module);
  const whole = orElse(() => (lstatSync(path).isFile() ? readFileSync(path, 'utf8') : ''), '');
  const at = whole.lastIndexOf(RECORD_START);
  if (at < 0) return {};
  const [line, ...below] = whole.slice(at + RECORD_START.length).split('\n');
  const record = orElse(() => ({ ...JSON.parse(line) }), {});
  const isUnchanged = record[module] === digest(module, whole.slice(0, at)) && below.join('\n') === '';
  return { ...record, [module]: isUnchanged && digest(module, whole) };
}

/** The present contents of each file that must be written, or nothing for one that is new. */
function checkReplaceable(folder: string, files: Files, module: string): Map<string, Uint8Array | undefined> {
  const earlier = earlierDigests(folder, module);
  const changes = new Map<string, Uint8Array | undefined>();
  const obstacles: string[] = [];
  for (const [file, contents] of Object.entries(files)) {
    const path = join(folder, file);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    const present = stats?.isFile() ? readFileSync(path) : undefined;
    const found = present && digest(file, present);
    if (found === digest(file, contents)) continue;
    if (!stats || (found && found === earlier[file])) changes.set(file, present);
    else if (found && Object.hasOwn(earlier, file)) obstacles.push(`${path} has been edited since it was exported`);
    else obstacles.push(`${path} exists, and is not from an export`);
  }
  if (obstacles.length === 0) return changes;
  const them = obstacles.length > 1 ? 'them' : 'it';
  throw new UsageError(`${obstacles.join('; ')}. Nothing was written. Move ${them}, or give another --dir or --name.`);
}

/** All of the files, or none. `module` is the one that keeps the record. `extras` are new, and become the user's. */
export function writeExport(folder: string, exported: Files, module: string, extras: Files = {}): void {
  const files = { ...extras, ...withRecord(exported, module) };
  const undo: (() => void)[] = [];
  try {
    const changes = checkReplaceable(folder, files, module);
    const firstMade = mkdirSync(resolve(folder), { recursive: true });
    for (let made = resolve(folder); firstMade && made.length >= firstMade.length; made = dirname(made))
      undo.unshift(rmdirSync.bind(null, made));
    for (const [file, present] of changes) {
      const path = join(folder, file);
      writeFileAtomically(path, files[file]);
      undo.push(() => (present ? writeFileAtomically(path, present) : rmSync(path)));
    }
  } catch (error) {
    for (const step of undo.reverse()) orElse(step, undefined);
    throw error instanceof UsageError ? error : new UsageError(`Cannot write in ${folder}: ${causeOf(error)}.`);
  }
}
