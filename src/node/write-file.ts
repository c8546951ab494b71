// Replaces a file in one step.

import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const RETRY_MS = 50;
const MOST_TRIES = 20;

/** Windows refuses while another program has either file open, as a virus scanner briefly has a new one. */
function renameOver(from: string, to: string, tries = MOST_TRIES): void {
  try {
    renameSync(from, to);
  } catch (error) {
    const inUse = ['EPERM', 'EACCES', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (process.platform !== 'win32' || !inUse || tries === 1) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    renameOver(from, to, tries - 1);
  }
}

/** Readers see the old contents or the new, never a part. Missing folders are made. */
export function writeFileAtomically(path: string, contents: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(temporary, contents);
    renameOver(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}
