// A hand-written k loop is sanitized at a k that its own turns call for.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { depthOf } from '#harness/subjects/fused/written-depth.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, check, writeFiles } from '../../../support/direct-kernels.js';

function staged(step, closing) {
  const text = `var<workgroup> turn: u32;
fn k_loop(origin: vec2<u32>, place: vec2<u32>, k: u32) -> Block {
  var sums: Block;
  for (var start = 0u; start < k; start += ${step}) {
    if (all(place == vec2(0u))) { turn = start; }
    workgroupBarrier();
    for (var p = turn; p < min(k, turn + ${step}); p++) {
      for (var cell = 0u; cell < ROWS * COLS; cell++) {
        let a = load_a(origin.x + place.x * ROWS + cell / COLS, p);
        sums[cell / COLS][cell % COLS] += a * load_b(p, origin.y + place.y * COLS + cell % COLS);
      }
    }
    ${closing}
  }
  return sums;
}`;
  const manifest = { abi: 'fused', source: 'k.wgsl', tile: { mr: 8, nr: 8, kr: 4 } };
  return loadKernel(writeFiles({ 'k.wgsl': text, 'k.kernel.json': manifest }));
}

test('the depth is that of three turns, and there is none if kr tells the truth', async () => {
  assert.equal(depthOf(await staged('KR', ''), 9), { isAffordable: true });
  assert.equal(depthOf(await staged('KR * 25u', ''), 9), { k: 256, isAffordable: true });
});

test('a missing barrier is found though kr is understated', async () => {
  await assertFails(await staged('KR * 25u', ''), 'race', { quick: true, only: /data=exact,run=sanitized/ });
});

test('a barrier that only far workgroups skip is found in a sample of a large dispatch', async () => {
  const only = /run=sampled/;
  for (const near of ['origin.x < 20000u', 'origin.y < 20000u', 'min(origin.x, origin.y) < 400u']) {
    const { fault } = await assertFails(await staged('KR', `if (${near}) { workgroupBarrier(); }`), 'race', { only });
    assert.match(fault.places[0].file, 'k.wgsl');
  }
  const { ids, failed, notChecked } = await check(await staged('KR', 'workgroupBarrier();'), { only });
  assert.equal([ids.filter((id) => only.test(id)).length, failed, notChecked], [3, undefined, []]);
});

test.run();
