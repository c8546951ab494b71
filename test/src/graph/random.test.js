import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { GRAPH_TYPES } from '#src/graph/node.js';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { checkRandomGraph } from './random-graph.js';

const FOLDED = ['scalar', 'row', 'col'].flatMap((axis) =>
  ['add', 'sub', 'rsub', 'mul', 'min', 'max'].map((name) => `${axis}-${name}`),
);

for (const type of GRAPH_TYPES) {
  test(`wasm ${type}: random graphs agree with the reference, fused and unfused`, async () => {
    const backend = createWasmBackend();
    let plans = '';
    for (let seed = 0; seed < 120; seed++) plans += await checkRandomGraph(backend, type, seed);
    assert.equal(
      [...FOLDED, 'add-unicast'].filter((op) => !plans.includes(`→ ${op}(`)),
      [],
      'every fold was tried',
    );
    assert.is(backend.bytesInUse, 0);
  });
}

test.run();
