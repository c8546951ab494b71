// WARN: the last turn counts on the zeros of an array with no initializer.
struct Dims { m: u32, n: u32, k: u32 }
@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(0) @binding(3) var<uniform> d: Dims;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  var x = 0.0;
  for (var start = 0u; start < d.k; start += 4u) {
    var terms: array<f32, 4>;
    for (var p = start; p < start + 4u; p++) {
      if (p < d.k) { terms[p - start] = A[id.y * d.k + p] * B[p * d.n + id.x]; }
    }
    x += terms[0] + terms[1] + terms[2] + terms[3];
  }
  C[id.y * d.n + id.x] = x;
}
