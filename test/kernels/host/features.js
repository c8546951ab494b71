// An engine that uses the corners of WebGPU: `navigator.gpu`, buffers mapped at creation, a dynamic offset for each
// product of a batch, a count of workgroups that a shader works out, error scopes, timestamps and `device.lost`.

const SHADER = `
struct Dims { m: u32, n: u32, k: u32, item: u32 }
@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(8)
fn product(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= d.m * d.n) { return; }
  var sum = 0.0;
  for (var p = 0u; p < d.k; p++) {
    sum += A[(d.item * d.m + id.x / d.n) * d.k + p] * B[(d.item * d.k + p) * d.n + id.x % d.n];
  }
  out[d.item * d.m * d.n + id.x] = sum;
}`;

const COUNT = `
@group(0) @binding(0) var<storage, read_write> grid: array<u32, 4>;
@compute @workgroup_size(1)
fn main() { grid[1] = (grid[0] + 7u) / 8u; }`;

const STEP = 256;

let opened;

async function open() {
  const adapter = await navigator.gpu.requestAdapter();
  const requiredFeatures = ['timestamp-query'].filter((name) => adapter.features.has(name));
  const device = await adapter.requestDevice({ requiredFeatures });
  device.lost.then(() => {
    opened = undefined;
  });
  const types = ['uniform', 'read-only-storage', 'read-only-storage', 'storage'];
  const layout = device.createBindGroupLayout({
    entries: types.map((type, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type, hasDynamicOffset: binding === 0 },
    })),
  });
  const pipelineOf = (code, layout) =>
    device.createComputePipelineAsync({ layout, compute: { module: device.createShaderModule({ code }) } });
  const product = await pipelineOf(SHADER, device.createPipelineLayout({ bindGroupLayouts: [layout] }));
  return { device, layout, product, count: await pipelineOf(COUNT, 'auto') };
}

export default async function matmul({ m, n, k, batch, a, b }) {
  opened ??= open();
  const { device, layout, product, count } = await opened;
  const { UNIFORM, STORAGE, INDIRECT, QUERY_RESOLVE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const filled = (values, usage) => {
    const buffer = device.createBuffer({ size: values.byteLength, usage, mappedAtCreation: true });
    new values.constructor(buffer.getMappedRange()).set(values);
    buffer.unmap();
    return buffer;
  };
  device.pushErrorScope('validation');
  const dims = new Uint32Array((batch * STEP) / 4);
  for (let item = 0; item < batch; item++) dims.set([m, n, k, item], (item * STEP) / 4);
  const size = 4 * batch * m * n;
  const out = device.createBuffer({ size, usage: STORAGE | COPY_SRC });
  const grid = filled(Uint32Array.of(m * n, 0, 1, 1), STORAGE | INDIRECT);
  const resources = [{ buffer: filled(dims, UNIFORM), size: 16 }, ...[filled(a, STORAGE), filled(b, STORAGE), out].map((buffer) => ({ buffer }))];
  const groupOf = (layout, resources) =>
    device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) });
  const querySet = device.features.has('timestamp-query') && device.createQuerySet({ type: 'timestamp', count: 2 });

  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass(querySet ? { timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } } : {});
  pass.setPipeline(count);
  pass.setBindGroup(0, groupOf(count.getBindGroupLayout(0), [{ buffer: grid }]));
  pass.dispatchWorkgroups(1);
  pass.setPipeline(product);
  const group = groupOf(layout, resources);
  for (let item = 0; item < batch; item++) {
    pass.setBindGroup(0, group, [item * STEP]);
    pass.dispatchWorkgroupsIndirect(grid, 4);
  }
  pass.end();
  if (querySet) encoder.resolveQuerySet(querySet, 0, 2, device.createBuffer({ size: 16, usage: QUERY_RESOLVE }), 0);
  const staging = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  encoder.copyBufferToBuffer(out, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);
  for (const used of [out, grid, querySet]) used?.destroy?.();
  const error = await device.popErrorScope();
  if (error) throw new Error(error.message);
  await staging.mapAsync(GPUMapMode.READ);
  return new Float32Array(staging.getMappedRange().slice(0));
}
