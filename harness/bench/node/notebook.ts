// Keeps the bandwidths that a run has measured in the cache folder, for the short runs that soon follow it.

import { hostname } from 'node:os';
import { digestOf, readCache, writeCache } from '../../../src/node/cache.js';
import { environment } from '../../node/platform.js';
import type { Notebook } from '../ceilings.js';
import type { Bandwidth } from '../comparison.js';

const AREA = 'bandwidth';
const KEPT_MS = 30 * 60_000;

/** A cache folder may be shared between machines. */
const keyHere = (key: string) => digestOf(key, hostname(), JSON.stringify(environment()));

export const notebook: Notebook = {
  read(key) {
    const entry = readCache<{ at: number; bandwidth: Bandwidth[] }>(AREA, keyHere(key));
    return entry && Math.abs(Date.now() - entry.at) < KEPT_MS ? entry.bandwidth : undefined;
  },
  write: (key, bandwidth) => writeCache(AREA, keyHere(key), { at: Date.now(), bandwidth }),
};
