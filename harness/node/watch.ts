// `--watch`: runs again whenever a kernel's manifest, source or imports change, or a missing one appears.

import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../src/errors.js';
import { fileReads } from '../../src/node/read-file.js';
import { printableLines } from '../report/printable.js';
import { MANIFEST_SUFFIX, manifestsIn } from './find-manifests.js';

/** Polling survives editors that replace a file, and folders that are shared with a container. */
const POLL_MS = 250;

function stampOf(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return stats.isFile() ? `${stats.mtimeMs}/${stats.size}` : 'no file';
    return manifestsIn(path)
      .map((manifest) => manifest + stampOf(manifest))
      .join();
  } catch {
    return 'missing';
  }
}

export async function watchKernels(
  names: readonly string[],
  run: () => Promise<unknown>,
  say: (line: string, stream?: 'error') => void,
): Promise<never> {
  const paths = names.flatMap((name) => [name, name + MANIFEST_SUFFIX]);
  if (!paths.some((path) => statSync(path, { throwIfNoEntry: false })))
    throw new UsageError('--watch needs a manifest or a folder that exists: shipped kernels do not change.');
  const stamps = new Map<string, string>();
  const watch = (path: string) => stamps.has(path) || stamps.set(path, stampOf(path));
  paths.forEach(watch);
  fileReads.subscribe((path) => watch(path as string));
  for (;;) {
    try {
      await run();
    } catch (error) {
      // A half-edited manifest is no reason to stop watching.
      if (!(error instanceof UsageError)) throw error;
      say(`tilecheck: ${printableLines(error.message)}`, 'error');
    }
    say('Watching for changes. Ctrl-C ends it.\n');
    while ([...stamps].every(([path, stamp]) => stampOf(path) === stamp)) await sleep(POLL_MS);
    await sleep(POLL_MS);
    for (const path of stamps.keys()) stamps.set(path, stampOf(path));
  }
}
