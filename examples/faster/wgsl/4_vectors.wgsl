// Step 4: every load takes four values. The block's height and the workgroup's size are left to `tilecheck tune`.

struct Sizes { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<vec4f>;
@group(0) @binding(2) var<storage, read> b: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> c: array<vec4f>;

const ROWS = {{ ROWS }}u;

@compute @workgroup_size({{ ACROSS }}, {{ DOWN }})
fn main(@builtin(global_invocation_id) id: vec3u) {
  let row = id.y * ROWS;
  let width = sizes.n / 4u;
  let depth = sizes.k / 4u;
  if (row >= sizes.m || id.x >= width) { return; }

  var sums: array<vec4f, ROWS>;
  for (var p = 0u; p < depth; p++) {
    let at = 4u * p * width + id.x;
    let b0 = b[at];
    let b1 = b[at + width];
    let b2 = b[at + 2u * width];
    let b3 = b[at + 3u * width];
    for (var r = 0u; r < ROWS; r++) {
      // A row past the end repeats the last, and is not stored.
      let left = a[min(row + r, sizes.m - 1u) * depth + p];
      sums[r] = sums[r] + left.x * b0 + left.y * b1 + left.z * b2 + left.w * b3;
    }
  }
  for (var r = 0u; r < ROWS; r++) {
    if (row + r < sizes.m) { c[(row + r) * width + id.x] = sums[r]; }
  }
}
