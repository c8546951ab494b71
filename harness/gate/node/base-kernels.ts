// Finds which kernels differ from a commit, and what they were there.

import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { KernelError, UsageError } from '../../../src/errors.js';
import type { Defines, KernelInfo } from '../../../src/kernel/info.js';
import { assignmentsOf } from '../../../src/manifest/defines.js';
import { parseDocument } from '../../../src/manifest/document.js';
import type { HostKernel } from '../../../src/manifest/host.js';
import { loadKernel, readDirectSpec, readManifest } from '../../../src/node/load-kernel.js';
import { packagePath } from '../../../src/node/paths.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import type { BaseComparison } from '../../model/report.js';
import { MANIFEST_SUFFIX } from '../../node/find-manifests.js';
import { loosenings } from '../loosened.js';
import type { GitBase } from './git.js';
import { linkPackages } from './link-packages.js';

export interface ChangedKernel extends Omit<BaseComparison, 'timings'> {
  entry: KernelEntry;
  notes: string[];
  /** As it was in the commit, built for timing, if that is known and compiles. */
  old?: KernelInfo;
}

const PACKAGE_ROOT = realpathSync(packagePath());
/** The paths that go into the shipped kernels or their checks. */
const SHIPPED_FROM = ['src', 'assembly', 'harness', 'scripts/build.js', 'asconfig.json', 'package-lock.json'];
/** The kinds of file that a kernel may read from outside its manifest's folder. */
const SOURCE_FILE = /\.(wgsl|wat|wasm|[cm]?[jt]sx?|rs|h|json|onnx)$/;

export const isOwnRepository = (base: GitBase): boolean => base.root === PACKAGE_ROOT;

/** The result, or the error if the kernel's own files are at fault. */
async function attempt<T>(work: () => T | Promise<T>): Promise<T | KernelError | UsageError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof KernelError || error instanceof UsageError) return error;
    throw error;
  }
}

/** A folder that is removed when the process ends, also by a signal. */
function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tilecheck-base-')));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => {
      remove();
      process.kill(process.pid, signal);
    });
  }
  return folder;
}

export class BaseKernels {
  /** Manifests of the commit that the work tree lacks, and that no kernel has turned out to be a renaming of. */
  readonly removed: Set<string>;
  /** Each kernel's manifest in the commit. */
  readonly #oldPaths = new Map<KernelEntry, string>();
  #tree?: string;
  #hasPackages = false;
  #shippedChanged?: boolean;

