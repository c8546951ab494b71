// The WGSL backend: bytes in and out, the order of calls, and what becomes of errors.

import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findAdapter, openWgslBackend } from '#src/node/dawn.js';
import { createWgslBackend, DeviceBackend } from '#src/wgsl/backend.js';
import { describeAdapter } from '#src/wgsl/device.js';
import { refuses, rejection } from '../../support/assertions.js';

const backend = await openWgslBackend();
test.after(() => backend.dispose());

const DOUBLE = `@group(0) @binding(0) var<storage, read_write> word: u32;
@compute @workgroup_size(1) fn main() { word *= 2u; }`;

const launchOn = (buffer, source = DOUBLE, grid = [1, 1, 1]) => ({
  source,
  entry: 'main',
  grid,
  bindings: [{ group: 0, binding: 0, buffer, byteOffset: 0, byteLength: 4 }],
});

test('writes and reads at any offset and length match an array', async () => {
  const SIZE = 19;
  const span = fc.nat(SIZE).chain((start) => fc.tuple(fc.constant(start), fc.uint8Array({ maxLength: SIZE - start })));
  const property = fc.asyncProperty(fc.array(span, { maxLength: 4 }), span, async (writes, [start, { length }]) => {
    const buffer = backend.allocate(SIZE);
    const model = new Uint8Array(SIZE);
    for (const [offset, bytes] of writes) {
      backend.write(buffer, offset, bytes);
      model.set(bytes, offset);
    }
    assert.equal(await backend.read(buffer), model);
    assert.equal(await backend.read(buffer, start, length), model.slice(start, start + length));
    buffer.dispose();
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
  assert.is(backend.bytesInUse, 0);
});

test('calls take effect in order, though none is awaited and the first must compile', async () => {
  const buffer = backend.allocate(4);
  backend.write(buffer, 0, Uint8Array.of(3));
  const calls = [backend.run([launchOn(buffer, `${DOUBLE} // new`)]), backend.read(buffer, 0, 1)];
  backend.write(buffer, 0, Uint8Array.of(5));
  calls.push(backend.time([launchOn(buffer)], 3), backend.read(buffer, 0, 1));
  const [, first, , second] = await Promise.all(calls);
  assert.equal([first[0], second[0]], [6, 40]);
});

test('prepare runs nothing, on any driver', async () => {
  for (const features of [[], ['shader-f16']]) {
    const other = await openWgslBackend({ features }).catch(() => openWgslBackend());
    const buffer = other.allocate(4);
    other.write(buffer, 0, Uint8Array.of(3));
    await other.prepare([launchOn(buffer)]);
    assert.is((await other.read(buffer))[0], 3);
    other.dispose();
  }
});

test('each kind of error is told, every time, and leaves the backend working', async () => {
  const buffer = backend.allocate(4);
  const misspelt = launchOn(buffer, DOUBLE.replace('word *=', 'ward *='));
  for (const error of [await rejection(backend.prepare([misspelt])), await rejection(backend.run([misspelt]))]) {
    assert.equal([error.kind, error.places[0].line, error.places[0].column], ['compile', 2, 41]);
  }
  for (const launch of [
    launchOn(buffer, DOUBLE.replace('size(1)', 'size(257)')),
    launchOn(buffer, DOUBLE, [65536, 1, 1]),
  ]) {
    assert.is((await rejection(backend.run([launch]))).kind, 'limit');
  }
  backend.write(buffer, 0, Uint8Array.of(4));
  await backend.run([launchOn(buffer)]);
  assert.is((await backend.read(buffer))[0], 8);
});

test('a lost device is a trap, not zeros', async () => {
  const { gpu, adapter } = await findAdapter();
  const device = await adapter.requestDevice();
  const doomed = new DeviceBackend(gpu, describeAdapter(adapter), device);
  const buffer = doomed.allocate(4);
  device.destroy();
  await device.lost;
  assert.is((await rejection(doomed.run([launchOn(buffer)]))).kind, 'trap');
  assert.is((await rejection(doomed.read(buffer))).kind, 'trap');
});

test('misuse is refused with its cause', async () => {
  const buffer = backend.allocate(6);
  await refuses(() => backend.write(buffer, 4, new Uint8Array(3)), /outside a buffer of 6/);
  await refuses(() => backend.read(buffer, 7), /outside/);
  await refuses(() => backend.allocate(2 ** 50), /Cannot allocate/);
  buffer.dispose();
  await refuses(() => backend.run([launchOn(buffer)]), /after dispose/);
  await refuses(() => openWgslBackend({ limits: { maxBananas: 1 } }), /not a WebGPU limit/);
});

test('limits are the defaults unless more are asked for, and too many are unavailable', async () => {
  const roomy = await openWgslBackend({ limits: { maxComputeWorkgroupStorageSize: 32768 } });
  assert.equal(
    [backend, roomy].map(({ limits }) => limits.maxComputeWorkgroupStorageSize),
    [16384, 32768],
  );
  roomy.dispose();
  for (const work of [openWgslBackend({ limits: { maxBindGroups: 1000 } }), createWgslBackend(undefined)]) {
    assert.is((await rejection(work)).name, 'UnavailableError');
  }
});

test.run();
