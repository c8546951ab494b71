// Wrong: a 4-bit prefill shader refills its shared tile of A while other invocations still read it.
// Follows onnxruntime 23663.
struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> Q: array<u32>;
@group(0) @binding(3) var<storage, read> S: array<f32>;
@group(0) @binding(4) var<storage, read_write> C: array<f32>;

var<workgroup> tile: array<array<f32, 64>, 4>;

@compute @workgroup_size(16, 4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let inside = id.y < d.m && id.x < d.n;
  var sum = 0.0;
  for (var start = 0u; start < d.k; start += 64u) {
    let steps = min(64u, d.k - start);
    if (id.y < d.m) {
      for (var p = local.x; p < steps; p += 16u) { tile[local.y][p] = A[id.y * d.k + start + p]; }
    }
    workgroupBarrier();
    if (inside) {
      for (var p = 0u; p < steps; p++) {
        let at = id.x * d.k + start + p;
        let code = (Q[at / 8u] >> (at % 8u * 4u)) & 15u;
        sum += tile[local.y][p] * ((f32(code) - 8.0) * S[at / 32u]);
      }
    }
    // The fault: no barrier here.
  }
  if (inside) { C[id.y * d.n + id.x] = sum; }
}
