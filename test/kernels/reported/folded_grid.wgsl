// Wrong: the manifest's dispatch folds a batched gemv into two axes, and gives too few workgroups from 65,535 on.
// Follows llama.cpp 19535.
struct Dims { n: u32, k: u32, batch: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(4)
fn main(
  @builtin(workgroup_id) group: vec3u,
  @builtin(num_workgroups) grid: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let perMatrix = (d.n + 3u) / 4u;
  let index = group.y * grid.x + group.x;
  let h = index / perMatrix;
  let j = index % perMatrix * 4u + lane;
  if (h >= d.batch || j >= d.n) { return; }
  var sum = 0.0;
  for (var p = 0u; p < d.k; p++) { sum += A[h * d.k + p] * B[(h * d.n + j) * d.k + p]; }
  C[h * d.n + j] = sum;
}
