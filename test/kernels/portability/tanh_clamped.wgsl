// The argument of tanh is clamped.
struct Dims { m: u32, n: u32, k: u32 }
@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(0) @binding(3) var<uniform> d: Dims;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  var x = 0.0;
  for (var p = 0u; p < d.k; p++) { x += A[id.y * d.k + p] * B[p * d.n + id.x]; }
  C[id.y * d.n + id.x] = 0.5 * x * (1.0 + tanh(clamp(0.7978845608 * (x + 0.044715 * x * x * x), -10.0, 10.0)));
}
