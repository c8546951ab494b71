// Small integers in words, as floats.

// The same words, but not constant to the compiler (k is below 2^31). NVIDIA's instructions take one constant each,
// so a mask and a constant OR are two instructions, where a mask and an OR with a register are one.
fn unknown(words: vec2<u32>) -> vec2<u32> {
  return words + (params.k >> 31u);
}

// The low nibbles of four bytes, less `zero`. Set into the significand of a power of two, a nibble needs no conversion
// from integer to float, which a GPU does at an eighth of the rate of arithmetic.
fn low_nibbles(word: u32, zero: f32) -> vec4<f32> {
  let fields = vec2(word, word >> 16u).xxyy & vec2(0xfu, 0xf00u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x4b000000u, 0x47000000u)).xyxy) - (vec2(8388608.0, 32768.0) + zero).xyxy;
}

fn high_nibbles(word: u32, zero: f32) -> vec4<f32> {
  let fields = vec2(word, word >> 16u).xxyy & vec2(0xf0u, 0xf000u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x49000000u, 0x45000000u)).xyxy) - (vec2(524288.0, 2048.0) + zero).xyxy;
}

// The four nibbles of a word's low half, in order. `zeros` comes from `nibble_zeros`.
fn four_nibbles(word: u32, zeros: vec4<f32>) -> vec4<f32> {
  let powers = vec4(unknown(vec2(0x4b000000u, 0x49000000u)), unknown(vec2(0x47000000u, 0x45000000u)));
  return bitcast<vec4<f32>>((vec4(word) & vec4(0xfu, 0xf0u, 0xf00u, 0xf000u)) | powers) - zeros;
}

// Made of bits, since a compiler could regroup a sum of floats and lose the zero point beside the power of two.
fn nibble_zeros(zero: u32) -> vec4<f32> {
  return bitcast<vec4<f32>>((zero & 15u) * vec4(0x1u, 0x10u, 0x100u, 0x1000u) + vec4(0x4b000000u, 0x49000000u, 0x47000000u, 0x45000000u));
}

fn unsigned_bytes(word: u32, zero: f32) -> vec4<f32> {
  let fields = vec2(word, word >> 16u).xxyy & vec2(0xffu, 0xff00u).xyxy;
  return bitcast<vec4<f32>>(fields | unknown(vec2(0x4b000000u, 0x47000000u)).xyxy) - (vec2(8388608.0, 32768.0) + zero).xyxy;
}

fn signed_bytes(word: u32) -> vec4<f32> {
  return unsigned_bytes(word ^ 0x80808080u, 128.0);
}

// The nibbles at `shift` in four bytes, less 8 and scaled, as f16. 0x6400 is 1024, whose last place is 1.
fn nibbles_as_halves(word: u32, shift: u32, scale: f16) -> vec2<u32> {
  let pairs = vec2(word & 0xffffu, word >> 16u);
  let biased = (((pairs | (pairs << vec2(8u))) >> vec2(shift)) & vec2(0x000f000fu)) | unknown(vec2(0x64006400u));
  return bitcast<vec2<u32>>((bitcast<vec4<f16>>(biased) - 1032.0h) * scale);
}
