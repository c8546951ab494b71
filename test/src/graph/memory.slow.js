import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { graph } from '#src/graph/index.js';
import { sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';
import { evaluate } from './helpers.js';

const backends = await openBackends();

for (const backend of backends) {
  test(`${backend.kind}: ten thousand rounds of build, run and dispose leave memory flat`, async () => {
    let warm;
    for (let round = 0; round < 10000; round++) {
      const product = graph.input('x', 'f32', [2, 2]).matmul(graph.input('w', 'f32', [2, 1]));
      const { values } = await evaluate(backend, product.add(round).sqrt(), { x: [0, 1, 2, 3], w: [2, 4] });
      sameValues(
        values.map((root) => Math.round(root * root)),
        [round + 4, round + 16],
      );
      assert.is(backend.bytesInUse, 0);
      warm ??= backend.memory?.buffer.byteLength;
    }
    assert.is(backend.memory?.buffer.byteLength, warm);
  });
}

test.after(() => {
  for (const backend of backends) backend.dispose();
});

test.run();
