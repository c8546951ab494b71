// Reads a user's file, up to a limit, with a plain message for each way in which that fails.

import { channel } from 'node:diagnostics_channel';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { messageOf, UsageError } from '../errors.js';

/** Carries the path of every user's file that is read or looked for, so that `--watch` knows what to watch. */
export const fileReads = channel('tilecheck:file-read');

const CHUNK_BYTES = 1 << 16;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'part of the path is a file, not a folder',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission is denied',
  ELOOP: 'its symbolic links form a loop',
  ENOSPC: 'the disk is full',
  EROFS: 'the file system is read-only',
  EEXIST: 'a file of that name is in the way',
};

/** Why a call to the file system failed. */
export const causeOf = (error: unknown): string =>
  CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);

/** Pipes and devices tell no size, so the limit is also held while reading. */
function readUpTo(descriptor: number, maxBytes: number): Uint8Array | undefined {
  const { size } = fstatSync(descriptor);
  if (size > maxBytes) return undefined;
  const chunks: Uint8Array[] = [];
  for (let total = 0; total <= maxBytes; ) {
    const chunk = new Uint8Array(Math.max(size - total, CHUNK_BYTES));
    const count = readSync(descriptor, chunk);
    if (count === 0) return chunks.length === 1 ? chunks[0] : new Uint8Array(Buffer.concat(chunks));
    chunks.push(chunk.subarray(0, count));
    total += count;
  }
  return undefined;
}

export function readLimited(path: string, maxBytes: number): Uint8Array {
  fileReads.publish(path);
  let bytes: Uint8Array | undefined;
  try {
    const descriptor = openSync(path, 'r');
    try {
      bytes = readUpTo(descriptor, maxBytes);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${causeOf(error)}.`);
  }
  if (!bytes) throw new UsageError(`${path} is larger than the limit of ${maxBytes / 2 ** 20} MiB for such a file.`);
  return bytes;
}
