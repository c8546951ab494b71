// Each new op list costs a pipeline, which is slow on a software driver.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { GRAPH_TYPES } from '#src/graph/node.js';
import { openWgslBackend } from '#src/node/dawn.js';
import { checkRandomGraph } from './random-graph.js';

const backend = await openWgslBackend();

for (const type of GRAPH_TYPES) {
  test(`wgsl ${type}: random graphs agree with the reference, fused and unfused`, async () => {
    for (let seed = 0; seed < 25; seed++) await checkRandomGraph(backend, type, seed);
    assert.is(backend.bytesInUse, 0);
  });
}

test.after(() => backend.dispose());

test.run();
