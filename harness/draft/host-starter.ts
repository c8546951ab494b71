// The module that `tilecheck new --host` writes.

export const HOST_STARTER = `// C = A·B, for row-major f32 matrices. Replace the body of matmul with a call to your own engine.

const SHADER = \`
struct Sizes { m: u32, n: u32, k: u32 }
@group(0) @binding(0) var<uniform> size: Sizes;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= size.m || id.x >= size.n) { return; }
  var sum = 0.0;
  for (var p = 0u; p < size.k; p++) { sum += A[id.y * size.k + p] * B[p * size.n + id.x]; }
  C[id.y * size.n + id.x] = sum;
}\`;

let opened;

async function open(gpu) {
  const adapter = await gpu.requestAdapter();
  if (!adapter) throw new Error('There is no WebGPU adapter.');
  const device = await adapter.requestDevice();
  const module = device.createShaderModule({ label: 'matmul', code: SHADER });
  return { device, pipeline: device.createComputePipeline({ layout: 'auto', compute: { module } }) };
}

export async function matmul({ gpu, m, n, k, a, b }) {
  opened ??= open(gpu);
  const { device, pipeline } = await opened;
  const { UNIFORM, STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const upload = (values, usage) => {
    const buffer = device.createBuffer({ size: values.byteLength, usage: usage | COPY_DST });
    device.queue.writeBuffer(buffer, 0, values);
    return buffer;
  };
  const size = 4 * m * n;
  const output = device.createBuffer({ size, usage: STORAGE | COPY_SRC });
  const staging = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  const buffers = [upload(Uint32Array.of(m, n, k), UNIFORM), upload(a, STORAGE), upload(b, STORAGE), output];
  const entries = buffers.map((buffer, binding) => ({ binding, resource: { buffer } }));

  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(Math.ceil(n / 8), Math.ceil(m / 8));
  pass.end();
  encoder.copyBufferToBuffer(output, 0, staging, 0, size);
  device.queue.submit([encoder.finish()]);

  await staging.mapAsync(GPUMapMode.READ);
  const c = new Float32Array(staging.getMappedRange().slice(0));
  for (const buffer of [...buffers, staging]) buffer.destroy();
  return c;
}
`;
