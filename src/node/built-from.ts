// The files from which a .wasm was built, and those of them that have changed since.

import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { WasmBuild } from '../manifest/direct/kernel.js';
import { readLineTables } from '../wasm/binary/dwarf-lines.js';
import { readWasm } from '../wasm/binary/module.js';
import { pathWithin } from './paths.js';

/** A toolchain's files and a project's dependencies, which are no part of the kernel. */
const FOREIGN =
  /^(~lib|\/rustc|\/usr\/(local\/)?(include|lib|share))\/|\/(lib\/clang|[\w-]*sysroot|\.cargo|\.rustup|node_modules|emsdk)\//;

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** The folder and those that hold it, up to the root of its repository if it is in one. */
function foldersAround(folder: string): { folders: string[]; root?: string } {
  const folders = [folder];
  for (let last = folder; !existsSync(join(last, '.git')); last = dirname(last)) {
    if (dirname(last) === last) return { folders: folders.slice(0, 2) };
    folders.push(dirname(last));
  }
  return { folders, root: folders.at(-1) };
}

function namesInDebugData({ file, module, sourceMap }: WasmBuild): string[] {
  try {
    if (sourceMap) return (JSON.parse(sourceMap).sources as unknown[]).filter((name) => typeof name === 'string');
    return [...readLineTables(readWasm(module, file)).files.values()].flat();
  } catch {
    // Damaged debugging data says nothing, and is no reason to refuse the module.
    return [];
  }
}

/** The files that the module's source map or DWARF names, as far as they can be found. */
export function sourcesNamedBy(build: WasmBuild): string[] {
  // A relative name starts from wherever the compiler ran, which is likely to be near the module.
  const { folders, root } = foldersAround(dirname(resolve(build.file)));
  const found = namesInDebugData(build)
    .filter((name) => name && !FOREIGN.test(name))
    .flatMap((name) => folders.map((folder) => resolve(folder, name)).find(isFile) ?? [])
    .filter((file) => file !== resolve(build.file) && (!root || pathWithin(root, file) !== undefined));
  return [...new Set(found)];
}

/** For each file that is committed as it stands, as the module is: whether a later commit than the module's changed it. */
function newerByCommits(module: string, files: readonly string[]): Map<string, boolean> {
  const { root } = foldersAround(dirname(realpathSync(module)));
  if (!root) return new Map();
  const pathOf = (file: string) => pathWithin(root, realpathSync(file)) ?? '';
  const paths = [module, ...files].map(pathOf).filter(Boolean);
  const git = (args: string[], about = paths) => {
    const all = ['--literal-pathspecs', '-c', 'core.fsmonitor=false', ...args, '-z', '--', ...about];
    const env = { ...process.env, GIT_OPTIONAL_LOCKS: '0' };
    const { status, stdout } = spawnSync('git', all, { cwd: root, env, encoding: 'utf8' });
    return status === 0 ? stdout.split('\0').filter(Boolean) : [];
  };
  const edited = git(['status', '--porcelain', '--no-renames']).map((entry) => entry.slice(3));
  const committed = git(['ls-files']).filter((path) => !edited.includes(path));
  const [built] = git(['log', '-1', '--no-show-signature', '--format=%H'], [pathOf(module)]);
  if (!built || !committed.includes(pathOf(module))) return new Map();
  const changed = git(['diff-tree', '-r', '--name-only', built, 'HEAD']);
  const known = files.filter((file) => committed.includes(pathOf(file)));
  return new Map(known.map((file) => [file, changed.includes(pathOf(file))]));
}

/** A checkout gives files any times at all, so commits decide wherever they can. */
export function newerThan(module: string, files: readonly string[]): string[] {
  if (files.length === 0) return [];
  const byCommits = newerByCommits(module, files);
  return files.filter((file) => byCommits.get(file) ?? statSync(file).mtimeMs > statSync(module).mtimeMs);
}
