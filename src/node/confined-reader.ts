// Reads text files from one folder and those below it, and from nowhere else.

import { realpathSync, statSync } from 'node:fs';
import { UsageError } from '../errors.js';
import { decodeText } from '../text/decode-text.js';
import type { ReadFile } from '../text/includes.js';
import { MAX_TEXT_LENGTH } from '../text/mapped-text.js';
import { pathWithin } from './paths.js';
import { causeOf, fileReads, readLimited } from './read-file.js';

function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${causeOf(error)}.`);
  }
}

/** Paths are absolute or relative to the working directory. */
export function confinedReader(folder: string): ReadFile {
  return (path) => {
    const outside = `${path} is outside the manifest's folder, and only files inside it are read.`;
    // The path is judged before the disk is asked, so that no message tells whether a file outside exists.
    if (pathWithin(folder, path) === undefined) throw new UsageError(`${outside} Move the manifest up.`);
    fileReads.publish(path);
    const real = realPathOf(path);
    if (pathWithin(realPathOf(folder), real) === undefined) throw new UsageError(`The target of the link ${outside}`);
    if (!statSync(real).isFile()) throw new UsageError(`Cannot read ${path}: it is not a plain file.`);
    return decodeText(readLimited(path, MAX_TEXT_LENGTH));
  };
}
