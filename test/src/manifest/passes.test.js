import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mutantsOf } from '#harness/audit/mutants.js';
import { mine } from '#harness/cases/mined/constants.js';
import { passesOf } from '#src/manifest/direct/passes.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { rejection } from '../../support/assertions.js';
import { variant } from '../../support/direct-kernels.js';

const packing = (change) => loadKernel(variant('passes/wgsl_pack', change));
const PACK = { source: 'pack_columns.wgsl', dispatch: [1] };
const MULTIPLY = { source: 'multiply_panels.wgsl', dispatch: [1], bindings: { panels: 'panels' } };

test('each pass gets the shared names that its source has, and every source is a file of the kernel', async () => {
  const kernel = await packing();
  const names = passesOf(kernel).map(({ bindings, constants }) => Object.keys({ ...bindings, ...constants }).join());
  assert.equal(names, ['size,B,packed,WIDTH', 'size,A,C,panels']);
  assert.equal(
    kernel.origin.files.slice(1).map((file) => basename(file)),
    [PACK.source, MULTIPLY.source],
  );
});

test('the constants of a later pass are mined', async () => {
  const kernel = await packing({ edit: [MULTIPLY.source, 'var sums', 'const BLOCK = 384; var sums'] });
  assert.ok(mine(kernel).constants.includes(384));
});

test('an audit plants each fault in one pass, and some in every pass', async () => {
  const kernel = await packing();
  const changed = mutantsOf(kernel, {}).map(({ build }) =>
    passesOf(build().kernel)
      .map(({ template }, at) => Number(template.text !== kernel.passes[at].template.text))
      .join(''),
  );
  assert.equal([...new Set(changed)], ['10', '01']);
});

const REFUSED = [
  [{ constants: { WIDTH: 8, DEPTH: 1 } }, /constants\.DEPTH: for pass 1, there is no such override/],
  [{ passes: [PACK, { ...MULTIPLY, constants: { WIDTH: 8 } }] }, /passes\[1\]\.constants\.WIDTH: there is no such/],
  [{ passes: [PACK, { ...MULTIPLY, bindings: {} }] }, /passes\[1\]\.bindings: multiply uses "panels"/],
  [{ passes: [PACK, { ...MULTIPLY, dispatch: ['m / 2'] }] }, /passes\[1\]\.dispatch\[0\]: .*whole number/],
  [
    { passes: [{ ...PACK, bindings: { packed: [7, 'panels'] } }, MULTIPLY] },
    /pass 1 writes panels behind other values/,
  ],
  [{ passes: [{ ...PACK, bindings: { B: 'panels' } }, MULTIPLY] }, /binds a buffer that is written only once/],
  [{ contract: { heap: 1 } }, /contract\.heap: only a wasm kernel/],
  [{ contract: { relaxed: ['arm'] } }, /contract\.relaxed: only a wasm kernel/],
];

for (const [keys, message] of REFUSED) {
  test(`refused: ${message.source}`, async () => assert.match((await rejection(packing({ keys }))).message, message));
}

test.run();
