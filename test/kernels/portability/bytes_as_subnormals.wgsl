// WRONG: each byte is read as a subnormal f16 and scaled up, so a driver that flushes gives zero.
struct Dims { m: u32, n: u32, k: u32 }
@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<u32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(0) @binding(3) var<uniform> d: Dims;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  var x = 0.0;
  for (var p = 0u; p < d.k; p++) {
    let at = p * d.n + id.x;
    let code = extractBits(B[at / 4u], at % 4u * 8u, 8u);
    x += A[id.y * d.k + p] * (unpack2x16float(code).x * 16777216.0);
  }
  C[id.y * d.n + id.x] = x;
}
