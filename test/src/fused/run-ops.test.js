// The library call, as a user makes it.

import { createBackend, input, packB, runOps } from 'tilecheck';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { rejection } from '../../support/assertions.js';

for (const kind of ['wasm', 'wgsl']) {
  const backend = await createBackend(kind);
  test.after(() => backend.dispose());
  const tensor = (lengths, values) => input(lengths).custom(values).device(backend);
  const a = tensor([2, 3], [1, 2, 3, 4, 5, 6]);
  const b = input([3, 2]).columnMajor().custom([7, 8, 9, 10, 11, 12]).device(backend);
  const c = input([2, 2]).zeros().device(backend);
  const store = { op: 'store', c };
  const run = (ops, options) => runOps(backend, { m: 2, n: 2, ops }, options);

  test(`${kind}: it picks a kernel, and takes B as it is or packed`, async () => {
    const packed = await packB(backend, b);
    for (const right of [b, packed, packed]) {
      c.write([0, 0, 0, 0]);
      await run([
        { op: 'matmul', a, b: right },
        { op: 'col-add', x: tensor([2], [1, -1]) },
        { op: 'scalar-min', x: 150 },
        store,
      ]);
      assert.equal((await c.read()).nested(), [
        [59, 63],
        [140, 150],
      ]);
    }
    packed.dispose();
    assert.match((await rejection(run([{ op: 'matmul', a, b: packed }, store]))).message, 'disposed');
  });

  test(`${kind}: a bad program is refused with its cause`, async () => {
    const matmul = { op: 'matmul', a, b };
    const refusals = [
      [[matmul], 'no store'],
      [[{ op: 'softmax' }, store], 'op 0 is "softmax"'],
      [[{ op: 'matmul', a, b: a }, store], 'b of op 0 (matmul) has lengths [2, 3], not [3, 2]'],
      [[matmul, { op: 'row-add', x: 1 }, store], 'needs x, a device tensor'],
      [[matmul, { op: 'add-unicast', d: c, beta: 2 }, store], 'has no operand beta'],
      [[matmul, { op: 'shift-left', shift: 1 }, store], 'does not apply'],
      [[matmul, { op: 'store', c: input([2, 2]).type('i32').zeros().device(backend) }], 'is i32'],
      [[matmul, { op: 'store', c: tensor([1, 2], [0, 0]).broadcastTo([2, 2]) }], 'overlap'],
    ];
    for (const [ops, cause] of refusals) {
      const { name, message } = await rejection(run(ops));
      assert.is(name, 'UsageError');
      assert.match(message, cause);
    }
    assert.match((await rejection(run([matmul, store], { kernel: 'fastest' }))).message, 'no shipped kernel');
  });
}

test.run();
