// Loads variants of the fixture kernels, and judges them in this process.

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { IsolatedJudge } from '#harness/isolation/isolated-judge.js';
import { judgeSession } from '#harness/isolation/session.js';
import { nodeHost } from '#harness/node/host.js';
import { enableRelaxedSimd } from '#src/node/wasm-flags.js';
import { scratchFolder } from './folders.js';

enableRelaxedSimd();

export const SEED = 1;
export const KERNELS = fileURLToPath(new URL('../kernels/', import.meta.url));

/** Writes files to a new folder, and gives the path of the last. Anything but text and bytes is written as JSON. */
export function writeFiles(files) {
  const folder = scratchFolder();
  const paths = Object.entries(files).map(([name, contents]) => {
    const raw = typeof contents === 'string' || contents instanceof Uint8Array;
    writeFileSync(join(folder, name), raw ? contents : JSON.stringify(contents, null, 2));
    return join(folder, name);
  });
  return paths.at(-1);
}

/**
 * The path of a copy of a fixture's manifest, such as `forms/dgemm`. `keys` replace its own, `fault` is its last
 * argument, and `edit` is a file, a text in it and what to put there.
 */
export function variant(name, { keys, fault, edit } = {}) {
  const folder = scratchFolder();
  const [group, base] = name.split('/');
  cpSync(join(KERNELS, group), folder, { recursive: true });
  const path = join(folder, `${base}.kernel.json`);
  const manifest = { ...JSON.parse(readFileSync(path, 'utf8')), ...keys };
  if (fault) manifest.args = manifest.args.with(-1, fault);
  writeFileSync(path, JSON.stringify(manifest, null, 2));
  if (edit) {
    const [file, from, to] = edit;
    const text = readFileSync(join(folder, file), 'utf8');
    assert.ok(text.includes(from), `${file} holds ${from}`);
    writeFileSync(join(folder, file), text.replace(from, to));
  }
  return path;
}

/** Runs `work` with a judge that has no timeouts. `open` may make the subject. */
export async function withJudge(kernel, work, open) {
  const session = judgeSession(nodeHost, open);
  const call = (method, request, note) => session[method](request, { note, allow() {} });
  const judge = new IsolatedJudge({ call, running: true, close() {} });
  try {
    await judge.open(kernel);
    return await work(judge);
  } finally {
    await session.close();
  }
}

/** The plan, and the first verdict with a fault if there is one. Of its cases, those that match `only` run. */
export function check(kernel, { quick = false, open, only = /./ } = {}) {
  const work = async (judge) => {
    const plan = await judge.ask('plan', { seed: SEED, quick });
    const verdicts = await judge.judge(
      plan.ids.filter((id) => only.test(id)),
      { seed: SEED, stopAtFirstFailure: true },
    );
    const notChecked = [...plan.notChecked, ...verdicts.flatMap((verdict) => verdict.notChecked ?? [])];
    return { ...plan, notChecked, failed: verdicts.find(({ fault }) => fault) };
  };
  return withJudge(kernel, work, open);
}

export async function assertPasses(kernel, options) {
  const { ids, failed, faults = [], notChecked } = await check(kernel, options);
  assert.not.ok(failed, `${failed?.id}: ${failed?.fault.message}`);
  assert.equal([faults, notChecked], [[], []]);
  assert.ok(ids.length > 20);
}

/** Gives the first failing verdict. */
export async function assertFails(kernel, kinds, options) {
  const { failed } = await check(kernel, options);
  assert.ok(failed, `${kernel.name} passed`);
  assert.ok([kinds].flat().includes(failed.fault.kind), `${failed.id}: ${failed.fault.kind}: ${failed.fault.message}`);
  return failed;
}
