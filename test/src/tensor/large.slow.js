import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { arange } from '#src/graph/device-kernels.js';
import { openWgslBackend } from '#src/node/dawn.js';
import { Descriptor, Tensor } from '#src/tensor/index.js';

test('wgsl: a tensor past one binding and past 65,535 workgroups is written whole', async () => {
  const backend = await openWgslBackend();
  const lengths = [4099, 1031];
  const tensor = Tensor.allocate(backend, new Descriptor('i32', lengths, [8200, 1]));
  assert.ok(tensor.descriptor.spaceInBytes > backend.limits.maxStorageBufferBindingSize);
  const dense = Tensor.allocate(backend, Descriptor.packedRight('i32', lengths));
  assert.ok(dense.descriptor.elementCount > 64 * backend.limits.maxComputeWorkgroupsPerDimension);
  for (const target of [tensor, dense]) {
    await arange(target);
    assert.ok((await target.read()).values.every((value, position) => value === position));
  }
  backend.dispose();
});

test.run();
