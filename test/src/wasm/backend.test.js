import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { refuses, rejection } from '../../support/assertions.js';
import { moduleOf } from './helpers.js';

const MIB = 2 ** 20;

test('buffers are zeroed and never overlap, and freed neighbours join up again', async () => {
  const steps = fc.array(fc.record({ size: fc.nat(200_000), free: fc.option(fc.nat(), { freq: 2 }) }), {
    size: 'medium',
  });
  const property = fc.asyncProperty(steps, async (list) => {
    const backend = createWasmBackend();
    const live = [];
    for (const { size, free } of list) {
      if (free !== null && live.length > 0) live.splice(free % live.length, 1)[0].dispose();
      const buffer = backend.allocate(size);
      assert.is(buffer.address % 64, 0);
      assert.not((await backend.read(buffer)).includes(1));
      assert.ok(
        live.every((old) => old.address >= buffer.address + size || old.address + old.byteLength <= buffer.address),
      );
      backend.write(buffer, 0, new Uint8Array(size).fill(1));
      live.push(buffer);
    }
    for (const buffer of live) buffer.dispose();
    assert.is(backend.bytesInUse, 0);
    assert.is(backend.allocate(64 * MIB).address, 65536);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('running out of memory is refused, and the backend goes on working', async () => {
  const backend = createWasmBackend({ maximumBytes: 4 * MIB });
  const first = backend.allocate(3 * MIB);
  await refuses(() => backend.allocate(2 * MIB), /no room for 2097152 more bytes: it is limited to 4194304/);
  first.dispose();
  assert.is(backend.allocate(2 * MIB).address, first.address);
  await refuses(() => createWasmBackend().allocate(2 ** 32), /no room/);
});

test('misuse names its cause', async () => {
  const backend = createWasmBackend();
  const buffer = backend.allocate(8);
  await refuses(() => createWasmBackend({ threads: 0 }), /threads must be a whole number from 1/);
  await refuses(() => backend.allocate(-1), /size must be a whole number/);
  await refuses(() => backend.write(buffer, 4, new Uint8Array(5)), /from 0 to 4, not 5/);
  await refuses(() => createWasmBackend().read(buffer), /another backend/);
  buffer.dispose();
  buffer.dispose();
  assert.is(backend.bytesInUse, 0);
  await refuses(() => backend.read(buffer), /buffer has been disposed/);
  backend.dispose();
  await refuses(() => backend.allocate(1), /backend has been disposed/);
});

const module = await moduleOf(`@external("host", "mystery") declare function mystery(): void;
export function check(x: i32): void {
  trace("x is", 1, x);
  assert(x < 0, "not negative");
}
export function wild(): void { store<i32>(-4, 1); }
export function ask(): void { mystery(); }`);

for (const threads of [1, 2]) {
  test(`traps, aborts and traces are decoded on ${threads} threads`, async () => {
    const lines = [];
    const backend = createWasmBackend({ threads, onTrace: (line) => lines.push(line) });
    const run = (entry, bytes = module) => rejection(backend.run([{ module: bytes, entry, args: [3] }]));
    const aborted = await run('check');
    assert.equal([aborted.kind, aborted.message], ['trap', 'abort: not negative at probe.ts:4:3']);
    assert.equal(aborted.places, [{ file: 'probe.ts', line: 4, column: 3 }]);
    assert.equal(lines, ['trace: x is 3']);
    assert.match((await run('wild')).message, /out of bounds in probe\/wild/);
    assert.match((await run('ask')).message, /called host.mystery/);
    assert.match((await run('absent')).message, /exports no function 'absent'/);
    assert.is((await run('check', module.slice(0, 40))).kind, 'compile');
    backend.dispose();
  });
}

test("one module's static data does not replace another's", async () => {
  const other = await moduleOf('export function stop(): void { abort("a message of the other module"); }');
  const backend = createWasmBackend({ onTrace() {} });
  for (let turn = 0; turn < 2; turn++) {
    assert.match((await rejection(backend.run([{ module, entry: 'check', args: [1] }]))).message, 'not negative');
    assert.match((await rejection(backend.run([{ module: other, entry: 'stop', args: [] }]))).message, 'other module');
  }
});

test.run();
