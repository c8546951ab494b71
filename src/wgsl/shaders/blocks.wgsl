// Quantized blocks in B. A block starts at any even byte, so `column`, `block` and `at` count 16-bit halves of `b_data`.
//
// Each format has these functions. `column` is where the column's first block starts, and a stretch is 32 steps.
//
//   _run(column, p)             steps p to p + 3
//   _dot(column, p, a)          the product of a stretch with A. It has no loop, so that `a` stays in registers
//   _scales(column, p)          what a stretch needs besides its codes
//   _codes(column, p)           its codes, loaded once for several rows
//   _four(codes, scales, run)   one of its eight runs of four steps

fn word_at(at: u32) -> u32 {
  return (b_data[at / 2u] >> (at % 2u * 16u)) | (b_data[(at + 1u) / 2u] << (at % 2u * 16u));
}

fn half_at(at: u32) -> u32 {
  return b_data[at / 2u] >> (at % 2u * 16u);
}

fn scale_of(block: u32) -> f32 {
  return from_f16(b_data[block / 2u], block);
}

fn four_words(at: u32) -> vec4<u32> {
  return vec4(b_data[at], b_data[at + 1u], b_data[at + 2u], b_data[at + 3u]);
}

// The 16 bytes of values that end in `words`. They begin in `previous` unless the block starts at an odd half.
fn values_after(block: u32, previous: u32, words: vec4<u32>) -> vec4<u32> {
  return select((vec4(previous, words.xyz) >> vec4(16u)) | (words << vec4(16u)), words, block % 2u == 1u);
}

// The 16 bytes that follow the half at `at`.
fn sixteen_after(at: u32) -> vec4<u32> {
  return values_after(at, b_data[at / 2u], four_words(at / 2u + 1u));
}

fn add_dots(a0: vec4<f32>, a1: vec4<f32>, a2: vec4<f32>, a3: vec4<f32>, b: mat4x4<f32>) -> f32 {
  return add_dot(add_dot(add_dot(dot(a0, b[0]), a1, b[1]), a2, b[2]), a3, b[3]);
}

// Four fused steps, where sum + dot(a, b) would take five.
fn add_dot(sum: f32, a: vec4<f32>, b: vec4<f32>) -> f32 {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

fn sixteen_low(words: vec4<u32>, zero: f32) -> mat4x4<f32> {
  return mat4x4(low_nibbles(words.x, zero), low_nibbles(words.y, zero), low_nibbles(words.z, zero), low_nibbles(words.w, zero));
}

fn sixteen_high(words: vec4<u32>, zero: f32) -> mat4x4<f32> {
  return mat4x4(high_nibbles(words.x, zero), high_nibbles(words.y, zero), high_nibbles(words.z, zero), high_nibbles(words.w, zero));
}

fn sixteen_bytes(words: vec4<u32>, zero: f32) -> mat4x4<f32> {
  return mat4x4(unsigned_bytes(words.x, zero), unsigned_bytes(words.y, zero), unsigned_bytes(words.z, zero), unsigned_bytes(words.w, zero));
}

// Byte j of a block holds values j and j + 16.
fn q4_0_run(column: u32, p: u32) -> vec4<f32> {
  let block = column + p / 32u * 9u;
  return scale_of(block) * low_nibbles(word_at(block + 1u + p % 16u / 2u) >> (p % 32u / 16u * 4u), 8.0);
}

fn q4_0_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let words = q4_0_codes(column, p);
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_low(words, 8.0));
  return q4_0_scales(column, p) * (low + add_dots(a[4], a[5], a[6], a[7], sixteen_high(words, 8.0)));
}

fn q4_0_scales(column: u32, p: u32) -> f32 {
  return scale_of(column + p / 32u * 9u);
}

fn q4_0_codes(column: u32, p: u32) -> vec4<u32> {
  return sixteen_after(column + p / 32u * 9u);
}

fn q4_0_four(codes: vec4<u32>, scale: f32, run: u32) -> vec4<f32> {
  return scale * select(low_nibbles(codes[run % 4u], 8.0), high_nibbles(codes[run % 4u], 8.0), run >= 4u);
}

