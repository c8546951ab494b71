// Stages DEPTH steps of k in workgroup memory. Each invocation holds CELLS×CELLS cells, 16 apart.

struct Sizes { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> sizes: Sizes;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> c: array<f32>;

const CELLS = {{ CELLS }}u;
const DEPTH = {{ DEPTH }}u;
const SIDE = 16u * CELLS;

var<workgroup> left: array<array<f32, DEPTH + {{ PAD }}u>, SIDE>;
var<workgroup> right: array<array<f32, DEPTH + {{ PAD }}u>, SIDE>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_id) id: vec3u) {
  let corner = tile.xy * SIDE;
  var sums: array<array<f32, CELLS>, CELLS>;
  for (var start = 0u; start < sizes.k; start += DEPTH) {
    for (var at = id.y * 16u + id.x; at < SIDE * DEPTH; at += 256u) {
      left[at / DEPTH][at % DEPTH] = a[min(corner.y + at / DEPTH, sizes.m - 1u) * sizes.k + start + at % DEPTH];
      right[at % SIDE][at / SIDE] = b[(start + at / SIDE) * sizes.n + min(corner.x + at % SIDE, sizes.n - 1u)];
    }
    workgroupBarrier();
    for (var p = 0u; p < DEPTH; p++) {
      var columns = array<f32, CELLS>();
      for (var j = 0u; j < CELLS; j++) { columns[j] = right[id.x + 16u * j][p]; }
      for (var i = 0u; i < CELLS; i++) {
        let value = left[id.y + 16u * i][p];
        for (var j = 0u; j < CELLS; j++) { sums[i][j] += value * columns[j]; }
      }
    }
    workgroupBarrier();
  }
  for (var i = 0u; i < CELLS; i++) {
    for (var j = 0u; j < CELLS; j++) {
      let cell = corner + id.xy + 16u * vec2u(j, i);
      if (cell.y < sizes.m && cell.x < sizes.n) { c[cell.y * sizes.n + cell.x] = sums[i][j]; }
    }
  }
}
