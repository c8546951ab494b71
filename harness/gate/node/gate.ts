// The work of `tilecheck gate`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { pathWithin } from '../../../src/node/paths.js';
import type { CheckOptions, KernelEntry } from '../../check/check-kernel.js';
import { freshSeed } from '../../check/run.js';
import { fallsIn } from '../../check/shard.js';
import { counted } from '../../counted.js';
import { parseShape } from '../../files/shapes.js';
import { BaseKernels, isOwnRepository } from './base-kernels.js';
import { compareSpeed } from './compare-speed.js';
import { GitBase, repositoryFolderOf } from './git.js';
import { concluded } from '../../model/outcome.js';
import type { KernelReport, Report } from '../../model/report.js';
import { MANIFEST_SUFFIX, manifestsIn } from '../../node/find-manifests.js';
import { selectKernels, type Warn } from '../../node/select-kernels.js';
import { shellWord } from '../../report/replay.js';
import { checkLive, type RunFlags, showKernel } from '../../node/check-run.js';
import { markUnfinished, publish, warnings } from '../../node/publish.js';
import { listedShapes } from '../../cli/shape-flags.js';

export interface GateFlags extends RunFlags {
  backend?: BackendKind;
  base?: string;
  allow?: string[];
  threshold?: number;
  shape?: string[];
  shapes?: string;
  order?: string;
  repeat: number;
  timeout?: number;
}

const DEFAULT_THRESHOLD = 5;

/** In a user's repository the shipped kernels never change, so there no argument means the user's own. */
async function selectAgainst(ref: string, names: readonly string[], backend: BackendKind | undefined, warn: Warn) {
  if (names.length > 0) {
    const entries = await selectKernels(names, backend, warn);
    const path = names.flatMap((name) => [name, name + MANIFEST_SUFFIX]).find(existsSync);
    return { entries, base: new GitBase(repositoryFolderOf(path ?? '.'), ref), searched: names };
  }
  const base = new GitBase('.', ref);
  const searched = isOwnRepository(base) ? [] : ['.'];
  if (searched.length > 0 && manifestsIn('.').length === 0)
    throw new UsageError(`No *${MANIFEST_SUFFIX} manifest lies under this folder. Name the kernels to gate.`);
  return { entries: await selectKernels(searched, backend, warn), base, searched };
}

async function findChanges(ref: string, names: readonly string[], backend: BackendKind | undefined, warn: Warn) {
  const { entries, base, searched } = await selectAgainst(ref, names, backend, warn);
  const isSearched = (path: string) => searched.some((name) => pathWithin(name, join(base.root, path)) !== undefined);
  for (const path of base.emptySubmodules().filter(isSearched))
    warn(`The submodule ${path} is not checked out, so no kernel in it is gated. Run \`git submodule update --init\`.`);
  const kernels = new BaseKernels(base, entries);
  const changed = (await Promise.all(entries.map((entry) => kernels.compare(entry)))).filter(
    (one) => one !== undefined,
  );
  const since = `since ${base.commit.slice(0, 12)}`;
  const removed = [...kernels.removed].filter(isSearched);
  const notes = removed.map((path) => `${path} was removed ${since}.`);
  const unchanged = counted(entries.length - changed.length, 'kernel');
  if (changed.length === 0)
    notes.push(
      `No kernel changed ${since} (${unchanged} compared), so there is nothing to check, and the gate passes.`,
    );
  else if (changed.length < entries.length) notes.push(`Left out as unchanged ${since}: ${unchanged}.`);
  return { commit: base.commit, changed, notes };
}

function replayOf(manifest: string, commit: string, seed: number, flags: GateFlags): string {
  const words = ['tilecheck', 'gate', manifest.replace(/^-/, './-'), '--base', commit, '--seed', String(seed)];
  if (flags.threshold !== undefined) words.push('--threshold', String(flags.threshold));
  return [...words, ...(flags.shape ?? []).flatMap((shape) => ['--shape', shape])].map(shellWord).join(' ');
}

async function gateChanges(ref: string, names: readonly string[], options: CheckOptions, flags: GateFlags, warn: Warn) {
  const { seed, timeout } = options;
  const { threshold = DEFAULT_THRESHOLD, shard } = flags;
  const shapes = flags.shape?.map((text) => parseShape(text));
  const { commit, changed, notes } = await findChanges(ref, names, flags.backend, warn);
  const toTime: { kernel: KernelReport; entry: KernelEntry; old: KernelInfo }[] = [];
  const entries = changed.map(({ entry }) => entry);
  const report = await checkLive(entries, options, flags, (kernel) => {
    const isIt = ({ info }: KernelEntry) => info.name === kernel.name && info.origin?.manifest === kernel.manifest;
    const { entry, change, loosened, notes: remarks, old } = changed[entries.findIndex(isIt)];
    kernel.base = { change, loosened, timings: [] };
    kernel.notes.unshift(...remarks);
    if (old && kernel.status === 'pass' && (!shard || fallsIn(shard, kernel.name))) toTime.push({ kernel, entry, old });
    else showKernel(kernel, flags);
  });
  // One at a time, and only now, so that the gate's own checks are no part of the noise.
  for (const { kernel, entry, old } of toTime) {
    const replay = replayOf(kernel.manifest ?? kernel.name, commit, seed, flags);
    const speed = await compareSpeed(old, await entry.load({ optimize: true }), kernel.adapter, {
      seed,
      timeout,
      threshold,
      shapes,
      replay,
    });
    kernel.base?.timings.push(...speed.timings);
    kernel.notes.push(...speed.notes);
    kernel.failures.push(...speed.failures);
    kernel.failed += speed.failures.length;
    if (kernel.failed > 0) kernel.status = 'fail';
    showKernel(kernel, flags);
  }
  const settings = { ...report.settings, threshold, shape: shapes };
  return { report: { ...report, settings, notes: [...notes, ...(report.notes ?? [])] }, commit };
}

export async function runGate(names: readonly string[], flags: GateFlags): Promise<number> {
  markUnfinished(flags);
  const { base, allow = [], repeat, timeout } = flags;
  if (base === undefined && (flags.threshold !== undefined || flags.shape))
    throw new UsageError('--threshold and --shape are for timing old against new, which needs --base.');
  const options = { seed: flags.seed ?? freshSeed(), repeat, timeout, shapes: listedShapes(flags) };
  const { warn, notes } = warnings();
  const { report, commit }: { report: Report; commit?: string } =
    base === undefined
      ? { report: await checkLive(await selectKernels(names, flags.backend, warn), options, flags) }
      : await gateChanges(base, names, options, flags, warn);
  return publish(
    concluded({ ...report, notes: [...notes, ...(report.notes ?? [])], gate: { allow, base: commit } }),
    flags,
  );
}
