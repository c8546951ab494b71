// Two kernels in one file, behind the C preprocessor. A is staged as f16.

@group(0) @binding(0) var<storage, read> A: array<TYPE>;
@group(0) @binding(1) var<storage, read> B: array<TYPE>;
@group(0) @binding(2) var<storage, read_write> C: array<{{ TYPE }}>;
@group(0) @binding(3) var<storage, read> dims: array<u32>;

#include "include/staging.wgsl"

@compute @workgroup_size(1)
fn clear() { C[0] = 0.0; }

@compute @workgroup_size(SIDE, SIDE)
fn product(@builtin(global_invocation_id) id: vec3u) {
  if (id.y >= dims[0] || id.x >= dims[1]) { return; }
  var acc = 0.0;
  for (var p = 0u; p < dims[2]; p++) { acc += left(id.y, p) * B[p * dims[1] + id.x]; }
  C[id.y * dims[1] + id.x] = acc;
}
