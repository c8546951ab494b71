// A packed B that one row of tiles reads: its streams, and the depth at which k is cut.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createBackend, input, packB, runOps } from '#src/node/index.js';
import { blockDepthOf } from '#src/wasm/blocking.js';
import { wasmFamily } from '#src/wasm/family.js';
import { emptySide } from '#src/wasm/sides.js';

const backend = await createBackend('wasm');
test.after(() => backend.dispose());

test('each column of a dot kernel meets its own weights, for every count of columns and on both sides of a cut', async () => {
  const kernel = 'wasm_i8_1x4_dot';
  const shapes = [...[1, 2, 3, 4, 5, 15, 16, 17, 18].map((n) => [n, 11]), [5, 2 ** 15], [5, 2 ** 15 + 1]];
  for (const [n, k] of shapes) {
    const left = Array.from({ length: k }, (_, p) => ((p * 7) % 255) - 128);
    const right = Array.from({ length: k * n }, (_, at) => ((at * 13) % 251) - 128);
    const a = input([1, k]).type('i8').custom(left).device(backend);
    const b = await packB(backend, input([k, n]).type('i8').custom(right).device(backend), { kernel });
    const c = input([1, n]).type('i32').zeros().device(backend);
    await runOps(backend, {
      m: 1,
      n,
      ops: [
        { op: 'matmul', a, b },
        { op: 'store', c },
      ],
    });
    const sumAt = (col) => left.reduce((sum, value, p) => sum + value * right[p * n + col], 0);
    assert.equal((await c.read()).nested(), [Array.from({ length: n }, (_, col) => sumAt(col))], `${n}×${k}`);
  }
});

test('k stays whole only for a generated loop with one row of tiles', async () => {
  const depthOf = async (name, rows) => blockDepthOf(await wasmFamily.load(name), 8192, rows, emptySide(64));
  assert.is(await depthOf('wasm_q4_0_4x16_quantizing', 4), 8192);
  assert.is(await depthOf('wasm_q4_0_4x16_quantizing', 5), 2048);
  assert.is(await depthOf('wasm_f32_2x8_handwritten_u2', 1), 1024);
});

test.run();
