import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadShipped, shippedKernels } from '#src/fused/shipped.js';
import { openGpu } from '#src/node/dawn.js';
import { blockLengthOf } from '#src/tensor/element-type.js';
import { createWgslBackend } from '#src/wgsl/backend.js';
import { runsOn } from '#src/wgsl/choose.js';
import { withExplicitZeros } from '#src/wgsl/language/explicit-zeros.js';
import { assertSameAsLibrary, exported, fails } from './exported.js';

const { gpu } = await openGpu();
const backend = await createWgslBackend(gpu);
const epilogue = ['col-add', 'relu'];
const f32 = (...values) => Float32Array.from(values);
const USAGE = { mapRead: 1, copyTarget: 8, storage: 128 };

for (const { name, types } of shippedKernels().filter((kernel) => kernel.backend === 'wgsl')) {
  test(`${name} exports, and gives the library's bits`, async () => {
    const { load, requestDevice, features, report } = await exported(name, { epilogue });
    const kernel = await loadShipped(name);
    assert.equal(features, kernel.features);
    // The module has no parser to give the generated loops' variables their zeros.
    const source = readFileSync(report.module.replace(/js$/, 'wgsl'), 'utf8');
    assert.is(withExplicitZeros(source), source);
    if (!runsOn(backend, kernel)) return fails(() => requestDevice(gpu).then(load), /needs/);
    const device = await requestDevice(gpu);
    const block = blockLengthOf(types.b);
    await assertSameAsLibrary(backend, kernel, await load(device), { m: 5, n: 7, k: block > 1 ? 3 * block : 37 });
    device.destroy();
  });
}

test("products chain through the user's buffers, in the user's pass", async () => {
  const { load, requestDevice } = await exported('wgsl_f32_32x32_register', { epilogue });
  const device = await requestDevice(gpu);
  const kernel = await load(device);
  const [x, y] = [0, 1].map(() => device.createBuffer({ size: 8, usage: USAGE.storage | USAGE.copyTarget }));
  const b = await kernel.pack({ n: 2, k: 2, b: f32(1, 3, 2, 4), order: 'col-major' });
  const given = { m: 1, b, bias: f32(0, 0) };
  const [there, back] = [
    await kernel.prepare({ ...given, a: x, c: y }),
    await kernel.prepare({ ...given, a: y, c: x }),
  ];
  device.queue.writeBuffer(x, 0, f32(1, 0));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  there.encode(pass);
  pass.end();
  device.queue.submit([encoder.finish()]);
  back.run();
  assert.equal(await kernel.run({ ...given, a: x }), f32(37, 54));

  const mappable = device.createBuffer({ size: 8, usage: USAGE.mapRead });
  await fails(() => kernel.run({ ...given, a: mappable }), /The buffer a needs the usage STORAGE/);
  await fails(() => kernel.run({ ...given, m: 2, a: x }), /a needs 16 bytes/);
  x.destroy();
  await fails(() => kernel.run({ ...given, a: x }), /WebGPU refused the call: .*destroyed/);
  b.dispose();
  assert.throws(() => there.run(), /has been disposed/);
  for (const product of [there, back]) product.dispose();
  assert.is(kernel.bytesInUse, 0);
  device.destroy();
});

test('a device without a feature is told which to request', async () => {
  const { load, matmul } = await exported('wgsl_f16_32x64_staged_native');
  const device = await (await gpu.requestAdapter()).requestDevice();
  await fails(() => load(device), /needs shader-f16, which this device lacks.*requiredFeatures/);
  await fails(() => load(gpu), /load takes a GPUDevice/);
  await fails(() => matmul({ gpu: { requestAdapter: async () => null } }), /there is no adapter/);
  device.destroy();
});

test.after(() => backend.dispose());
test.run();
