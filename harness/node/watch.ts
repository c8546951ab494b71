// `--watch`: runs again whenever a kernel's manifest, source or imports change, or a missing one appears.

import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../src/errors.js';
import { keepCompilersWarm } from '../../src/node/assemblyscript.js';
import { fileReads } from '../../src/node/read-file.js';
import { runChecks } from '../check/run.js';
import { printableLines } from '../report/printable.js';
import type { Runner } from './check-run.js';
import { MANIFEST_SUFFIX, manifestsIn } from './find-manifests.js';
import { WarmJudges } from './warm-judges.js';

/** Polling survives editors that replace a file, and folders that are shared with a container. */
const POLL_MS = 30;
/** A large folder is polled less often, so that it takes no more of the time than this. */
const POLLING_SHARE = 0.05;
const SETTLE_MS = 30;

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

/** Resolves once a watched file has changed, and its editor has had time to finish. */
async function nextChange(stamps: ReadonlyMap<string, string>): Promise<void> {
  for (;;) {
    const started = performance.now();
    if ([...stamps].some(([path, stamp]) => stampOf(path) !== stamp)) return sleep(SETTLE_MS);
    await sleep(Math.max(POLL_MS, (performance.now() - started) / POLLING_SHARE));
  }
}

/** The compiler and the workers stay from one run to the next, and a change stops the run that it outdates. */
export async function watchKernels(
  names: readonly string[],
  run: (runner: Runner) => Promise<unknown>,
  say: (line: string, stream?: 'error') => void,
): Promise<never> {
  const paths = names.flatMap((name) => [name, name + MANIFEST_SUFFIX]);
  if (!paths.some((path) => statSync(path, { throwIfNoEntry: false })))
    throw new UsageError('--watch needs a manifest or a folder that exists: shipped kernels do not change.');
  const stamps = new Map<string, string>();
  const watch = (path: string) => stamps.has(path) || stamps.set(path, stampOf(path));
  paths.forEach(watch);
  fileReads.subscribe((path) => watch(path as string));
  keepCompilersWarm();
  const judges = new WarmJudges();
  for (;;) {
    const outdated = new AbortController();
    const changed = nextChange(stamps).then(() => outdated.abort());
    try {
      await run((entries, options) => runChecks(entries, options, judges.platform(outdated.signal)));
    } catch (error) {
      // A half-edited manifest is no reason to stop watching.
      if (error instanceof UsageError) say(`tilecheck: ${printableLines(error.message)}`, 'error');
      else if (error !== outdated.signal.reason) throw error;
    }
    say(
      outdated.signal.aborted
        ? 'A file changed, so the run starts again.\n'
        : 'Watching for changes. Ctrl-C ends it.\n',
    );
    await changed;
    for (const path of stamps.keys()) stamps.set(path, stampOf(path));
  }
}
