// A small engine, as inference libraries have them: it picks one of three paths by the shape, pools its buffers, and
// uses subgroups where the adapter has them.

import { REDUCE, SIMPLE, SPLIT, SPLIT_BY_SUBGROUP, TILED } from './shaders.js';

const SLICE = 256;

let device;
const pipelines = new Map();
const pool = [];

async function open(gpu) {
  const adapter = await gpu.requestAdapter();
  const requiredFeatures = adapter.features.has('subgroups') ? ['subgroups'] : [];
  return adapter.requestDevice({ requiredFeatures });
}

function take(bytes, usage) {
  const size = 2 ** Math.ceil(Math.log2(Math.max(bytes, 256)));
  const at = pool.findIndex((buffer) => buffer.size === size && buffer.usage === usage);
  return at < 0 ? device.createBuffer({ size, usage }) : pool.splice(at, 1)[0];
}

function dispatch(encoder, label, code, buffers, grid) {
  if (!pipelines.has(code)) {
    const module = device.createShaderModule({ label, code });
    pipelines.set(code, device.createComputePipeline({ layout: 'auto', compute: { module } }));
  }
  const pipeline = pipelines.get(code);
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(...grid);
  pass.end();
}

export async function matmul({ gpu, m, n, k, a, b }) {
  device ??= await open(gpu);
  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const taken = [];
  const buffer = (bytes, usage = STORAGE | COPY_SRC | COPY_DST) => {
    taken.push(take(bytes, usage));
    return taken.at(-1);
  };
  const upload = (values, usage) => {
    const target = buffer(values.byteLength, usage);
    device.queue.writeBuffer(target, 0, values);
    return target;
  };
  const slices = Math.ceil(k / SLICE);
  const dims = upload(new Uint32Array([m, n, k, slices]), UNIFORM | COPY_DST);
  const [left, right, out] = [upload(a), upload(b), buffer(4 * m * n)];
  const encoder = device.createCommandEncoder();
  if (k >= 1024 && m * n <= 16) {
    const parts = buffer(4 * m * n * slices);
    encoder.clearBuffer(parts);
    const split = device.features.has('subgroups') ? SPLIT_BY_SUBGROUP : SPLIT;
    dispatch(encoder, 'split', split, [dims, left, right, parts], [slices, m * n]);
    dispatch(encoder, 'reduce', REDUCE, [dims, parts, out], [1]);
  } else if (m >= 24 && n >= 24) {
    dispatch(encoder, 'tiled', TILED, [dims, left, right, out], [Math.ceil(n / 8), Math.ceil(m / 8)]);
  } else {
    dispatch(encoder, 'simple', SIMPLE, [dims, left, right, out], [Math.ceil((m * n) / 64)]);
  }
  const staging = buffer(4 * m * n, MAP_READ | COPY_DST);
  encoder.copyBufferToBuffer(out, 0, staging, 0, 4 * m * n);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  const c = new Float32Array(staging.getMappedRange(0, 4 * m * n).slice(0));
  staging.unmap();
  pool.push(...taken);
  return c;
}
