// The commands besides `test`, on a kernel that has fields and `vary`.

import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { groupKernel, writeGguf } from '../../support/model-files.js';

async function reportOf(args, options) {
  const { code, stdout, stderr } = await tilecheck([...args, '--json', '--seed', '1'], options);
  assert.is(code, 0, stdout + stderr);
  return JSON.parse(stdout);
}

const SMALL = { shape: { m: { max: 4 }, n: { max: 8 }, k: { multipleOf: 'G', max: 192 }, batch: 1 } };

test("bench times a model's shape under the setting that takes it", async () => {
  const model = writeGguf([['w', 'q4_0', [8, 64]]]);
  const flags = ['--shapes', model, '--rows', '3', '--type', 'fields', '--time', '0.01'];
  const [{ type, m, n, k, verified, shapeName }] = (await reportOf(['bench', groupKernel(15, SMALL), ...flags]))
    .results;
  assert.equal([type, m, n, k, verified, shapeName], ['f32/fields', 3, 8, 64, true, 'w']);
});

test('the gate times it against its base', async () => {
  const cwd = dirname(groupKernel(15, SMALL));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'base'],
  ])
    git(...args);
  appendFileSync(join(cwd, 'groups.ts'), '\nexport const VERSION = 2;\n');
  const flags = ['--base', 'HEAD', '--repeat', '1', '--threshold', '900', '--shape', '4x8x61'];
  const [{ base }] = (await reportOf(['gate', ...flags], { cwd })).kernels;
  assert.equal(
    base.timings.map(({ k }) => k),
    [96],
  );
});

test('the audit catches faults that are planted in it', async () => {
  const [audit] = (await reportOf(['audit', groupKernel(15, SMALL), '--quick', '--budget', '3', '--jobs', '1']))
    .kernels;
  assert.is(audit.status, 'pass');
  assert.equal([audit.planted, audit.caught], [3, 3]);
});

test.run();
