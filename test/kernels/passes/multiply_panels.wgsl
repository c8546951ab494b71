// Multiplies A by panels of four columns.
@group(0) @binding(0) var<uniform> size: vec3u;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> panels: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(2, 4)
fn multiply(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= size.x || id.x * 4 >= size.y) { return; }
  var sums = vec4f();
  for (var p = 0u; p < size.z; p++) { sums += A[id.y * size.z + p] * panels[id.x * size.z + p]; }
  for (var j = id.x * 4; j < min(id.x * 4 + 4, size.y); j++) { C[id.y * size.y + j] = sums[j % 4]; }
}
