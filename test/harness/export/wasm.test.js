import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadShipped, shippedKernels } from '#src/fused/shipped.js';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { blockLengthOf } from '#src/tensor/element-type.js';
import { refuses } from '../../support/assertions.js';
import { run } from '../../support/cli.js';
import { assertSameAsLibrary, exported, fails } from './exported.js';

const backend = createWasmBackend();
const epilogue = ['col-add', 'relu'];
const f32 = (...values) => Float32Array.from(values);
const layer = await exported('wasm_f32_4x8', { epilogue });

for (const { name, types } of shippedKernels().filter((kernel) => kernel.backend === 'wasm')) {
  test(`${name} exports, and gives the library's bits`, async () => {
    const { load, report } = await exported(name, { epilogue });
    const [kernel, loaded] = [await loadShipped(name), await load()];
    const block = blockLengthOf(types.b);
    await assertSameAsLibrary(backend, kernel, loaded, { m: 27, n: 29, k: block > 1 ? 3 * block : 37 });
    await assertSameAsLibrary(backend, kernel, loaded, { m: 1, n: 5, k: 2304 }, 'col-major');
    const gzipped = report.files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
    if (types.b === 'f32') assert.ok(gzipped < 15_000, `all files take ${gzipped} bytes, gzipped`);
  });
}

test('a size may be zero', async () => {
  const product = (m, n, k) =>
    layer.matmul({ m, n, k, a: new Float32Array(m * k), b: new Float32Array(k * n), bias: f32(3, -3).slice(0, n) });
  assert.equal(await product(2, 2, 0), f32(3, 0, 3, 0));
  assert.equal(await product(0, 2, 3), f32());
  assert.equal(await product(2, 0, 3), f32());
});

test('weights, buffers and products outlast a growth of the memory', async () => {
  const kernel = await layer.load();
  const b = await kernel.pack({ n: 2, k: 2, b: f32(1, 2, 3, 4) });
  const [a, c] = [kernel.allocate(Float32Array, 2), kernel.allocate(Float32Array, 2)];
  const product = kernel.prepare({ m: 1, a, b, bias: f32(0, 100), c });
  const stale = a.array;
  const tall = kernel.allocate(Float32Array, 2 ** 20);
  assert.is(stale.length, 0);
  a.array.set([1, 10]);
  product.run();
  assert.equal(c.array, f32(31, 142));
  // Here the call itself grows the memory, under a view that it was given.
  const result = kernel.run({ m: 2 ** 19, a: tall.array.fill(1), b, bias: c.array });
  assert.equal(result.slice(-2), f32(35, 148));
});

test('a call leaves nothing behind, even if it is refused', async () => {
  const kernel = await layer.load();
  const b = await kernel.pack({ n: 64, k: 64, b: new Float32Array(4096) });
  const probe = kernel.allocate(Uint8Array, 1);
  const given = { m: 64, a: new Float32Array(4096), b, bias: new Float32Array(64) };
  kernel.run(given);
  const measure = () => [kernel.bytesInUse, probe.array.buffer.byteLength];
  const before = measure();
  for (let call = 0; call < 100; call++) {
    kernel.run(given);
    assert.throws(() => kernel.run({ ...given, bias: f32(1) }));
  }
  assert.equal(measure(), before);
  for (const each of [b, b, probe]) each.dispose();
  assert.is(kernel.bytesInUse, 0);
});

