// A batch of f32 matrices times shared q4_0 weights, with offsets and strides as ggml passes them.

struct Params { size: vec3u, offsetA: u32, strides: vec4u }

@group(0) @binding(0) var<storage, read_write> A: array<f32>;
@group(0) @binding(1) var<storage, read_write> W: array<u32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(1) @binding(0) var<uniform> params: Params;

fn byteAt(index: u32) -> u32 {
  return (W[index / 4u] >> (index % 4u * 8u)) & 255u;
}

@compute @workgroup_size(4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= params.size.x || id.x >= params.size.y) { return; }
  let row = params.offsetA + id.z * params.strides.y + id.y * params.strides.x;
  let blocks = params.size.z / 32u;
  var acc = 0.0;
  for (var block = 0u; block < blocks; block++) {
    let start = (id.x * blocks + block) * 18u;
    let scale = unpack2x16float(byteAt(start) | (byteAt(start + 1u) << 8u)).x;
    for (var p = 0u; p < 16u; p++) {
      let pair = byteAt(start + 2u + p);
      acc += A[row + block * 32u + p] * ((f32(pair & 15u) - 8.0) * scale);
      acc += A[row + block * 32u + p + 16u] * ((f32(pair >> 4u) - 8.0) * scale);
    }
  }
  C[id.z * params.strides.w + id.y * params.strides.z + id.x] = acc;
}
