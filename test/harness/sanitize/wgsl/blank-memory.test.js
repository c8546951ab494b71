import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BlankMemory, wordsOf } from '#harness/sanitize/wgsl/blank-memory.js';
import { createRandom } from '#src/tensor/random.js';

test('blank memory reads as a DataView does, after the same writes', () => {
  const random = createRandom(1);
  const header = Uint8Array.of(1, 2, 3, 255, 5, 6);
  const view = new DataView(new ArrayBuffer(64));
  new Uint8Array(view.buffer).set(header);
  const blank = new BlankMemory(64, wordsOf(header));
  for (let step = 0; step < 200; step++) {
    for (let at = 0; at < 64; at += 2) assert.is(blank.getUint16(at), view.getUint16(at, true));
    const [word, bits] = [4 * random.integer(0, 15), random.integer(0, 2 ** 32 - 1)];
    assert.ok(Object.is(blank.getFloat32(word), view.getFloat32(word, true)));
    const [method, at] = random.pick([
      ['setUint32', word],
      ['setUint16', word],
      ['setUint16', word + 2],
    ]);
    for (const memory of [view, blank]) memory[method](at, bits, true);
  }
});

test.run();
