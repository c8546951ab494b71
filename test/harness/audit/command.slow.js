import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { writeFiles } from '../../support/direct-kernels.js';
import { gemmManifest, gemmSource } from '../../support/kernels.js';

/** Only m is free, which keeps a full check short. */
const SHALLOW = { n: { min: 2, max: 2 }, k: { min: 2, max: 2 } };

async function audit(kernel, ...flags) {
  const { code, stdout } = await tilecheck(['audit', kernel, '--quick', '--json', '--seed', '1', ...flags]);
  return { exit: code, ...JSON.parse(stdout).kernels[0] };
}

test('every mutant is caught but those of a line that changes nothing', async () => {
  const { exit, possible, planted, caught, survivors } = await audit('test/kernels/sanitizer/idle_line.kernel.json');
  assert.equal([exit, planted, caught], [0, possible, possible - survivors.length]);
  assert.ok(caught >= 8);
  assert.equal([...new Set(survivors.map(({ where }) => where.replace(/:\d+, byte.*/, '')))], ['tile, idle_line.ts:4']);
});

test('the sample and its fate depend on the seed, not on the number of workers', async () => {
  const [one, two] = await Promise.all(
    ['1', '2'].map((jobs) => audit('wasm_i32_4x8', '--budget', '8', '--jobs', jobs)),
  );
  assert.equal(one, two);
  assert.is(one.planted, 8);
  assert.ok(one.caught > 0);
});

test('faults are planted in the sources of a fused shader', async () => {
  const { planted, caught } = await audit('wgsl_f32_32x32_register', '--budget', '4');
  assert.ok(planted === 4 && caught > 0);
});

test('some faults are planted again on paths that only large shapes take', async () => {
  const manifest = writeFiles({ 'k.ts': gemmSource(), 'k.kernel.json': gemmManifest('k.ts', { shape: SHALLOW }) });
  const { stdout } = await tilecheck(['audit', manifest, '--json', '--seed', '1', '--budget', '9', '--jobs', '1']);
  const { planted, large } = JSON.parse(stdout).kernels[0];
  assert.is(planted, 9);
  assert.ok(large.caught > 0 && large.planted <= 3);
  assert.is(large.caught + large.survivors.length, large.planted);
});

test('a kernel that fails unchanged is refused', async () => {
  const { exit, status, planted } = await audit('test/kernels/faulty/k_tail_dropped.kernel.json');
  assert.equal([exit, status, planted], [1, 'fail', 0]);
});

test.run();
