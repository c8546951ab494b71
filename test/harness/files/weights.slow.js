// Kernels on a model's weights and on their own dumps, and every command on a kernel with fields.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readData } from '#harness/node/data-files.js';
import { tilecheck } from '../../support/cli.js';
import { KERNELS } from '../../support/direct-kernels.js';
import { scratchFolder } from '../../support/folders.js';
import {
  groupKernel,
  q4kKernel,
  randomBytes,
  randomOf,
  randomQ4k,
  writeGguf,
  writeSafetensors,
} from '../../support/model-files.js';

async function check(...args) {
  const { code, stdout, stderr } = await tilecheck(['test', ...args, '--json', '--seed', '1']);
  const { kernels = [], error } = JSON.parse(stdout);
  return { code, kernels, kernel: kernels[0], why: error?.message ?? `${JSON.stringify(kernels[0])}${stderr}` };
}

const model = writeGguf([
  ['plain', 'f32', [5, 32], randomOf('f32', 160)],
  ['zero', 'q4_0', [5, 64], randomOf('q4_0', 320)],
  ["it's $up", 'q4_k', [5, 512], randomQ4k(2560)],
]);

test('a K-quant kernel passes on a real tensor, and one wrong column fails and replays', async () => {
  const right = await check(q4kKernel(), '--data', model);
  assert.equal([right.code, right.kernel?.cases], [0, 2], right.why);
  const [wrong, folder] = [q4kKernel(4), scratchFolder()];
  const { code, kernel, why } = await check(wrong, '--data', model, '--rows', '9', '--dump', folder);
  assert.is(code, 1, why);
  assert.match(kernel.failures[0].replay, / --tensor .*up.* --rows 9$/);
  const again = await check(wrong, '--data', join(folder, readdirSync(folder)[0]));
  assert.is(again.kernel?.failures[0].message, kernel.failures[0].message, again.why);
});

test('shipped kernels each take a weight of their own type, and a named one must find one', async () => {
  const { code, kernels, why } = await check('wasm_f32_4x8', 'wasm_q4_0_1*', '--data', model, '--rows', '1');
  assert.is(code, 0, why);
  assert.equal(new Set(kernels.map(({ notes }) => /"(\w+)"/.exec(notes[0])[1])), new Set(['plain', 'zero']));
  const none = await check('wasm_f32_4x8', '--data', model, '--tensor', 'zero');
  assert.is(none.code, 2);
  assert.match(none.why, 'These would do: "plain"');
});

test('fields with vary run on companion tensors, and their dump comes back', async () => {
  const companions = writeSafetensors([
    ['l.weight', 'U32', [4, 16], randomBytes(256)],
    ['l.scales', 'F16', [4, 2], randomOf('f16', 8)],
    ['l.biases', 'F16', [4, 2], randomOf('f16', 8)],
  ]);
  const [right, wrong, folder] = [groupKernel(), groupKernel(7), scratchFolder()];
  const onModel = await check(right, '--data', companions);
  assert.is(onModel.code, 0, onModel.why);
  const failed = await check(wrong, '--case', 'matmul/m=2,n=3,k=64,batch=1,vary.G=32', '--dump', folder);
  const dump = join(folder, readdirSync(folder)[0]);
  const { arrays } = readData(dump);
  assert.equal(
    ['q', 'q.bytes', 'scales', 'b'].map((name) => arrays[name].lengths),
    [[3, 64], [96], [3, 2], [64, 3]],
  );
  const again = await check(wrong, '--data', dump);
  assert.is(again.kernel?.failures[0].message, failed.kernel.failures[0].message, again.why);
  assert.equal(again.kernel.notes, [`${dump} ran with vary.G=32`]);
  assert.is((await check(right, '--data', dump)).code, 0);
});

test('a decoded A, and an A that the kernel quantizes, are drawn beside i8 weights', async () => {
  const bytes = writeSafetensors([['w.weight', 'I8', [6, 64], randomBytes(384)]]);
  const kernels = ['row_zero_points', 'row_zero_points_faulty', 'zero_block_quantize'];
  const found = await check(...kernels.map((name) => join(KERNELS, 'formats', `${name}.kernel.json`)), '--data', bytes);
  assert.equal(
    found.kernels.map(({ status }) => status),
    ['pass', 'fail', 'pass'],
    found.why,
  );
});

test.run();