test('wrong arguments are refused by name', async () => {
  const [kernel, other] = [await layer.load(), await layer.load()];
  const unpacked = { n: 2, k: 2, b: f32(1, 2, 3, 4) };
  const [b, freed] = [await kernel.pack(unpacked), await kernel.pack(unpacked)];
  const given = { m: 1, a: f32(1, 2), b, bias: f32(0, 0) };
  const [c, short] = [kernel.allocate(Float32Array, 2), kernel.allocate(Float32Array, 1)];
  const orphan = kernel.prepare({ ...given, b: freed, c });
  freed.dispose();
  const q4 = await exported('wasm_q4_0_4x8');
  const shifts = await exported('wasm_i8_4x8', { epilogue: ['shift-left'] });
  const bytes = { m: 1, n: 1, k: 1, a: Int8Array.of(1), b: Int8Array.of(1) };
  for (const [call, message] of [
    [() => kernel.run(), /one object of \{ m, a, b, bias \}, but got undefined/],
    [() => kernel.run({ ...given, baias: 1 }), /but got baias/],
    [() => kernel.run({ ...given, m: 1.5 }), /m must be a whole number/],
    [() => kernel.run({ ...given, m: 2 }), /a holds 2×2 f32 values, so its length must be 4, but is 2/],
    [() => kernel.run({ ...given, a: new Float64Array(2) }), /a must be Float32Array or a buffer, but got Float64/],
    [() => kernel.run({ ...given, bias: undefined }), /bias must be Float32Array/],
    [() => kernel.run({ ...given, a: kernel.allocate(Int32Array, 2) }), /a must hold Float32Array/],
    [() => kernel.run({ ...given, b: freed }), /b must be weights/],
    [() => other.run(given), /b must be weights/],
    [() => kernel.prepare({ ...given, c: f32(0, 0) }), /c must be a buffer/],
    [() => kernel.prepare({ ...given, c: short }), /c needs 8 bytes/],
    [() => kernel.prepare({ ...given, a: c, c }), /c cannot be the same buffer as a/],
    [() => orphan.run(), /has been disposed/],
    [() => kernel.pack({ ...unpacked, order: 'diagonal' }), /order must be row-major or col-major/],
    [() => kernel.allocate(Float32Array, 2 ** 30), /no room/],
    [() => layer.matmul({ ...given, ...unpacked, batch: 2 }), /batch must be/],
    [() => q4.matmul({ m: 1, n: 1, k: 8, a: f32(), b: new Uint8Array(18) }), /k must be a multiple of 32/],
    [() => shifts.matmul({ ...bytes, shift: 32 }), /shift must be a whole number from 0 to 31/],
  ])
    await refuses(call, message);
});

test('C can be added to in place, and stored in another type', async () => {
  const options = { epilogue: ['scalar-mul=alpha', 'add-unicast=old:2', 'scalar-min=127'], output: 'i8' };
  const kernel = await (await exported('wasm_i8_4x8', options)).load();
  const b = await kernel.pack({ n: 2, k: 1, b: Int8Array.of(1, 100) });
  const c = kernel.allocate(Int8Array, 2);
  const product = kernel.prepare({ m: 1, a: Int8Array.of(1), b, alpha: 3, old: c, c });
  product.run();
  product.run();
  assert.equal(c.array, Int8Array.of(9, 127));
});

test('the module may be given as bytes, and a missing one is named', async () => {
  const { load, report } = await exported('wasm_f32_4x4');
  const path = report.files.find((file) => file.endsWith('.wasm'));
  const bytes = readFileSync(path);
  rmSync(path);
  await fails(load, /wasm_f32_4x4\.wasm/);
  const kernel = await load(bytes);
  assert.equal(kernel.run({ m: 1, a: f32(2), b: await kernel.pack({ n: 1, k: 1, b: f32(3) }) }), f32(6));
});

test('an engine without relaxed SIMD is told so', async () => {
  const { report } = await exported('wasm_f32_4x8_relaxed');
  assert.equal(report.features, ['relaxed-simd']);
  const script = `WebAssembly.validate = () => false; await (await import('${pathToFileURL(report.module)}')).load();`;
  const { stderr } = await run(process.execPath, ['--input-type=module', '-e', script], {
    cwd: join(report.module, '..'),
  });
  assert.match(stderr, /UnavailableError\]?: wasm_f32_4x8_relaxed needs relaxed SIMD, which this engine lacks/);
});

test.run();
