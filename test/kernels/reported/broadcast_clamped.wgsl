// Wrong: where B has fewer matrices than A, its index stops at the last one and does not wrap round.
// Follows tfjs 7061.
struct Dims { m: u32, n: u32, k: u32, count: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  let matrix = min(id.z, d.count - 1u);
  let row = id.z * d.m + id.y;
  var sum = 0.0;
  for (var p = 0u; p < d.k; p++) { sum += A[row * d.k + p] * B[(matrix * d.k + p) * d.n + id.x]; }
  C[row * d.n + id.x] = sum;
}
