// Shaders take turns on a browser's GPU.

import { setImmediate } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inTurns } from '#harness/browser/gpu-turns.js';

test('one runs at a time, and after a timeout on the GPU only wasm runs', async () => {
  const events = [];
  const check = inTurns(async (_, { info: { name }, load }) => {
    const failures = await load().catch(({ message }) => void events.push(`${name}: ${message}`));
    await setImmediate();
    events.push(`${name} ends`);
    return { name, failures: failures ?? [] };
  });
  const entry = (name, backend, ...failures) => ({
    info: { name, backend },
    async load() {
      events.push(`${name} starts`);
      return failures;
    },
  });
  const shaders = [
    entry('caught', 'wgsl', { kind: 'timeout', places: [{ file: 'caught.wgsl' }] }),
    entry('hung', 'wgsl', { kind: 'timeout' }),
    entry('right', 'wgsl'),
  ];
  await Promise.all(shaders.map((one) => check(undefined, one)));
  await check(undefined, entry('wasm', 'wasm'));
  assert.equal(events, [
    ...['caught starts', 'caught ends', 'hung starts', 'hung ends'],
    'right: it was not run, since hung may still be running on the GPU',
    ...['right ends', 'wasm starts', 'wasm ends'],
  ]);
});

test.run();
