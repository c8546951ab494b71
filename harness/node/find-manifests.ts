// Finds the manifests under a folder.

import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathWithin } from '../../src/node/paths.js';
import { orElse } from '../or-else.js';

export const MANIFEST_SUFFIX = '.kernel.json';

/** How many folders `someManifestIn` looks through. It only backs a warning, and may be started in a home folder. */
const MOST_FOLDERS_GLANCED_AT = 2000;

const leadsToFolder = (path: string) => orElse(() => statSync(path).isDirectory(), false);

const readFolder = (folder: string): Dirent[] => readdirSync(folder, { withFileTypes: true });

/** Linked folders come last, so that a manifest that has a path with no link in it is found by that path, and once. */
function* walk(root: string, read: (folder: string) => Dirent[]): Generator<string> {
  const seen = new Set<string>();
  const links = [root];
  function* visit(folder: string): Generator<string> {
    const real = realpathSync(folder);
    if (seen.has(real)) return;
    seen.add(real);
    for (const entry of read(folder).sort((left, right) => (left.name < right.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      if (entry.isDirectory()) yield* visit(path);
      else if (entry.name.endsWith(MANIFEST_SUFFIX)) yield path;
      else if (entry.isSymbolicLink() && leadsToFolder(path)) {
        // A link to a folder above would bring in all of this folder's neighbours.
        if (pathWithin(realpathSync(path), real) === undefined) links.push(path);
      }
    }
  }
  for (const folder of links) yield* visit(folder);
}

export const manifestsIn = (folder: string): string[] => [...walk(folder, readFolder)];

export function someManifestIn(folder: string): string | undefined {
  let left = MOST_FOLDERS_GLANCED_AT;
  const [first] = walk(folder, (path) => (left-- > 0 ? orElse(() => readFolder(path), []) : []));
  return first;
}
