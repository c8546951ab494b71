import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { typeOfEntry } from '#harness/bench/comparison.js';
import { entryOf, microComparison } from '#harness/bench/plan.js';
import { benchCase, bytesMoved } from '#harness/bench/workload.js';
import { timingCases } from '#harness/gate/timing-cases.js';
import { loadedFunction } from '../../support/described.js';

const varying = (G) =>
  loadedFunction({
    vary: { G },
    shape: { k: { multipleOf: 'G' } },
    fields: { q: { type: 'u4', over: { j: 'n', p: 'k' } }, scale: { type: 'f16', over: { j: 'n', g: 'k / G' } } },
    decode: { b: 'q[j, p] * scale[j, floor(p / G)]' },
    args: ['a', 'q', 'scale', 'c'],
  });

test('a format is named, and its bytes count as they are stored', () => {
  const entry = entryOf(loadedFunction({ types: { b: 'q4_k' } }), { m: 1, n: 10, k: 512 });
  assert.equal([typeOfEntry(entry), bytesMoved(entry)], ['f32/q4_k', 4 * 512 + 20 * 144 + 4 * 10]);
});

test('a shape is timed under a setting that takes it', () => {
  const entry = entryOf(varying([96, 32]), { m: 1, n: 2, k: 64 });
  assert.equal([benchCase(entry).traits, bytesMoved(entry)], [{ 'vary.G': '32' }, 256 + 64 + 8 + 8]);
  assert.ok(microComparison(varying([96, 32]), false).every(({ shape }) => shape.k % 96 === 0));
});

test('two versions are timed under one setting', () => {
  const cases = timingCases(varying([32, 96]), varying([64, 96]), undefined, [{ m: 2, n: 2, k: 61 }]);
  assert.equal(cases, ['speed/m=2,n=2,k=96,data=exact,vary.G=96']);
});

test.run();
