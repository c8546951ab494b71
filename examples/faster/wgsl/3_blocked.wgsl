// Step 3: each invocation holds 4×4 cells, so every value that it reads serves four multiply-adds.

struct Sizes { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = id.y * 4u;
  let col = id.x * 4u;
  if (row >= sizes.m || col >= sizes.n) { return; }

  var sums: array<vec4f, 4>;
  for (var p = 0u; p < sizes.k; p++) {
    let at = p * sizes.n + col;
    let right = vec4f(b[at], b[at + 1u], b[at + 2u], b[at + 3u]);
    for (var r = 0u; r < 4u; r++) {
      // A row past the end repeats the last, and is not stored.
      sums[r] += a[min(row + r, sizes.m - 1u) * sizes.k + p] * right;
    }
  }
  for (var r = 0u; r < 4u; r++) {
    if (row + r >= sizes.m) { break; }
    for (var j = 0u; j < 4u; j++) { c[(row + r) * sizes.n + col + j] = sums[r][j]; }
  }
}
