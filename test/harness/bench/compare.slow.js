// `bench old new` and `tune KERNEL` on real kernels. Nothing here depends on how fast they are.

import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

function copyOfStrips(edit = (text) => text) {
  const path = join(scratchFolder(), 'strips.kernel.json');
  cpSync('test/kernels/tunable', join(path, '..'), { recursive: true });
  writeFileSync(path, edit(readFileSync(path, 'utf8')));
  return path;
}

test('two kernels of one name are compared', async () => {
  const [old, now] = [copyOfStrips(), copyOfStrips()];
  const { code, stdout } = await tilecheck(['bench', old, now, '--shape', '8x16x32', '--time', '0.02', '--json']);
  const { baseline, results } = JSON.parse(stdout);
  assert.equal([code, baseline, results[0].versusBaseline], [0, `strips (${old})`, undefined]);
  const { ratio, least, greatest } = results[1].versusBaseline;
  assert.ok(least > 0 && least <= ratio && ratio <= greatest);
});

test('tune lists what is wrong, and writes the one right setting', async () => {
  const small = (text) => text.replace('"shape": {', '"shape": { "m": { "max": 2 }, "k": { "max": 4 },');
  const path = copyOfStrips((text) => small(text).replace('1 /*', '8 /*').replace('1, 2, 3, 4, 5', '1, 5'));
  const before = readFileSync(path, 'utf8');
  const { code, stdout } = await tilecheck(['tune', path, '--shape', '2x160x4', '--write', '--json']);
  const { results, rejected } = JSON.parse(stdout);
  assert.equal([code, results.map(({ defines }) => defines)], [0, [{ VECTORS: 1 }]]);
  assert.equal(
    rejected.map(({ kernel, why }) => `${kernel} ${why.split(':')[0]}`),
    ['VECTORS=8 unwritten', 'VECTORS=5 compile'],
  );
  assert.is(readFileSync(path, 'utf8'), before.replace('8 /*', '1 /*'));
});

test.run();
