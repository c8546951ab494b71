// Wrong: split-k stores whole tiles but spaces the splits by m rows, so an overhanging tile lands in the next split.
// Follows facebookexperimental/triton 3401.
struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;
@group(0) @binding(4) var<storage, read_write> parts: array<f32>;

const SPLITS = 4u;

fn place(split: u32, i: u32, j: u32) -> u32 {
  let rows = d.m;
  return (split * rows + i) * d.n + j;
}

@compute @workgroup_size(8, 8)
fn partial(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= d.n) { return; }
  let share = (d.k + SPLITS - 1u) / SPLITS;
  var sum = 0.0;
  if (id.y < d.m) {
    for (var p = id.z * share; p < min(d.k, (id.z + 1u) * share); p++) {
      sum += A[id.y * d.k + p] * B[p * d.n + id.x];
    }
  }
  parts[place(id.z, id.y, id.x)] = sum;
}

@compute @workgroup_size(8, 8)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= d.m || id.x >= d.n) { return; }
  var sum = 0.0;
  for (var split = 0u; split < SPLITS; split++) { sum += parts[place(split, id.y, id.x)]; }
  C[id.y * d.n + id.x] = sum;
}
