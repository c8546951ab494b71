// One row of A. SHARES invocations share the k of each column, and add their sums in workgroup memory.

struct Sizes { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

const SHARES = {{ SHARES }}u;

var<workgroup> parts: array<array<f32, 32>, SHARES>;

@compute @workgroup_size(32, SHARES)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) id: vec3u) {
  let col = min(tile.x * 32u + id.x, sizes.n - 1u);
  var sum = 0.0;
  for (var p = id.y; p < sizes.k; p += SHARES) {
    sum += a[p] * b[p * sizes.n + col];
  }
  parts[id.y][id.x] = sum;
  workgroupBarrier();
  if (id.y > 0u || tile.x * 32u + id.x >= sizes.n) { return; }
  for (var share = 1u; share < SHARES; share++) { sum += parts[share][id.x]; }
  c[col] = sum;
}
