// Gives a copy of a commit the work tree's installed packages, which git does not hold, so that a host kernel loads there.

import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathWithin } from '../../../src/node/paths.js';

/** The packages in a node_modules folder, as `name` or `@scope/name`. */
function packagesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => !name.startsWith('.')) : [];
  return names
    .flatMap((name) => (name.startsWith('@') ? readdirSync(join(folder, name)).map((own) => join(name, own)) : name))
    .filter((name) => existsSync(join(folder, name)));
}

/** The packages of the folders around a repository serve it too. */
function foldersAround(folder: string): string[] {
  return dirname(folder) === folder ? [] : [dirname(folder), ...foldersAround(dirname(folder))];
}

/** `paths` are those of the commit. A package of the repository's own workspace is linked to its copy. */
export function linkPackages(root: string, copy: string, paths: readonly string[]): void {
  const projects = paths.filter((path) => /(^|\/)package\.json$/.test(path)).map(dirname);
  const pairs = [
    ...['.', ...projects].map((folder) => [join(root, folder), join(copy, folder)]),
    ...foldersAround(root).map((folder) => [folder, copy]),
  ];
  for (const [from, to] of pairs) {
    for (const name of packagesIn(join(from, 'node_modules'))) {
      const [target, link] = [realpathSync(join(from, 'node_modules', name)), join(to, 'node_modules', name)];
      const own = pathWithin(root, target);
      const isOwn = own !== undefined && !own.includes('node_modules/');
      if (existsSync(link) || (isOwn && !existsSync(join(copy, own)))) continue;
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(isOwn ? join(copy, own) : target, link, 'junction');
    }
  }
}
