// GGUF's quantized blocks in B: an f16 scale, then 32 values. A block starts at any even byte, so `block` and `at`
// count 16-bit halves of `b_data`.

fn word_at(at: u32) -> u32 {
  return (b_data[at / 2u] >> (at % 2u * 16u)) | (b_data[(at + 1u) / 2u] << (at % 2u * 16u));
}

fn scale_of(block: u32) -> f32 {
  return from_f16(b_data[block / 2u], block);
}

// The same words, but not constant to the compiler (k is below 2^31). NVIDIA's instructions take one constant each,
// so a mask and a constant OR are two instructions, where a mask and an OR with a register are one.
fn unknown(words: vec2<u32>) -> vec2<u32> {
  return words + (params.k >> 31u);
}

// The low nibbles of four bytes, less 8. Set into the significand of a power of two, a nibble needs no conversion
// from integer to float, which a GPU does at an eighth of the rate of arithmetic.
fn low_nibbles(word: u32) -> vec4<f32> {
  let fields = vec2(word, word >> 16u).xxyy & vec2(0xfu, 0xf00u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x4b000000u, 0x47000000u)).xyxy) - vec2(8388616.0, 32776.0).xyxy;
}

fn high_nibbles(word: u32) -> vec4<f32> {
  let fields = vec2(word, word >> 16u).xxyy & vec2(0xf0u, 0xf000u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x49000000u, 0x45000000u)).xyxy) - vec2(524296.0, 2056.0).xyxy;
}

fn signed_bytes(word: u32) -> vec4<f32> {
  let biased = word ^ 0x80808080u;
  let fields = vec2(biased, biased >> 16u).xxyy & vec2(0xffu, 0xff00u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x4b000000u, 0x47000000u)).xyxy) - vec2(8388736.0, 32896.0).xyxy;
}

// Steps p to p + 3 of the column whose first block is at `column`. Byte j of a block holds values j and j + 16.
fn q4_0_run(column: u32, p: u32) -> vec4<f32> {
  let block = column + p / 32u * 9u;
  return scale_of(block) * low_nibbles(word_at(block + 1u + p % 16u / 2u) >> (p % 32u / 16u * 4u));
}

fn q8_0_run(column: u32, p: u32) -> vec4<f32> {
  let block = column + p / 32u * 17u;
  return scale_of(block) * signed_bytes(word_at(block + 1u + p % 32u / 2u));
}

fn four_words(at: u32) -> vec4<u32> {
  return vec4(b_data[at], b_data[at + 1u], b_data[at + 2u], b_data[at + 3u]);
}

// The 16 bytes of values that end in `words`. They begin in `previous` unless the block starts at an odd half.
fn values_after(block: u32, previous: u32, words: vec4<u32>) -> vec4<u32> {
  return select((vec4(previous, words.xyz) >> vec4(16u)) | (words << vec4(16u)), words, block % 2u == 1u);
}

// The product of 32 steps of A with the block that holds step p. It has no loop, so that `a` stays in registers.
fn q4_0_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let block = column + p / 32u * 9u;
  let head = b_data[block / 2u];
  let words = values_after(block, head, four_words(block / 2u + 1u));
  let low = add_dots(a[0], a[1], a[2], a[3], mat4x4(low_nibbles(words.x), low_nibbles(words.y), low_nibbles(words.z), low_nibbles(words.w)));
  let high = add_dots(a[4], a[5], a[6], a[7], mat4x4(high_nibbles(words.x), high_nibbles(words.y), high_nibbles(words.z), high_nibbles(words.w)));
  return from_f16(head, block) * (low + high);
}

fn q8_0_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let block = column + p / 32u * 17u;
  let head = b_data[block / 2u];
  let middle = four_words(block / 2u + 1u);
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_bytes(values_after(block, head, middle)));
  let high = add_dots(a[4], a[5], a[6], a[7], sixteen_bytes(values_after(block, middle.w, four_words(block / 2u + 5u))));
  return from_f16(head, block) * (low + high);
}

// For several rows, a block is loaded once and decoded a run of four steps at a time. `block` is where it starts.
fn q4_0_codes(block: u32) -> vec4<u32> {
  return values_after(block, b_data[block / 2u], four_words(block / 2u + 1u));
}

fn q4_0_four(codes: vec4<u32>, run: u32) -> vec4<f32> {
  return low_nibbles(codes[run % 4u] >> (run / 4u * 4u));
}

fn q8_0_codes(block: u32) -> array<vec4<u32>, 2> {
  let middle = four_words(block / 2u + 1u);
  let high = values_after(block, middle.w, four_words(block / 2u + 5u));
  return array<vec4<u32>, 2>(values_after(block, b_data[block / 2u], middle), high);
}

fn q8_0_four(codes: array<vec4<u32>, 2>, run: u32) -> vec4<f32> {
  return signed_bytes(codes[run / 4u][run % 4u]);
}

// The nibbles at `shift` in four bytes, less 8 and scaled, as f16. 0x6400 is 1024, whose last place is 1.
fn nibbles_as_halves(word: u32, shift: u32, scale: f16) -> vec2<u32> {
  let pairs = vec2(word & 0xffffu, word >> 16u);
  let biased = (((pairs | (pairs << vec2(8u))) >> vec2(shift)) & vec2(0x000f000fu)) | unknown(vec2(0x64006400u));
  return bitcast<vec2<u32>>((bitcast<vec4<f16>>(biased) - 1032.0h) * scale);
}

fn sixteen_bytes(words: vec4<u32>) -> mat4x4<f32> {
  return mat4x4(signed_bytes(words.x), signed_bytes(words.y), signed_bytes(words.z), signed_bytes(words.w));
}

fn add_dots(a0: vec4<f32>, a1: vec4<f32>, a2: vec4<f32>, a3: vec4<f32>, b: mat4x4<f32>) -> f32 {
  return add_dot(add_dot(add_dot(dot(a0, b[0]), a1, b[1]), a2, b[2]), a3, b[3]);
}

// Four fused steps, where sum + dot(a, b) would take five.
fn add_dot(sum: f32, a: vec4<f32>, b: vec4<f32>) -> f32 {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
