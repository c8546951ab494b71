// RIGHT: C = alpha·A·B, with paths that only rare calls take, and two that no call takes.
struct Dims { m: u32, n: u32, k: u32, lda: u32, alpha: f32 }
@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@group(0) @binding(3) var<uniform> d: Dims;
const UNROLLED = false;

fn unused(x: u32) -> u32 {
  if (x > 3u) { return 1u; }
  return 2u;
}

fn paths() -> u32 {
  var taken = 0u;
  if (UNROLLED) { taken += 1u; }
  if (d.k > 1u && UNROLLED) { taken += 1u; }
  if (d.k * 3u + 2u == 2333u) { taken += 2u; }
  if (d.m * d.n > 1500000u) { taken += 3u; }
  if (d.alpha == 0.3125) { taken += 4u; }
  if (d.lda == 2u * d.k + 50u) { taken += 5u; }
  switch (d.m * 7u) {
    case 2219u: { taken += 6u; }
    case 10u: { taken += 7u; }
    default: {}
  }
  if (d.n != 0u) { return taken; }
  return 8u;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  _ = paths();
  var s = 0.0;
  for (var p = 0u; p < d.k; p++) { s += A[id.y * d.lda + p] * B[p * d.n + id.x]; }
  C[id.y * d.n + id.x] = d.alpha * s;
}
