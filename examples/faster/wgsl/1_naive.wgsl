// Step 1: one cell for each invocation, with x as the row.

struct Sizes { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = id.x;
  let col = id.y;
  if (row >= sizes.m || col >= sizes.n) { return; }

  var sum = 0.0;
  for (var p = 0u; p < sizes.k; p++) {
    let left = a[row * sizes.k + p];
    let right = b[p * sizes.n + col];
    sum += left * right;
  }
  c[row * sizes.n + col] = sum;
}
