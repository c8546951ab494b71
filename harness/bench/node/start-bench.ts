// Starts the benchmark's child process.

import { spawnSync } from 'node:child_process';
import { UnavailableError } from '../../../src/errors.js';
import { OPTIMIZING_TIER_FLAGS } from '../../../src/node/wasm-flags.js';
import { startWorker } from '../../node/child-process.js';
import { IsolatedBench } from '../isolated-bench.js';

function revectorizerFlag(): string {
  const { stdout } = spawnSync(process.execPath, ['--v8-options'], { encoding: 'utf8' });
  const flag = /--(experimental-)?wasm-revectorize\b/.exec(stdout)?.[0];
  if (!flag) throw new UnavailableError(`Node ${process.versions.node} on ${process.arch} has no wasm revectorizer.`);
  return flag;
}

/** The child starts at its first use. Close it when done. */
export function startBench({ revectorize = false } = {}): IsolatedBench {
  const flags = revectorize ? [revectorizerFlag()] : [];
  // A process that times WGSL leaves the tiers alone: optimizing all of onnxruntime-web's host code takes minutes.
  const flagsFor = { wasm: [...OPTIMIZING_TIER_FLAGS, ...flags], wgsl: [] };
  return new IsolatedBench((backend) => startWorker(new URL('./peers.js', import.meta.url), flagsFor[backend]));
}
