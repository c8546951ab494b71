// Resolves the KERNEL arguments of a command: shipped names, globs of them, manifests and folders.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { BackendKind } from '../../src/backend.js';
import { UnavailableError, UsageError } from '../../src/errors.js';
import { globPattern } from '../../src/glob.js';
import type { KernelInfo } from '../../src/kernel/info.js';
import { digestOf } from '../../src/node/cache.js';
import { packagePath } from '../../src/node/paths.js';
import { nearest } from '../../src/suggest.js';
import { type KernelEntry, loadedEntry } from '../check/check-kernel.js';
import { MANIFEST_SUFFIX, manifestsIn, someManifestIn } from './find-manifests.js';
import type { Listener } from './listener.js';

const MOST_NAMES_SHOWN = 5;

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });

export type Warn = Listener['warn'];

/** Line endings do not count, since git may change them for one machine. A source map changes no result. */
function withDigest<Info extends KernelInfo>(info: Info): Info {
  if (!info.origin) return info;
  const files = info.origin.files.filter((file) => !file.endsWith('.map') && statOf(file)?.isFile());
  const digests = files.map((file) =>
    digestOf(file.endsWith('.wasm') ? readFileSync(file) : readFileSync(file, 'latin1').replaceAll('\r\n', '\n')),
  );
  return { ...info, origin: { ...info.origin, digest: digestOf(...digests.sort()) } };
}

async function fromManifests(paths: readonly string[]): Promise<KernelEntry[]> {
  const { loadKernel, readManifest } = await import('../../src/node/load-kernel.js');
  return paths.map((path) => ({
    info: readManifest(path),
    load: async (options) => withDigest(await loadKernel(path, options)),
  }));
}

/** Whoever names a folder may not know what is in it, and a host kernel runs JavaScript with their rights. */
export function withoutHostCode(entry: KernelEntry): KernelEntry {
  const reason = 'it is a host kernel, which runs JavaScript with your rights. If you trust its code, add --host-code.';
  // The loaded kernel decides, since its manifest may have been edited since it was selected.
  const load: KernelEntry['load'] = async (options) => {
    const kernel = entry.info.abi === 'host' ? entry.info : await entry.load(options);
    if (kernel.abi === 'host') throw new UnavailableError(reason);
    return kernel;
  };
  return { ...entry, load };
}

/** Loaded late, since the generators are of no use to a run that names only paths. */
const library = () => import('../../src/fused/shipped.js');

async function shippedMatching(glob: string): Promise<KernelEntry[]> {
  if (glob.includes('/') || glob.endsWith(MANIFEST_SUFFIX)) return [];
  const { loadShipped, shippedKernels } = await library();
  const pattern = globPattern(glob);
  const matches = shippedKernels().filter(({ name }) => pattern.test(name));
  return matches.map((info) => ({ info, load: () => loadShipped(info.name) }));
}

/** A name such as `tune` finds: spelt like a shipped kernel's, with another tile or other blocks. */
async function variant(name: string): Promise<KernelEntry[]> {
  if (!/^(wasm|wgsl)_\w+$/.test(name)) return [];
  await import('../../src/node/wasm-backend.js');
  try {
    return [loadedEntry(await (await library()).loadShipped(name))];
  } catch (error) {
    if (error instanceof UsageError) return [];
    throw error;
  }
}

async function resolveOne(argument: string, warn: Warn): Promise<KernelEntry[]> {
  const shipped = await shippedMatching(argument);
  if (shipped.length > 0) {
    const hidden = [argument, argument + MANIFEST_SUFFIX].find(existsSync);
    if (hidden) warn(`${argument} names a shipped kernel. To select your own, write ./${hidden}.`);
    return shipped;
  }
  if (statOf(argument)?.isDirectory()) {
    const manifests = manifestsIn(argument);
    if (manifests.length === 0) throw new UsageError(`${argument} holds no *${MANIFEST_SUFFIX} manifest.`);
    return fromManifests(manifests);
  }
  if (/\.(ts|wasm|wat|wgsl)$/.test(argument)) {
    const draft = `tilecheck new --from ${argument}`;
    throw new UsageError(`${argument} is a source. Name its manifest, or draft one with \`${draft}\`.`);
  }
  const manifest = [argument, argument + MANIFEST_SUFFIX].find(statOf);
  if (manifest) return fromManifests([manifest]);
  const tuned = await variant(argument);
  if (tuned.length > 0) return tuned;
  if (/[\\/.]/.test(argument)) throw new UsageError(`${argument} does not exist.`);
  const names = (await library()).shippedKernels().map(({ name }) => name);
  throw new UsageError(
    `No shipped kernel, manifest or folder matches "${argument}". The nearest is ${nearest(argument, names)}; see \`tilecheck list\`.`,
  );
}

/** Warns of the named kernels that an option such as `--backend wasm` drops. */
export function narrowed(entries: KernelEntry[], option: string, keep: (info: KernelInfo) => boolean, warn: Warn) {
  const dropped = entries.filter(({ info, optional }) => !optional && !keep(info)).map(({ info }) => info.name);
  const more = dropped.length > MOST_NAMES_SHOWN ? ` and ${dropped.length - MOST_NAMES_SHOWN} more` : '';
  if (dropped.length > 0) warn(`${option} leaves out ${dropped.slice(0, MOST_NAMES_SHOWN).join(', ')}${more}.`);
  return entries.filter(({ info }) => keep(info));
}

async function everyShipped(warn: Warn): Promise<KernelEntry[]> {
  const own = realpathSync('.') === realpathSync(packagePath()) ? undefined : someManifestIn('.');
  if (own)
    warn(`With no KERNEL, only the shipped kernels are selected, and not ${own}. Give . to select the manifests here.`);
  return (await shippedMatching('*')).map((entry) => ({ ...entry, optional: true }));
}

/** With no arguments, every shipped kernel. Manifests are read and checked here; nothing of theirs is compiled yet. */
export async function selectKernels(
  names: readonly string[],
  backend?: BackendKind,
  warn: Warn = () => {},
  hostCode = false,
): Promise<KernelEntry[]> {
  const named = new Map<string, KernelEntry>();
  for (const name of names) {
    for (const entry of await resolveOne(name, warn)) {
      const path = entry.info.origin?.manifest;
      const key = path ? join(realpathSync(dirname(path)), basename(path)) : entry.info.name;
      if (hostCode || !statOf(name)?.isDirectory()) named.set(key, entry);
      else if (!named.has(key)) named.set(key, withoutHostCode(entry));
    }
  }
  const all = names.length > 0 ? [...named.values()] : await everyShipped(warn);
  if (!backend) return all;
  if (all.every(({ info }) => info.backend !== backend))
    throw new UsageError(`None of those kernels runs on ${backend}.`);
  return narrowed(all, `--backend ${backend}`, (info) => info.backend === backend, warn);
}
