// Right: 61 workgroups take equal runs of all tiles' k turns. A run has at most two partial tiles, at its ends;
// they go to scratch, and a second pass adds them up.
struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<f32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;
@group(0) @binding(4) var<storage, read_write> parts: array<f32>;

const WORKERS = 61u;
const TURN = 16u;

fn across() -> u32 { return (d.n + 7u) / 8u; }
fn turns() -> u32 { return (d.k + TURN - 1u) / TURN; }
fn work() -> u32 { return across() * ((d.m + 7u) / 8u) * turns(); }
fn run() -> u32 { return (work() + WORKERS - 1u) / WORKERS; }

fn slot(worker: u32, tile: u32, lane: u32) -> u32 {
  let later = tile != worker * run() / turns();
  return (2u * worker + u32(later)) * 64u + lane;
}

@compute @workgroup_size(64)
fn stream(@builtin(workgroup_id) worker: vec3u, @builtin(local_invocation_index) lane: u32) {
  let end = min(work(), (worker.x + 1u) * run());
  var at = worker.x * run();
  while (at < end) {
    let tile = at / turns();
    let first = at % turns();
    let count = min(turns() - first, end - at);
    at += count;
    let i = tile / across() * 8u + lane / 8u;
    let j = tile % across() * 8u + lane % 8u;
    if (i >= d.m || j >= d.n) { continue; }
    var sum = 0.0;
    for (var p = first * TURN; p < min(d.k, (first + count) * TURN); p++) { sum += A[i * d.k + p] * B[p * d.n + j]; }
    if (count == turns()) { C[i * d.n + j] = sum; } else { parts[slot(worker.x, tile, lane)] = sum; }
  }
}

@compute @workgroup_size(64)
fn fixUp(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let tile = group.y * across() + group.x;
  let i = group.y * 8u + lane / 8u;
  let j = group.x * 8u + lane % 8u;
  let first = tile * turns() / run();
  let last = ((tile + 1u) * turns() - 1u) / run();
  if (first == last || i >= d.m || j >= d.n) { return; }
  var sum = 0.0;
  for (var worker = first; worker <= last; worker++) { sum += parts[slot(worker, tile, lane)]; }
  C[i * d.n + j] = sum;
}
