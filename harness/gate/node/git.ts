// One commit of a git repository, read without changing the repository, its index or its work tree.

import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../../../src/errors.js';
import { pathWithin } from '../../../src/node/paths.js';

export type FileChange = 'same' | 'changed' | 'unknown';

const SUBMODULE_MODE = '160000';
const LINK_MODE = '120000';

function run(cwd: string, args: readonly string[], input?: string, env?: NodeJS.ProcessEnv) {
  const environment = { ...process.env, GIT_OPTIONAL_LOCKS: '0', ...env };
  const result = spawnSync('git', args, { cwd, input, env: environment, encoding: 'utf8', maxBuffer: 2 ** 30 });
  if (result.error) throw new UsageError(`--base needs git, which did not run: ${result.error.message}.`);
  return { ok: result.status === 0, output: result.stdout, complaint: result.stderr.trim() };
}

function fixForUnknown(root: string, ref: string): string {
  if (run(root, ['rev-parse', '--verify', '--quiet', `refs/remotes/origin/${ref}`]).ok)
    return `Did you mean origin/${ref}?`;
  return run(root, ['rev-parse', '--is-shallow-repository']).output.trim() === 'true'
    ? 'It is a shallow clone, which lacks older commits and other branches. Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`.'
    : 'Check the spelling, or run `git fetch`.';
}

function resolveCommit(root: string, ref: string): string {
  const found = run(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
  if (found.ok && /^[\da-f]+\n$/.test(found.output)) return found.output.trim();
  const fix = fixForUnknown(root, ref);
  throw new UsageError(`--base: unknown ref "${ref}": the repository ${root} has no such commit. ${fix}`);
}

/**
 * A folder of the repository in which a ref is meant, for kernels at `path`. If the working folder's repository reaches
 * the path through a submodule or a link, it is that repository: in the other one, the same ref is another commit.
 */
export function repositoryFolderOf(path: string): string {
  const top = run('.', ['rev-parse', '--show-toplevel']);
  const root = top.ok && realpathSync(top.output.replace(/\n$/, ''));
  const within = root ? pathWithin(root, resolve(realpathSync('.'), path)) : undefined;
  const parts = within?.split('/').filter(Boolean) ?? [];
  const prefixes = parts.map((_, depth) => parts.slice(0, depth + 1).join('/'));
  const tracked =
    root && parts.length > 0 ? run(root, ['--literal-pathspecs', 'ls-files', '-z', '--', parts[0]]).output : '';
  if (tracked.split('\0').some((entry) => prefixes.includes(entry))) return '.';
  return statSync(path).isDirectory() ? path : dirname(path);
}

export class GitBase {
  readonly root: string;
  readonly commit: string;
  /** Each path in the commit, with its mode. */
  readonly #modes: Map<string, string>;

  /** Takes the repository that holds `folder`. */
  constructor(folder: string, ref: string) {
    const top = run(folder, ['rev-parse', '--show-toplevel']);
    if (!top.ok)
      throw new UsageError(`--base needs a git repository, and git finds none at ${resolve(folder)}: ${top.complaint}`);
    this.root = realpathSync(top.output.replace(/\n$/, ''));
    this.commit = resolveCommit(this.root, ref);
    const entries = this.#list(['ls-tree', '-r', '-z', '--full-tree', this.commit]);
    this.#modes = new Map(entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[0]]));
  }

  get paths(): string[] {
    return [...this.#modes.keys()];
  }

  emptySubmodules(): string[] {
    const isEmpty = (folder: string) =>
      existsSync(folder) && statSync(folder).isDirectory() && readdirSync(folder).length === 0;
    return this.paths.filter((path) => this.#modes.get(path) === SUBMODULE_MODE && isEmpty(join(this.root, path)));
  }

  pathOf(file: string): string | undefined {
    const direct = pathWithin(this.root, resolve(file));
    return direct ?? (existsSync(file) ? pathWithin(this.root, realpathSync(file)) : undefined);
  }

  /** The blob that a path had in the commit, through any symbolic links. */
  oldBlob(path: string): string | undefined {
    const found = this.#git(['cat-file', '--batch-check', '--follow-symlinks'], `${this.commit}:${path}\n`);
    return /^([\da-f]+) blob \d+\n$/.exec(found)?.[1];
  }

  oldText(path: string): string {
    return this.#git(['cat-file', 'blob', this.oldBlob(path) ?? `${this.commit}:${path}`]);
  }

  /** The blob that a path would be if it were committed now. */
  newBlob(path: string): string | undefined {
    return existsSync(join(this.root, path)) ? this.#git(['hash-object', '--', path]).trim() : undefined;
  }

  /** `unknown` for a file that git does not follow: one that is ignored, outside the repository or in a submodule. */
  changeOf(file: string): FileChange {
    const path = this.pathOf(file);
    if (path === undefined) return 'unknown';
    const old = this.oldBlob(path);
    if (old) return old === this.newBlob(path) ? 'same' : 'changed';
    const real = existsSync(file) ? pathWithin(this.root, realpathSync(file)) : path;
    if (real === undefined) return 'unknown';
    const folders = real.split('/').map((_, depth, parts) => parts.slice(0, depth).join('/'));
    const inSubmodule = folders.some((folder) => this.#modes.get(folder) === SUBMODULE_MODE);
    return inSubmodule || run(this.root, ['check-ignore', '--quiet', '--', `./${real}`]).ok ? 'unknown' : 'changed';
  }

  /** Whether any file at or under these paths was added, edited or removed. */
  anyChangeIn(paths: readonly string[]): boolean {
    const untracked = this.#list(['ls-files', '-z', '--others', '--exclude-standard', '--', ...paths]);
    return untracked.length > 0 || this.#diff(['--numstat'], paths).length > 0;
  }

  /** From each new path to the old one, as far as git can tell. */
  renames(): Map<string, string> {
    const fields = this.#diff(['--find-renames', '--diff-filter=R', '--name-status'], []);
    return new Map(fields.flatMap((_, at) => (at % 3 === 0 ? [[fields[at + 2], fields[at + 1]]] : [])));
  }

  /** Writes the commit's wanted files, and all its symbolic links, under `scratch`. Returns the root of the copy. */
  export(scratch: string, wanted: (path: string) => boolean): string {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    const plain = ['-c', 'core.sparseCheckout=false', '-c', 'core.splitIndex=false'];
    const paths = [...this.#modes].filter(([path, mode]) => mode === LINK_MODE || wanted(path));
    this.#git([...plain, 'read-tree', this.commit], undefined, env);
    const checkout = [...plain, 'checkout-index', `--prefix=${join(scratch, 'tree')}/`, '-z', '--stdin'];
    this.#git(checkout, paths.map(([path]) => `${path}\0`).join(''), env);
    return join(scratch, 'tree');
  }

  /** Unlike `git diff`, this never rewrites the index. */
  #diff(options: readonly string[], paths: readonly string[]): string[] {
    return this.#list(['diff-index', '-z', ...options, this.commit, '--', ...paths]);
  }

  #list(args: readonly string[]): string[] {
    return this.#git(args).split('\0').filter(Boolean);
  }

  #git(args: readonly string[], input?: string, env?: NodeJS.ProcessEnv): string {
    const { ok, output, complaint } = run(this.root, args, input, env);
    if (!ok) throw new UsageError(`--base: git ${args.join(' ')} failed: ${complaint}`);
    return output;
  }
}
