// Where the package is, and whether one path lies within another.

import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file or folder of the package, given its path from the package's root. */
export const packagePath = (path = '.'): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

/** With forward slashes, as manifests, source maps and git have them on every system. */
export const pathFrom = (folder: string, file: string): string => relative(folder, file).replaceAll(sep, '/');

/** The path from `root`, with forward slashes. Nothing if the file lies outside. */
export function pathWithin(root: string, file: string): string | undefined {
  const path = pathFrom(root, file);
  return path === '..' || path.startsWith('../') || isAbsolute(path) ? undefined : path;
}
