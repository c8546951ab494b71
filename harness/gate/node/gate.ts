// The work of `tilecheck gate`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { pathWithin } from '../../../src/node/paths.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import type { RunChecksOptions } from '../../check/run.js';
import { fallsIn } from '../../check/shard.js';
import { counted } from '../../counted.js';
import { parseShape } from '../../files/shapes.js';
import { concluded } from '../../model/outcome.js';
import type { KernelReport, Report } from '../../model/report.js';
import { checkRun, type RunRequest, runOptionsOf, strictnessOf } from '../../node/check-run.js';
import { applyDefines } from '../../node/defines.js';
import { MANIFEST_SUFFIX, manifestsIn } from '../../node/find-manifests.js';
import { keepWarnings, type Listener } from '../../node/listener.js';
import { selectKernels, type Warn, withoutHostCode } from '../../node/select-kernels.js';
import { asArgument, defineFlags, shellWord } from '../../report/replay.js';
import { BaseKernels, type ChangedKernel, isOwnRepository } from './base-kernels.js';
import { compareSpeed } from './compare-speed.js';
import { GitBase, repositoryFolderOf } from './git.js';

export interface GateRequest extends RunRequest {
  base?: string;
  threshold?: number;
  shape?: string[];
}

const DEFAULT_THRESHOLD = 5;

/** In a user's repository the shipped kernels never change, so there no argument means the user's own. */
async function selectAgainst(ref: string, names: readonly string[], backend: BackendKind | undefined, warn: Warn) {
  // Loading runs none of a host kernel's code. Whether it may run is decided once it is known to have changed.
  const select = (those: readonly string[]) => selectKernels(those, backend, warn, true);
  if (names.length > 0) {
    const entries = await select(names);
    const path = names.flatMap((name) => [name, name + MANIFEST_SUFFIX]).find(existsSync);
    return { entries, base: new GitBase(repositoryFolderOf(path ?? '.'), ref), searched: names };
  }
  const base = new GitBase('.', ref);
  const searched = isOwnRepository(base) ? [] : ['.'];
  if (searched.length > 0 && manifestsIn('.').length === 0)
    throw new UsageError(`No *${MANIFEST_SUFFIX} manifest lies under this folder. Name the kernels to gate.`);
  return { entries: await select(searched), base, searched };
}

/** A change may turn a manifest into a host kernel's, or back. So here even a named one needs --host-code. */
function withNeitherRun(change: ChangedKernel): ChangedKernel {
  const entry = withoutHostCode(change.entry);
  if (change.old?.abi !== 'host') return { ...change, entry };
  const note = 'not timed, since it was a host kernel at the base, which runs only with --host-code';
  return {
    ...change,
    entry,
    old: undefined,
    notes: change.entry.info.abi === 'host' ? change.notes : [...change.notes, note],
  };
}

async function findChanges(
  ref: string,
  names: readonly string[],
  { backend, hostCode, define }: GateRequest,
  warn: Warn,
) {
  const { entries: selected, base, searched } = await selectAgainst(ref, names, backend, warn);
  const entries = await applyDefines(selected, define);
  const isSearched = (path: string) => searched.some((name) => pathWithin(name, join(base.root, path)) !== undefined);
  for (const path of base.emptySubmodules().filter(isSearched))
    warn(`The submodule ${path} is not checked out, so no kernel in it is gated. Run \`git submodule update --init\`.`);
  const kernels = new BaseKernels(base, entries);
  const compared = await Promise.all(entries.map((entry) => kernels.compare(entry)));
  const changed = compared.filter((one) => one !== undefined).map((one) => (hostCode ? one : withNeitherRun(one)));
  const since = `since ${base.commit.slice(0, 12)}`;
  const removed = [...kernels.removed].filter(isSearched);
  const notes = removed.map((path) => `${path} was removed ${since}.`);
  const unchanged = counted(entries.length - changed.length, 'kernel');
  const nothing = 'so there is nothing to check, and the gate passes';
  if (changed.length === 0) notes.push(`No kernel changed ${since} (${unchanged} compared), ${nothing}.`);
  else if (changed.length < entries.length) notes.push(`Left out as unchanged ${since}: ${unchanged}.`);
  return { commit: base.commit, changed, notes };
}

function replayOf({ name, origin }: KernelInfo, commit: string, seed: number, request: GateRequest): string {
  const manifest = origin?.manifest ?? name;
  const words = ['tilecheck', 'gate', asArgument(manifest), '--base', commit, '--seed', String(seed)];
  words.push(...defineFlags(origin?.defines));
  if (request.hostCode) words.push('--host-code');
  if (request.threshold !== undefined) words.push('--threshold', String(request.threshold));
  return [...words, ...(request.shape ?? []).flatMap((shape) => ['--shape', shape])].map(shellWord).join(' ');
}

async function gateChanges(
  ref: string,
  names: readonly string[],
  options: RunChecksOptions,
  request: GateRequest,
  listener: Listener,
) {
  const { seed, timeout } = options;
  const { threshold = DEFAULT_THRESHOLD, shard } = request;
  const shapes = request.shape?.map((text) => parseShape(text));
  const { commit, changed, notes } = await findChanges(ref, names, request, listener.warn);
  const toTime: { kernel: KernelReport; entry: KernelEntry; old: KernelInfo }[] = [];
  const entries = changed.map(({ entry }) => entry);
  const onKernel = (kernel: KernelReport) => {
    const isIt = ({ info }: KernelEntry) => info.name === kernel.name && info.origin?.manifest === kernel.manifest;
    const { entry, change, loosened, notes: remarks, old } = changed[entries.findIndex(isIt)];
    kernel.base = { change, loosened, timings: [] };
    kernel.notes.unshift(...remarks);
    if (old && kernel.status === 'pass' && (!shard || fallsIn(shard, kernel.name))) toTime.push({ kernel, entry, old });
    else listener.onKernel?.(kernel);
  };
  const report = await checkRun(entries, options, { ...listener, onKernel });
  // Kernels are timed one at a time and after all checks, so that the gate's own work adds no noise.
  for (const { kernel, entry, old } of toTime) {
    const replay = replayOf(entry.info, commit, seed, request);
    const now = await entry.load({ optimize: true });
    const speed = await compareSpeed(old, now, kernel.adapter, { seed, timeout, threshold, shapes, replay });
    kernel.base?.timings.push(...speed.timings);
    kernel.notes.push(...speed.notes);
    kernel.failures.push(...speed.failures);
    kernel.failed += speed.failures.length;
    if (kernel.failed > 0) kernel.status = 'fail';
    listener.onKernel?.(kernel);
  }
  const settings = { ...report.settings, threshold, shape: shapes };
  return { report: { ...report, settings, notes: [...notes, ...report.notes] }, commit };
}

export async function runGate(names: readonly string[], request: GateRequest, caller: Listener): Promise<Report> {
  const { base, allow = [] } = request;
  if (base === undefined && (request.threshold !== undefined || request.shape))
    throw new UsageError('--threshold and --shape are for timing old against new, which needs --base.');
  const options = runOptionsOf(request, caller);
  const { warn, warnings } = keepWarnings(caller);
  const listener = { ...caller, warn };
  const { report, commit } =
    base === undefined
      ? {
          report: await checkRun(
            await applyDefines(await selectKernels(names, request.backend, warn, request.hostCode), request.define),
            options,
            listener,
          ),
        }
      : await gateChanges(base, names, options, request, listener);
  return concluded({
    ...report,
    ...strictnessOf(request),
    notes: [...warnings, ...report.notes],
    gate: { allow, base: commit },
  });
}
