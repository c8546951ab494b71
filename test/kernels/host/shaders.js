// The shaders of engine.js.

const DIMS = `struct Dims { m: u32, n: u32, k: u32, slices: u32 }
@group(0) @binding(0) var<uniform> d: Dims;`;

const OPERANDS = `${DIMS}
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;`;

export const SIMPLE = `${OPERANDS}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= d.m * d.n) { return; }
  var sum = 0.0;
  for (var p = 0u; p < d.k; p++) { sum += A[id.x / d.n * d.k + p] * B[p * d.n + id.x % d.n]; }
  out[id.x] = sum;
}`;

export const TILED = `${OPERANDS}
var<workgroup> left: array<array<f32, 8>, 8>;
var<workgroup> right: array<array<f32, 8>, 8>;
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) at: vec3u) {
  var sum = 0.0;
  for (var first = 0u; first < d.k; first += 8u) {
    var pair = vec2f();
    if (id.y < d.m && first + at.x < d.k) { pair.x = A[id.y * d.k + first + at.x]; }
    if (id.x < d.n && first + at.y < d.k) { pair.y = B[(first + at.y) * d.n + id.x]; }
    left[at.y][at.x] = pair.x;
    right[at.y][at.x] = pair.y;
    workgroupBarrier();
    for (var p = 0u; p < 8u; p++) { sum += left[at.y][p] * right[p][at.x]; }
    workgroupBarrier(); // before the next turn's stores
  }
  if (id.y < d.m && id.x < d.n) { out[id.y * d.n + id.x] = sum; }
}`;

const SLICE = `
fn share(slice: u32, cell: u32, first: u32, step: u32) -> f32 {
  var sum = 0.0;
  for (var p = slice * 256u + first; p < min(d.k, slice * 256u + 256u); p += step) {
    sum += A[cell / d.n * d.k + p] * B[p * d.n + cell % d.n];
  }
  return sum;
}`;

export const SPLIT = `${OPERANDS}${SLICE}
@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3u) {
  out[group.y * d.slices + group.x] += share(group.x, group.y, 0u, 1u);
}`;

// Every subgroup has at least four lanes, so this workgroup is one subgroup.
export const SPLIT_BY_SUBGROUP = `enable subgroups;
${OPERANDS}${SLICE}
@compute @workgroup_size(4)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let sum = subgroupAdd(share(group.x, group.y, lane, 4u));
  if (lane == 0u) { out[group.y * d.slices + group.x] += sum; }
}`;

export const REDUCE = `${DIMS}
@group(0) @binding(1) var<storage, read> parts: array<f32>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(16)
fn main(@builtin(local_invocation_index) cell: u32) {
  if (cell >= d.m * d.n) { return; }
  var sum = 0.0;
  for (var slice = 0u; slice < d.slices; slice++) { sum += parts[cell * d.slices + slice]; }
  out[cell] = sum;
}`;
