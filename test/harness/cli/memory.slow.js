// The peak memory of a check, in the command and in its worker, and the largest scratch.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MAIN, ROOT, run, tilecheck } from '../../support/cli.js';
import { dataFolder, filled, oneCell } from '../../support/data.js';
import { scratchFolder } from '../../support/folders.js';

async function peaksOf(args) {
  const folder = scratchFolder();
  const preload = JSON.stringify(join(ROOT, 'test/support/peak-memory.cjs'));
  const env = { PEAK_FOLDER: folder, NODE_OPTIONS: `--require ${preload}` };
  const { code, stdout, stderr } = await run(process.execPath, [MAIN, 'test', ...args, '--jobs', '1'], { env });
  assert.is(code, 0, stdout + stderr);
  const peaks = readdirSync(folder).map((name) => Number(readFileSync(join(folder, name), 'utf8')));
  assert.ok(peaks.length >= 2 && peaks.every((peak) => peak > 0));
  return peaks;
}

for (const [m, n, k] of [
  [1, 8192, 4096],
  [8000, 8000, 1],
]) {
  test(`no process takes four times the operands and the output of ${m}×${k} by ${k}×${n}`, async () => {
    const data = dataFolder({ a: filled([m, k], 0.5), b: filled([k, n], 3) });
    const peaks = await peaksOf(['wasm_f32_4x4', '--data', data]);
    assert.ok(Math.max(...peaks) < 4 * 4 * (m * k + k * n + m * n));
  });
}

test('an ordinary check takes under 600 MB a job', async () => {
  assert.ok(Math.max(...(await peaksOf(['wasm_f32_4x4']))) < 600e6);
});

const PRODUCT = '(f32.mul (f32.load (local.get $a)) (f32.load (local.get $b)))';

test('a right kernel passes with 1 GiB of scratch, and one that reads its middle fails', async () => {
  const args = ['--suite', 'matmul', '--jobs', '1'];
  const scratch = { work: 2 ** 30 };
  const right = await tilecheck(['test', oneCell(PRODUCT, { scratch }), ...args]);
  assert.is(right.code, 0, right.stdout + right.stderr);
  const stale = `(f32.add ${PRODUCT} (f32.load offset=${2 ** 24} (local.get $work)))`;
  const wrong = await tilecheck(['test', oneCell(stale, { scratch: { work: 2 ** 25 } }), ...args]);
  assert.is(wrong.code, 1);
  assert.match(wrong.stdout, 'scratch=whole');
});

test.run();
