// Wrong: the epilogue passes any sum to tanh, which gives NaN for a large one on devices that build it from exp.
// Follows tract 2846.
struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  var sum = 0.0;
  for (var p = 0u; p < d.k; p++) { sum += A[id.y * d.k + p] * B[p * d.n + id.x]; }
  C[id.y * d.n + id.x] = tanh(sum);
}
