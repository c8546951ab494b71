// A shader in a string, with the shape baked in. Reading it must not run this file.
throw new Error('this file was run');

export const SHADER = `
const K = {{ k }}u;
@id(7) override columns: u32;

@group(0) @binding(0) var<storage, read> A: array<f32>;
@group(0) @binding(1) var<storage, read> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;

@compute @workgroup_size({{ BM * BN }})
fn main(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) lane: u32) {
  let row = tile.y * {{ BM }}u + lane / {{ BN }}u;
  let col = tile.x * {{ BN }}u + lane % {{ BN }}u;
  if (row >= arrayLength(&C) / columns || col >= columns) { return; }
  var acc = 0.0;
  for (var p = 0u; p < K; p++) { acc += A[row * K + p] * B[p * columns + col]; }
  C[row * columns + col] = acc;
}`;
