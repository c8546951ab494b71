// Copies B into panels of four columns, and pads the last with zeros.
override WIDTH: u32;
@group(0) @binding(0) var<uniform> size: vec3u;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> packed: array<f32>;

@compute @workgroup_size(WIDTH, 4)
fn pack(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= size.z) { return; }
  var value = 0.0;
  if (id.y < size.y) { value = B[id.x * size.y + id.y]; }
  packed[(id.y / 4 * size.z + id.x) * 4 + id.y % 4] = value;
}
