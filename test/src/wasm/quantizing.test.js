// What the harness's suites do not reach in the kernels that round A: when they are chosen, their size, and threads.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { range } from '#src/integers.js';
import { createBackend, Descriptor, encode, input, packB, runOps, Tensor } from '#src/node/index.js';
import { bytesFor } from '#src/tensor/element-type.js';
import { createRandom } from '#src/tensor/random.js';
import { instructionsOf, readWasm } from '#src/wasm/binary/module.js';
import { wasmFamily } from '#src/wasm/family.js';
import { WEIGHTS } from '#src/wasm/quantizing.js';
import { sameValues } from '../../support/assertions.js';

const precision = { a: 'q8_0' };
const [plain, relaxed, threaded] = await Promise.all(
  [{ relaxedSimd: false }, {}, { threads: 2 }].map((options) => createBackend('wasm', options)),
);
test.after(() => threaded.dispose());

function noise(count, stream) {
  const random = createRandom(1, stream);
  return range(count).map(() => random.uniform() - 0.5);
}

const weightsOn = (backend, type, k, n) =>
  Tensor.allocate(backend, Descriptor.columnMajor(type, [k, n]), encode(type, noise(k * n, 'b')));

const rowsOn = (backend, type, m, k, values = noise(m * k, 'a')) =>
  Tensor.allocate(backend, Descriptor.packedRight(type, [m, k]), encode(type, values));

async function product(backend, ...matmuls) {
  const [[m], n] = [matmuls[0].a.descriptor.lengths, matmuls[0].b.n ?? matmuls[0].b.descriptor.lengths[1]];
  const c = input([m, n]).zeros().device(backend);
  await runOps(backend, { m, n, ops: [...matmuls.map((op) => ({ op: 'matmul', ...op })), { op: 'store', c }] });
  return (await c.read()).values;
}

const distance = (left, right) => Math.max(...left.map((value, at) => Math.abs(value - right[at])));

for (const type of Object.keys(WEIGHTS)) {
  test(`${type} weights meet a rounded A only when that is allowed, and stay near their size`, async () => {
    for (const backend of [plain, relaxed]) {
      const [a, b] = [rowsOn(backend, 'f32', 7, 512), weightsOn(backend, type, 512, 32)];
      assert.not.match((await packB(backend, b, { m: 1 })).packedFor, 'quantizing');
      const packed = await packB(backend, b, { m: 1, precision });
      assert.is(packed.packedFor, `wasm_${type}_4x16${backend.relaxedSimd ? '_relaxed' : ''}_quantizing`);
      assert.ok(packed.buffer.byteLength <= 1.12 * bytesFor(type, 512 * 32));
      const [whole, rounded] = [await product(backend, { a, b }), await product(backend, { a, b, precision })];
      assert.ok(distance(whole, rounded) > 1e-4 && distance(whole, rounded) < 0.04, `${distance(whole, rounded)}`);
      sameValues(await product(backend, { a, b: packed }), rounded);
    }
  });

  test(`${type}: two matmuls add up, and A may be f16`, async () => {
    const values = range(3 * 256).map((at) => (at % 32 === 0 ? 127 : (at % 9) - 4));
    const [a, b] = [rowsOn(relaxed, 'f32', 3, 256, values), weightsOn(relaxed, type, 256, 17)];
    const once = await product(relaxed, { a, b, precision });
    const twice = await product(relaxed, { a, b, precision }, { a, b, precision });
    sameValues(
      twice,
      once.map((value) => 2 * value),
    );
    sameValues(await product(relaxed, { a: rowsOn(relaxed, 'f16', 3, 256, values), b, precision }), once);
  });
}

test('the optimizer leaves the exits that keep the sums in registers', async () => {
  const module = readWasm((await wasmFamily.load('wasm_q4_0_4x16_relaxed_quantizing')).module);
  const { index } = module.exports.find(({ name }) => name === 'sum4Rows');
  const body = [
    ...instructionsOf(
      module,
      module.functions.find((one) => one.index === index),
    ),
  ];
  assert.ok(body.filter(({ opcode }) => opcode.name === 'br_if').length >= 15);
});

test('threads change no bit', async () => {
  const on = (backend) =>
    product(backend, { a: rowsOn(backend, 'f32', 3, 1024), b: weightsOn(backend, 'q4_0', 1024, 1030), precision });
  sameValues(await on(threaded), await on(relaxed));
});

test.run();
