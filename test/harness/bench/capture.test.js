// The work that is timed on the device must be the call's own.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { captured } from '#harness/subjects/host/timing/capture.js';
import { replayTime } from '#harness/subjects/host/timing/replay.js';
import { openGpu } from '#src/node/dawn.js';

const code = `@group(0) @binding(0) var<uniform> step: u32; @group(0) @binding(1) var<storage, read_write> total: u32;
@compute @workgroup_size(1) fn main() { total += step; }`;

test('each dispatch is repeated with the uniform that it had, though the call destroyed it', async () => {
  const source = await openGpu();
  const device = await (await source.gpu.requestAdapter()).requestDevice();
  const { UNIFORM, STORAGE, COPY_SRC, COPY_DST, MAP_READ } = globalThis.GPUBufferUsage;
  const usages = [UNIFORM | COPY_DST, STORAGE | COPY_SRC, MAP_READ | COPY_DST];
  const [step, total, staging] = usages.map((usage) => device.createBuffer({ size: 4, usage }));
  const pipeline = device.createComputePipeline({
    layout: 'auto',
    compute: { module: device.createShaderModule({ code }) },
  });
  const entries = [step, total].map((buffer, binding) => ({ binding, resource: { buffer } }));
  const submit = (encode) => {
    const encoder = device.createCommandEncoder();
    encode(encoder);
    device.queue.submit([encoder.finish()]);
  };
  const { work, release } = await captured(() => {
    for (const value of [1, 100]) {
      device.queue.writeBuffer(step, 0, Uint32Array.of(value));
      submit((encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
        pass.dispatchWorkgroups(1);
        pass.end();
      });
    }
    step.destroy();
  });
  await replayTime(device, work, 3, source);
  release();
  submit((encoder) => encoder.copyBufferToBuffer(total, 0, staging, 0, 4));
  await staging.mapAsync(MAP_READ);
  assert.is(new Uint32Array(staging.getMappedRange())[0], 4 * 101);
  device.destroy();
});

test.run();
