// i8 products shifted down to i8. Four cells share a word, so each goes in atomically, after a header.
const SOURCE: &str = r#"
struct Left { size: vec2u, bytes: array<u32> }
struct Result { size: vec2u, words: array<atomic<u32>> }

@group(0) @binding(0) var<storage, read> A: Left;
@group(0) @binding(1) var<storage, read> B: Left;
@group(0) @binding(2) var<storage, read_write> C: Result;
@group(0) @binding(3) var<storage, read_write> sums: array<i32>;

fn widen(word: u32, index: u32) -> i32 { return extractBits(i32(word), index % 4u * 8u, 8u); }

@compute @workgroup_size(4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x + id.y == 0u) { C.size = vec2u(A.size.x, B.size.y); }
  if (id.y >= A.size.x || id.x >= B.size.y) { return; }
  let cell = id.y * B.size.y + id.x;
  sums[cell] = 0;
  for (var p = 0u; p < A.size.y; p++) {
    let i = id.y * A.size.y + p;
    let j = p * B.size.y + id.x;
    sums[cell] += widen(A.bytes[i / 4u], i) * widen(B.bytes[j / 4u], j);
  }
  let value = clamp((sums[cell] + 8) >> 4u, -128, 127);
  atomicAnd(&C.words[cell / 4u], ~(255u << (cell % 4u * 8u)));
  atomicOr(&C.words[cell / 4u], (u32(value) & 255u) << (cell % 4u * 8u));
}
"#;
