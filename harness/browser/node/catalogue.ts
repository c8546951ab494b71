// The kernels that `serve` offers. Its arguments are resolved anew for each request, and each manifest on its own, so
// that the page follows a folder as it is edited and one bad manifest keeps no other from running.

import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { messageOf, UnavailableError, UsageError } from '../../../src/errors.js';
import type { KernelEntry } from '../../check/check-kernel.js';
import { groupBy } from '../../group-by.js';
import { uniqueNames } from '../../model/labels.js';
import { MANIFEST_SUFFIX, manifestsIn } from '../../node/find-manifests.js';
import { selectKernels, withoutHostCode } from '../../node/select-kernels.js';
import type { Listing } from '../job.js';

export interface Selection {
  names: readonly string[];
  backend?: BackendKind;
  hostCode?: boolean;
}

type Offer = KernelEntry & { error?: string };

const idOf = ({ info }: Offer) => info.origin?.manifest ?? info.name;

/** A report needs a backend and a tile for every kernel, and nothing is known of this one's. */
function unreadable(path: string, error: string): Offer {
  const info = {
    name: basename(path, MANIFEST_SUFFIX),
    abi: 'direct',
    backend: 'wasm',
    tile: { mr: 1, nr: 1, kr: 1 },
    types: { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' },
    features: [],
    origin: { manifest: path, files: [] },
  } as const;
  return { info, error, load: () => Promise.reject(new UnavailableError(error)) };
}

/** A mistake that shows only beside the source must not end the run either. */
function containing(entry: KernelEntry): KernelEntry {
  const contain = (error: unknown) =>
    Promise.reject(error instanceof UsageError ? new UnavailableError(error.message) : error);
  return { ...entry, load: (options) => entry.load(options).catch(contain) };
}

const offersAt = (name: string): Promise<Offer[]> =>
  selectKernels([name]).then(
    (entries) => entries.map(containing),
    (error) => [unreadable(name, messageOf(error))],
  );

async function offersOf({ names, backend, hostCode }: Selection): Promise<Offer[]> {
  if (names.length === 0) return selectKernels([], backend);
  const found: { offer: Offer; isTrusted: boolean }[] = [];
  for (const name of names) {
    const isFolder = statSync(name, { throwIfNoEntry: false })?.isDirectory();
    const inside = isFolder ? manifestsIn(name) : [];
    const offers = await Promise.all((inside.length > 0 ? inside : [name]).map(offersAt));
    const isTrusted = Boolean(hostCode) || !isFolder;
    found.push(...offers.flat().map((offer) => ({ offer, isTrusted })));
  }
  return groupBy(found, ({ offer }) => resolve(idOf(offer)))
    .map((same): Offer => (same.some(({ isTrusted }) => isTrusted) ? same[0].offer : withoutHostCode(same[0].offer)))
    .filter(({ info, error }) => error || !backend || info.backend === backend);
}

export async function listedKernels(selection: Selection): Promise<Listing['kernels']> {
  const offers = await offersOf(selection);
  const nameOf = uniqueNames(offers);
  return offers.map((offer) => ({ id: idOf(offer), label: nameOf(offer.info), error: offer.error }));
}

/** An id is only compared with those on offer, and never looked up on disk. */
export async function chosenKernels(selection: Selection, ids?: readonly string[]): Promise<KernelEntry[]> {
  const offers = await offersOf(selection);
  if (!ids) return offers;
  // To tick only some kernels is to name them, so each of those must run.
  const isAll = offers.every((offer) => ids.includes(idOf(offer)));
  return ids.map((id) => {
    const offer =
      offers.find((one) => idOf(one) === id) ??
      unreadable(
        id,
        `${id} is no longer served. It was removed or renamed, or the server was started with other kernels.`,
      );
    return { ...offer, optional: isAll ? offer.optional : undefined };
  });
}
