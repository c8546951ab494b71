// Wrong: from k = 128 on, an f16 gemv loads four weights at once even where the stride leaves them unaligned.
// Follows llama.cpp 25671.
struct Dims { n: u32, k: u32, ldb: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> B: array<u32>;
@group(0) @binding(3) var<storage, read_write> C: array<f32>;

fn weight(at: u32) -> f32 { return unpack2x16float(B[at / 2u])[at % 2u]; }

fn quad(index: u32) -> vec4f { return vec4f(unpack2x16float(B[2u * index]), unpack2x16float(B[2u * index + 1u])); }

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= d.n) { return; }
  let first = id.x * d.ldb;
  var sum = 0.0;
  var p = 0u;
  if (d.k >= 128u) {
    for (; p + 4u <= d.k; p += 4u) {
      sum += dot(vec4f(A[p], A[p + 1u], A[p + 2u], A[p + 3u]), quad((first + p) / 4u));
    }
  }
  for (; p < d.k; p++) { sum += A[p] * weight(first + p); }
  C[id.x] = sum;
}
