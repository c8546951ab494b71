// WRONG: only a NaN is mended, and past its range tanh may give any number.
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
  let y = tanh(x);
  C[id.y * d.n + id.x] = select(sign(x), y, abs(y) <= 1.0);
}
