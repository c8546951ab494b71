// What users stored with the release still opens, and its case ids still replay.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { createBackend, input, loadKernel, packB } from 'tilecheck';
import { checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../support/cli.js';
import { scratchFolder } from '../support/folders.js';
import { FILES, stored } from './surface.js';

const inFiles = (...args) => tilecheck(args, { cwd: FILES });

/** `released` with every value taken from `now`, so that the two are equal unless something was lost or changed. */
function sameFields(released, now) {
  if (!(released instanceof Object && now instanceof Object)) return now;
  if (Array.isArray(released)) return now.map((item, index) => sameFields(released[index], item));
  return Object.fromEntries(Object.keys(released).map((key) => [key, sameFields(released[key], now[key])]));
}

for (const [manifest, info] of Object.entries(stored('manifests.json'))) {
  test(`${manifest} opens as the same kernel`, async () => {
    assert.equal(sameFields(info, await loadKernel(FILES + manifest)), info);
  });
}

for (const [kernel, cases] of Object.entries(stored('case-ids.json'))) {
  test(`the case ids of ${kernel} replay`, async () => {
    const { kernels } = await checkKernels(kernel.includes('/') ? FILES + kernel : kernel, { cases, seed: 7 });
    const [{ status, reason, failures, cases: ran }] = kernels;
    assert.equal(
      { status, reason, failures, ran },
      { status: 'pass', reason: undefined, failures: [], ran: cases.length },
    );
  });
}

for (const command of ['test', 'gate']) {
  test(`the shard reports of ${command} merge as they did`, async () => {
    const { code, stdout, stderr } = await inFiles(
      'merge',
      `shards/${command}-1.json`,
      `shards/${command}-2.json`,
      '--json',
    );
    assert.is(code, 1, stderr);
    const released = stored(`shards/${command}-merged.json`);
    const merged = JSON.parse(stdout);
    // A later version may have more to remark on.
    for (const report of [released, merged]) for (const part of [report, ...report.kernels]) delete part.notes;
    assert.equal(sameFields(released, merged), released);
  });
}

test("a stored failure's replay command fails in the same way", async () => {
  const [failure] = stored('shards/test-merged.json').kernels.flatMap(({ failures }) => failures);
  const { code, stdout } = await inFiles(...failure.replay.replaceAll("'", '').split(' ').slice(1), '--json');
  assert.is(code, 1);
  const [again] = JSON.parse(stdout).kernels[0].failures;
  assert.equal([again.kind, again.case, again.seed], [failure.kind, failure.case, failure.seed]);
});

test('a dump opens as --data, and tells the right kernel from the wrong one', async () => {
  const [dump] = readdirSync(join(FILES, 'dump'));
  const { code, stdout, stderr } = await inFiles(
    'test',
    'kernels/right',
    'kernels/wrong',
    '--data',
    `dump/${dump}`,
    '--jobs',
    '1',
    '--json',
  );
  assert.is(code, 1, stderr);
  const verdicts = JSON.parse(stdout).kernels.map(({ name, status, cases }) => [name, status, cases]);
  assert.equal(verdicts, [
    ['right', 'pass', 1],
    ['wrong', 'fail', 1],
  ]);
});

test('a tuning file still steers the choice of kernel', async () => {
  // The stored winner belongs to another machine, and is what the library would choose anyway.
  const machine = `wasm: Node ${Number.parseInt(process.versions.node, 10)} on ${cpus()[0]?.model.trim() ?? process.arch}`;
  const text = readFileSync(join(FILES, 'tuning.json'), 'utf8')
    .replace(/"wasm: .*"/, JSON.stringify(machine))
    .replace('wasm_f32_3x12_relaxed', 'wasm_f32_4x4');
  process.env.TILECHECK_TUNING = join(scratchFolder(), 'tuning.json');
  writeFileSync(process.env.TILECHECK_TUNING, text);
  const backend = await createBackend('wasm');
  const { packedFor } = await packB(backend, input([24, 24]).zeros().device(backend), { m: 24 });
  assert.is(packedFor, 'wasm_f32_4x4');
  backend.dispose();
});

test.run();