fn q8_0_run(column: u32, p: u32) -> vec4<f32> {
  let block = column + p / 32u * 17u;
  return scale_of(block) * signed_bytes(word_at(block + 1u + p % 32u / 2u));
}

fn q8_0_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let codes = q8_0_codes(column, p);
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_bytes(codes[0] ^ vec4(0x80808080u), 128.0));
  return q8_0_scales(column, p) * (low + add_dots(a[4], a[5], a[6], a[7], sixteen_bytes(codes[1] ^ vec4(0x80808080u), 128.0)));
}

fn q8_0_scales(column: u32, p: u32) -> f32 {
  return scale_of(column + p / 32u * 17u);
}

fn q8_0_codes(column: u32, p: u32) -> array<vec4<u32>, 2> {
  let block = column + p / 32u * 17u;
  let middle = four_words(block / 2u + 1u);
  let high = values_after(block, middle.w, four_words(block / 2u + 5u));
  return array<vec4<u32>, 2>(values_after(block, b_data[block / 2u], middle), high);
}

fn q8_0_four(codes: array<vec4<u32>, 2>, scale: f32, run: u32) -> vec4<f32> {
  return scale * signed_bytes(codes[run / 4u][run % 4u]);
}

// A block of q4_k starts on a word. Each 32 bytes of its codes hold one stretch in their low nibbles, and the next above.
fn q4_k_word(column: u32, p: u32) -> u32 {
  return column / 2u + p / 256u * 36u + 4u + p % 256u / 64u * 8u;
}

// The scales and the minima of the two stretches that share their bytes with step p, in turn.
fn q4_k_pair(column: u32, p: u32) -> vec4<f32> {
  let head = four_words(column / 2u + p / 256u * 36u);
  let late = ((vec2(head.w, head.w >> 4u)) & vec2(0x0f0f0f0fu)) | ((head.yz >> vec2(2u)) & vec2(0x30303030u));
  let bytes = select(head.yz & vec2(0x3f3f3f3fu), late, p % 256u >= 128u) >> vec2(p % 128u / 64u * 16u);
  let factors = unsigned_bytes((bytes.x & 0xffffu) | (bytes.y << 16u), 0.0);
  return factors.xzyw * vec2(from_f16(head.x, 0u), from_f16(head.x, 1u)).xyxy;
}

fn q4_k_run(column: u32, p: u32) -> vec4<f32> {
  let scales = q4_k_scales(column, p);
  return scales.x * low_nibbles(b_data[q4_k_word(column, p) + p % 32u / 4u] >> (p % 64u / 32u * 4u), 0.0) - scales.y;
}

// To use both nibbles of each byte, it takes a half of each of two stretches, and `a` must hold those steps.
fn q4_k_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let words = four_words(q4_k_word(column, p) + p % 64u / 8u);
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_low(words, 0.0));
  let high = add_dots(a[4], a[5], a[6], a[7], sixteen_high(words, 0.0));
  let sums = vec2(dot(a[0] + a[1] + a[2] + a[3], vec4(1.0)), dot(a[4] + a[5] + a[6] + a[7], vec4(1.0)));
  return dot(q4_k_pair(column, p), vec4(low, -sums.x, high, -sums.y));
}

fn q4_k_scales(column: u32, p: u32) -> vec2<f32> {
  let pair = q4_k_pair(column, p);
  return select(pair.xy, pair.zw, p % 64u >= 32u);
}

fn q4_k_codes(column: u32, p: u32) -> array<vec4<u32>, 2> {
  let at = q4_k_word(column, p);
  let shift = vec4(p % 64u / 32u * 4u);
  return array<vec4<u32>, 2>(four_words(at) >> shift, four_words(at + 4u) >> shift);
}

fn q4_k_four(codes: array<vec4<u32>, 2>, scales: vec2<f32>, run: u32) -> vec4<f32> {
  return scales.x * low_nibbles(codes[run / 4u][run % 4u], 0.0) - scales.y;
}

// Where the low four bits of step p's code lie, and its high two.
fn q6_k_places(column: u32, p: u32) -> vec2<u32> {
  return column + p / 256u * 105u + p % 256u / 128u * vec2(32u, 16u) + vec2(p % 64u / 2u, 64u + p % 32u / 2u);
}

