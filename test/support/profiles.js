// Profiles of kernels, as on a processor with 16 vector registers.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as assert from 'uvu/assert';
import { nodeHost } from '#harness/node/host.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { profileKernel } from '#harness/profile/profile-kernel.js';
import { enableRelaxedSimd } from '#src/node/wasm-flags.js';
import { ROOT } from './cli.js';

enableRelaxedSimd();

const FOLDERS = { wasm: 'examples/faster/wasm', wgsl: 'examples/faster/wgsl' };

/** A step of a path starts with its number. */
export const sampleNamed = (backend, name) =>
  join(ROOT, /^\d/.test(name) ? FOLDERS[backend] : 'test/kernels/advice', `${name}.kernel.json`);

export async function profileOf(name, shapes) {
  const [entry] = await selectKernels([name], undefined, () => {});
  return profileKernel(await entry.load({ optimize: true }), { host: nodeHost, vectorRegisters: 16, shapes });
}

export const lineAt = ({ file, line }) => readFileSync(resolve(file), 'utf8').split('\n')[line - 1];

export function assertCounts({ counts, reason }, expected) {
  assert.not(reason, reason);
  for (const [name, value] of Object.entries(expected))
    assert.ok(Math.abs(counts[name] - value) <= 0.03 * value, `${name} is ${counts[name]}, and not ${value}`);
}

/** `before` gets the advice on a line that has `text`, and `after` does not get it. */
export async function assertPair(backend, [name, before, after, text]) {
  const [slow, fast] = [await profileOf(sampleNamed(backend, before)), await profileOf(sampleNamed(backend, after))];
  const advice = slow.advice.find((one) => one.name === name);
  assert.ok(advice, `${before} gets no ${name}: ${slow.reason ?? JSON.stringify(slow.counts)}`);
  assert.match(lineAt(advice.place), text);
  assert.ok(advice.value > 0 && advice.count in slow.counts);
  assert.not(fast.reason, fast.reason);
  assert.not(fast.advice.some((one) => one.name === name));
}
