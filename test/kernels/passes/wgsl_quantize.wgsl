// Rounds each 32 values of A to bytes that share a step, and multiplies those by B.
struct Block { step: f32, codes: array<u32, 8> }
@group(0) @binding(0) var<uniform> size: vec3u;
@group(0) @binding(1) var<storage, read> A: array<vec4f>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> blocks: array<Block>;
@group(0) @binding(4) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(16)
fn quantize(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= size.z / 32) { return; }
  let block = id.y * (size.z / 32) + id.x;
  var most = vec4f();
  for (var word = 0u; word < 8; word++) { most = max(most, abs(A[block * 8 + word])); }
  let step = max(max(most.x, most.y), max(most.z, most.w)) / 127;
  blocks[block].step = step;
  for (var word = 0u; word < 8; word++) {
    let codes = vec4u(vec4i(round(A[block * 8 + word] / select(step, 1, step == 0))) + 128);
    blocks[block].codes[word] = codes.x | (codes.y << 8) | (codes.z << 16) | (codes.w << 24);
  }
}

@compute @workgroup_size(4, 4)
fn multiply(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= size.x || id.x >= size.y) { return; }
  var sum = 0.0;
  for (var p = 0u; p < size.z; p++) {
    let block = (id.y * size.z + p) / 32;
    let code = f32((blocks[block].codes[p % 32 / 4] >> (p % 4 * 8)) & 255) - 128;
    sum += code * blocks[block].step * B[p * size.y + id.x];
  }
  C[id.y * size.y + id.x] = sum;
}
