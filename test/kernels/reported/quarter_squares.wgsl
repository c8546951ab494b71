// Right: an i8 product with no multiplication in its k loop. a·b = ⌊(a + b)² / 4⌋ − ⌊(a − b)² / 4⌋, from a shared table.
struct Dims { m: u32, n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<i32>;
@group(0) @binding(2) var<storage, read> B: array<i32>;
@group(0) @binding(3) var<storage, read_write> C: array<i32>;

var<workgroup> quarters: array<i32, 257>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
  for (var x = lane; x <= 256u; x += 64u) { quarters[x] = i32(x * x / 4u); }
  workgroupBarrier();
  if (id.y >= d.m || id.x >= d.n) { return; }
  var atA = id.y * d.k;
  var atB = id.x;
  var sum = 0;
  for (var p = 0u; p < d.k; p++) {
    let a = extractBits(A[atA >> 2u], (atA & 3u) << 3u, 8u);
    let b = extractBits(B[atB >> 2u], (atB & 3u) << 3u, 8u);
    sum += quarters[abs(a + b)] - quarters[abs(a - b)];
    atA++;
    atB += d.n;
  }
  C[id.y * d.n + id.x] = sum;
}