fn q6_k_joined(low: vec4<u32>, high: vec4<u32>, p: u32) -> vec4<u32> {
  let shifts = p % 128u / vec2(64u, 32u) * vec2(4u, 2u);
  return ((low >> shifts.xxxx) & vec4(0x0f0f0f0fu)) | (((high >> shifts.yyyy) & vec4(0x03030303u)) << vec4(4u));
}

// The 16 bytes from the half at `at` on. A block's scales follow its codes, so the fifth word is always there.
fn sixteen_at(at: u32) -> vec4<u32> {
  let words = four_words(at / 2u);
  return select(words, (words >> vec4(16u)) | (vec4(words.yzw, b_data[at / 2u + 4u]) << vec4(16u)), at % 2u == 1u);
}

fn q6_k_sixteen(column: u32, p: u32, later: u32) -> vec4<u32> {
  let at = q6_k_places(column, p) + later;
  return q6_k_joined(sixteen_at(at.x), sixteen_at(at.y), p);
}

fn q6_k_run(column: u32, p: u32) -> vec4<f32> {
  let at = q6_k_places(column, p);
  let codes = q6_k_joined(vec4(word_at(at.x)), vec4(word_at(at.y)), p).x;
  return q6_k_scales(column, p)[p % 32u / 16u] * unsigned_bytes(codes, 32.0);
}

fn q6_k_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_bytes(q6_k_sixteen(column, p, 0u), 32.0));
  let high = add_dots(a[4], a[5], a[6], a[7], sixteen_bytes(q6_k_sixteen(column, p, 8u), 32.0));
  return dot(q6_k_scales(column, p), vec2(low, high));
}

fn q6_k_scales(column: u32, p: u32) -> vec2<f32> {
  let block = column + p / 256u * 105u;
  return scale_of(block + 104u) * signed_bytes(half_at(block + 96u + p % 256u / 32u)).xy;
}

fn q6_k_codes(column: u32, p: u32) -> array<vec4<u32>, 2> {
  return array<vec4<u32>, 2>(q6_k_sixteen(column, p, 0u), q6_k_sixteen(column, p, 8u));
}

fn q6_k_four(codes: array<vec4<u32>, 2>, scales: vec2<f32>, run: u32) -> vec4<f32> {
  return scales[run / 4u] * unsigned_bytes(codes[run / 4u][run % 4u], 32.0);
}

fn nbits_run(column: u32, p: u32) -> vec4<f32> {
  let scales = nbits_scales(column, p);
  return bitcast<f32>(scales.x) * four_nibbles(half_at(column + p / 32u * 11u + 3u + p % 32u / 4u), nibble_zeros(scales.y));
}

fn nbits_dot(column: u32, p: u32, a: array<vec4<f32>, 8>) -> f32 {
  let scales = nbits_scales(column, p);
  let words = nbits_codes(column, p);
  let zeros = nibble_zeros(scales.y);
  let low = add_dots(a[0], a[1], a[2], a[3], sixteen_nibbles(words.xy, zeros));
  return bitcast<f32>(scales.x) * (low + add_dots(a[4], a[5], a[6], a[7], sixteen_nibbles(words.zw, zeros)));
}

fn sixteen_nibbles(words: vec2<u32>, zeros: vec4<f32>) -> mat4x4<f32> {
  return mat4x4(four_nibbles(words.x, zeros), four_nibbles(words.x >> 16u, zeros), four_nibbles(words.y, zeros), four_nibbles(words.y >> 16u, zeros));
}

// The bits of the scale, and the zero point.
fn nbits_scales(column: u32, p: u32) -> vec2<u32> {
  let block = column + p / 32u * 11u;
  let words = vec2(b_data[block / 2u], b_data[block / 2u + 1u]);
  return select(words, vec2((words.x >> 16u) | (words.y << 16u), words.y >> 16u), block % 2u == 1u);
}

fn nbits_codes(column: u32, p: u32) -> vec4<u32> {
  return sixteen_after(column + p / 32u * 11u + 2u);
}

fn nbits_four(codes: vec4<u32>, scales: vec2<u32>, run: u32) -> vec4<f32> {
  return bitcast<f32>(scales.x) * four_nibbles(codes[run / 2u] >> (run % 2u * 16u), nibble_zeros(scales.y));
}