  constructor(
    private readonly base: GitBase,
    entries: readonly KernelEntry[],
  ) {
    const gone = base.paths.filter((path) => path.endsWith(MANIFEST_SUFFIX) && !existsSync(join(base.root, path)));
    this.removed = new Set(gone);
    for (const entry of entries) {
      const path = entry.info.origin && base.pathOf(entry.info.origin.manifest);
      const old = path && (base.oldBlob(path) ? path : this.#renamedFrom(path, entry.info));
      if (!old) continue;
      this.#oldPaths.set(entry, old);
      this.removed.delete(old);
    }
  }

  /** Nothing if the kernel is as it was. */
  async compare(entry: KernelEntry): Promise<ChangedKernel | undefined> {
    const { origin } = entry.info;
    if (!origin) return this.#compareShipped(entry);
    // Only a compile tells which files a kernel imports.
    const kernel = await attempt(entry.load);
    const files = kernel instanceof Error ? origin.files : (kernel.origin?.files ?? []);
    const changes = files.filter((file) => !file.endsWith('.map')).map((file) => [file, this.base.changeOf(file)]);
    const named = (kind: string) =>
      changes.flatMap(([file, change]) => (change === kind ? [this.base.pathOf(file) ?? file] : []));
    const [changed, unknown] = [named('changed'), named('unknown')];
    const opaque = (kernel as Partial<HostKernel>).opaque?.map((file) => this.base.pathOf(file) ?? file) ?? [];
    if (changed.length === 0 && opaque.length > 0 && this.base.anyChangeIn(['.']))
      changed.push(`perhaps a file that ${opaque[0]} imports by a computed name`);
    // A value that is given counts as an edit, so the old version keeps its own.
    changed.push(...assignmentsOf(origin.defines).map((assignment) => `--define ${assignment}`));
    const untouched = changed.length + unknown.length === 0;
    if (untouched && !(kernel instanceof Error)) return undefined;

    const oldPath = this.#oldPaths.get(entry);
    if (!oldPath && unknown.length === 0)
      return { entry, change: 'added', loosened: [], notes: ['added since the base'] };
    const loosened = oldPath ? await this.#loosened(oldPath, origin.manifest, origin.defines) : [];
    const remarks = loosened.map((sentence) => `manifest loosened: ${sentence}`);
    if (!oldPath || unknown.length > 0) {
      const note = `the base is unknown, since git ignores or does not hold ${unknown.join(', ')}: checked in full, and not timed`;
      return { entry, change: 'unknown', loosened, notes: [note, ...remarks] };
    }
    const old = await attempt(() => this.#loadOld(oldPath));
    const inTree = (error: Error) => error.message.replaceAll(this.#tree ?? '', this.base.root);
    if (untouched && old instanceof Error && kernel instanceof Error && inTree(old) === kernel.message)
      return undefined;
    const renamed = oldPath === this.base.pathOf(origin.manifest) ? [] : [`renamed from ${oldPath}`];
    const notes = [`changed since the base: ${changed.join(', ') || 'a file that it imports'}`, ...renamed, ...remarks];
    if (old instanceof Error) notes.push(`not timed, since it did not load at the base: ${inTree(old).split('\n')[0]}`);
    return { entry, change: 'changed', loosened, notes, old: old instanceof Error ? undefined : old };
  }

  #loadOld(path: string): Promise<KernelInfo> {
    const file = this.#oldFile(path);
    if (this.#tree && !this.#hasPackages && readManifest(file).abi === 'host') {
      linkPackages(this.base.root, this.#tree, this.base.paths);
      this.#hasPackages = true;
    }
    return loadKernel(file, { optimize: true });
  }

  #compareShipped(entry: KernelEntry): ChangedKernel | undefined {
    const result = (change: ChangedKernel['change'], why: string) => {
      return { entry, change, loosened: [], notes: [`${why}: checked in full, and not timed`] };
    };
    if (!isOwnRepository(this.base)) return result('unknown', 'the base is unknown, since it comes with the package');
    this.#shippedChanged ??= this.base.anyChangeIn(SHIPPED_FROM);
    return this.#shippedChanged ? result('changed', 'the library changed since the base') : undefined;
  }

  /** git sees a rename only once it is staged, so the kernel's name and source are tried too. */
  #renamedFrom(path: string, { name, origin }: KernelInfo): string | undefined {
    if (this.removed.size === 0) return undefined;
    const candidates = [...this.removed].map((old) => ({ old, ...this.#identityOf(old) }));
    const sourcePath = origin && this.base.pathOf(origin.files[1]);
    const source = sourcePath && this.base.newBlob(sourcePath);
    const byGit = this.base.renames().get(path);
    const match =
      candidates.find((candidate) => candidate.name === name) ??
      candidates.find((candidate) => source && candidate.source === source) ??
      candidates.find(({ old }) => old === byGit);
    return match?.old;
  }

  #identityOf(path: string): { name?: unknown; source?: string } {
    try {
      const { name, passes, source } = Object(parseDocument(path, this.base.oldText(path)).value);
      return {
        name: name ?? posix.basename(path, MANIFEST_SUFFIX),
        source: this.base.oldBlob(posix.join(posix.dirname(path), String(passes?.[0]?.source ?? source))),
      };
    } catch (error) {
      if (error instanceof UsageError) return {};
      throw error;
    }
  }

  async #loosened(oldPath: string, manifest: string, defines?: Defines): Promise<string[]> {
    const oldFile = this.#oldFile(oldPath);
    const before = await attempt(() => readDirectSpec(oldFile));
    const after = await attempt(() => readDirectSpec(manifest, defines));
    return before && after && !(before instanceof Error || after instanceof Error) ? loosenings(before, after) : [];
  }

  #oldFile(path: string): string {
    if (!this.#tree) {
      const folders = [...this.#oldPaths.values()].map((manifest) => manifest.replace(/[^/]*$/, ''));
      const wanted = (file: string) => SOURCE_FILE.test(file) || folders.some((folder) => file.startsWith(folder));
      this.#tree = this.base.export(scratchFolder(), wanted);
    }
    return join(this.#tree, path);
  }
}
