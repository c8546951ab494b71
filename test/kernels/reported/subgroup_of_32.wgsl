// Wrong: takes a subgroup to have 32 lanes, on adapters that may also choose 16.
// Follows onnxruntime 32306.
enable subgroups;
requires subgroup_id;

struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

var<workgroup> shares: array<f32, 4>;

@compute @workgroup_size(64)
fn main(
  @builtin(workgroup_id) cell: vec3u,
  @builtin(local_invocation_index) index: u32,
  @builtin(subgroup_id) team: u32,
  @builtin(subgroup_invocation_id) lane: u32,
  @builtin(subgroup_size) size: u32,
) {
  let lanes = 32u;
  var sum = 0.0;
  for (var p = index; p < d.k; p += 64u) { sum += A[cell.y * d.k + p] * B[p * d.n + cell.x]; }
  let share = subgroupAdd(sum);
  if (lane == 0u) { shares[team] = share; }
  workgroupBarrier();
  if (index == 0u) {
    var total = 0.0;
    for (var t = 0u; t < 64u / lanes; t++) { total += shares[t]; }
    C[cell.y * d.n + cell.x] = total;
  }
}
