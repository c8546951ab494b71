// Wrong: with fewer than 8 outputs, the full-block loop of an MXFP4 gemv uses the scale's byte without decoding it.
// Follows mlx 3762.
struct Dims { n: u32, k: u32 }

@group(0) @binding(0) var<uniform> d: Dims;
@group(0) @binding(1) var<storage, read> A: array<f32>;
@group(0) @binding(2) var<storage, read> Q: array<u32>;
@group(0) @binding(3) var<storage, read> S: array<u32>;
@group(0) @binding(4) var<storage, read_write> C: array<f32>;

const BLOCK = 256u;
const LEVELS = array(0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0);

fn scaleByte(at: u32) -> u32 { return (S[at / 128u] >> (at / 32u % 4u * 8u)) & 255u; }

fn power(byte: u32) -> f32 { return bitcast<f32>(max(byte << 23u, 0x400000u)); }

fn groupDot(first: u32, start: u32, scale: f32) -> f32 {
  var sum = 0.0;
  for (var p = start; p < start + 32u; p++) {
    let code = Q[(first + p) / 8u] >> (p % 8u * 4u);
    let level = LEVELS[code & 7u];
    sum += A[p] * (select(level, -level, (code & 8u) != 0u) * scale);
  }
  return sum;
}

@compute @workgroup_size(8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= d.n) { return; }
  let first = id.x * d.k;
  var sum = 0.0;
  var start = 0u;
  for (; start + BLOCK < d.k; start += BLOCK) {
    if (d.n < 8u) {
      for (var p = start; p < start + BLOCK; p += 32u) { sum += groupDot(first, p, f32(scaleByte(first + p))); }
    } else {
      for (var p = start; p < start + BLOCK; p += 32u) { sum += groupDot(first, p, power(scaleByte(first + p))); }
    }
  }
  for (var p = start; p < d.k; p += 32u) { sum += groupDot(first, p, power(scaleByte(first + p))); }
  C[id.x] = sum;
}
