// `--define`: selected kernels as if their manifests had been edited.

import { UsageError } from '../../src/errors.js';
import type { Defines } from '../../src/kernel/info.js';
import { suggest } from '../../src/suggest.js';
import type { KernelEntry } from '../check/check-kernel.js';

/** The manifest is read again, since its tile and its shapes may follow these values. */
export async function withDefines(entry: KernelEntry, defines: Defines): Promise<KernelEntry> {
  const { origin } = entry.info;
  if (!origin || Object.keys(defines).length === 0) return entry;
  const { readManifest } = await import('../../src/node/load-kernel.js');
  const info = readManifest(origin.manifest, defines);
  return { ...entry, info, load: (options) => entry.load({ ...options, defines }) };
}

function refuseUnknown(name: string, offered: readonly string[], entries: readonly KernelEntry[]): never {
  const hint = entries.some(({ info }) => info.origin)
    ? 'It overrides a name under "defines" in a manifest, so add it there.'
    : 'Shipped kernels have none.';
  const fix = offered.length > 0 ? suggest(name, offered) : hint;
  throw new UsageError(`--define ${name}: no selected kernel has such a define. ${fix}`);
}

/** Each kernel takes the values of the names that it has. Some kernel must have each name. */
export async function applyDefines(entries: KernelEntry[], given: Defines = {}): Promise<KernelEntry[]> {
  if (Object.keys(given).length === 0) return entries;
  const { readSettings } = await import('../../src/node/manifest-settings.js');
  const settings = entries.map(({ info }) => info.origin && readSettings(info.origin.manifest));
  const offered = [...new Set(settings.flatMap((own) => Object.keys(own?.defines ?? {})))];
  for (const name of Object.keys(given)) if (!offered.includes(name)) refuseUnknown(name, offered, entries);
  return Promise.all(
    entries.map((entry, index) => {
      const taken = Object.entries(given).filter(([name]) => Object.hasOwn(settings[index]?.defines ?? {}, name));
      for (const [name, value] of taken) {
        try {
          settings[index]?.check(name, value);
        } catch (error) {
          if (!(error instanceof UsageError)) throw error;
          throw new UsageError(
            `--define ${name}=${value} does not suit ${entry.info.origin?.manifest}: ${error.message}`,
          );
        }
      }
      return withDefines(entry, Object.fromEntries(taken));
    }),
  );
}
