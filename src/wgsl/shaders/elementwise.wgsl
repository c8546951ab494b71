// One elementwise step over strided tensors. src/graph/elementwise.ts writes the parameters.
// The op and the types are run-time values, so that one pipeline serves every step.

const FILL = 0u;
const ARANGE = 1u;
const COPY = 2u;
const ADD = 3u;
const SUB = 4u;
const MUL = 5u;
const DIV = 6u;
const MIN = 7u;
const MAX = 8u;
const NEG = 9u;
const SQRT = 10u;
const SCALE = 11u;

struct Format {
  bits: u32,
  // 0 in an integer type.
  mantissa_bits: u32,
  greatest: u32,
  overflow: u32,
  nan: u32,
}

// A length, and the stride of each tensor along it.
struct Dimension {
  length: u32,
  output: u32,
  left: u32,
  right: u32,
}

struct Parameters {
  // A fill's bit pattern, or an arange's start: an i32 or an f32.
  first: array<u32, 2>,
  increment: array<u32, 2>,
  op: u32,
  rank: u32,
  count: u32,
  output: u32,
  left: u32,
  right: u32,
  formats: array<Format, 3>,
  // The fastest first.
  axes: array<Dimension>,
}

@group(0) @binding(0) var<storage, read> step: Parameters;
@group(0) @binding(1) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(2) var<storage, read> left: array<u32>;
@group(0) @binding(3) var<storage, read> right: array<u32>;

// The bits, as an i32 or an f32, of the element at `offset`, given the word that holds it.
fn widen(word: u32, offset: u32, format: Format) -> u32 {
  if (format.bits == 32u) { return word; }
  let code = (word >> (16u * (offset & 1u))) & 0xffffu;
  if (format.mantissa_bits == 7u) { return code << 16u; }
  // unpack2x16float may flush subnormals and need not keep infinities.
  let magnitude = code & 0x7fffu;
  let normal = (magnitude << 13u) + select(112u << 23u, 224u << 23u, magnitude > format.greatest);
  let subnormal = bitcast<u32>(f32(magnitude) * 0x1p-24f);
  return select(normal, subnormal, magnitude < 0x400u) | ((code >> 15u) << 31u);
}

// Rounds an f32's bits to nearest, ties to even, which WGSL's own conversions do not promise.
fn narrow(value: u32, format: Format) -> u32 {
  if ((value & 0x7fffffffu) > 0x7f800000u) { return format.nan; }
  let exponent = i32((value >> 23u) & 0xffu);
  let significand = (value & 0x7fffffu) | select(0x800000u, 0u, exponent == 0);
  let binade = max(exponent, 1) - 129 + (1i << (format.bits - format.mantissa_bits - 2u));
  let dropped = min(23u - format.mantissa_bits + u32(max(-binade, 0)), 26u);
  let rounded = (significand + (1u << (dropped - 1u)) - 1u + ((significand >> dropped) & 1u)) >> dropped;
  let magnitude = (u32(max(binade, 0)) << format.mantissa_bits) + rounded;
  return select(magnitude, format.overflow, magnitude > format.greatest) | ((value >> 31u) << (format.bits - 1u));
}

fn store(offset: u32, bits: u32, code: u32) {
  if (bits == 64u) {
    atomicStore(&output[2u * offset], code);
    atomicStore(&output[2u * offset + 1u], step.first[1]);
  } else if (bits == 32u) {
    atomicStore(&output[offset], code);
  } else {
    let per_word = 32u / bits;
    let shift = (offset % per_word) * bits;
    let mask = ((1u << bits) - 1u) << shift;
    atomicAnd(&output[offset / per_word], ~mask);
    atomicOr(&output[offset / per_word], (code << shift) & mask);
  }
}

// The f32 root is within one of the floor.
fn integer_sqrt(value: i32) -> i32 {
  let square = u32(max(value, 0));
  let near = u32(sqrt(f32(max(square, 1u))));
  return i32(near + u32((near + 1u) * (near + 1u) <= square) - u32(near * near > square));
}

// On magnitudes, because drivers disagree about the one signed quotient that overflows.
fn integer_quotient(x: i32, y: i32) -> i32 {
  let magnitude = i32(u32(abs(x)) / max(u32(abs(y)), 1u));
  return select(select(magnitude, -magnitude, (x < 0) != (y < 0)), 0, y == 0);
}

fn apply_to_integers(x: i32, y: i32) -> i32 {
  switch (step.op) {
    case ADD: { return x + y; }
    case SUB: { return x - y; }
    case MUL, SCALE: { return x * y; }
    case DIV: { return integer_quotient(x, y); }
    case MIN: { return min(x, y); }
    case MAX: { return max(x, y); }
    case NEG: { return -x; }
    case SQRT: { return integer_sqrt(x); }
    default: { return x; }
  }
}

fn apply_to_floats(x: f32, y: f32) -> f32 {
  switch (step.op) {
    case ADD: { return x + y; }
    case SUB: { return x - y; }
    case MUL: { return x * y; }
    case SCALE: { return select(x * y, 0.0, y == 0.0); }
    case DIV: { return x / y; }
    case MIN: { return min(x, y); }
    case MAX: { return max(x, y); }
    case NEG: { return -x; }
    default: { return sqrt(x); }
  }
}

// In an arange, the left offset is the logical position.
fn compute(left_at: u32, right_at: u32, integer: bool) -> u32 {
  if (step.op == ARANGE) {
    if (integer) { return step.first[0] + left_at * step.increment[0]; }
    return bitcast<u32>(bitcast<f32>(step.first[0]) + f32(left_at) * bitcast<f32>(step.increment[0]));
  }
  let x = widen(left[left_at >> u32(step.formats[1].bits == 16u)], left_at, step.formats[1]);
  let y = widen(right[right_at >> u32(step.formats[2].bits == 16u)], right_at, step.formats[2]);
  if (step.op == COPY) { return x; }
  if (integer) { return u32(apply_to_integers(i32(x), i32(y))); }
  return bitcast<u32>(apply_to_floats(bitcast<f32>(x), bitcast<f32>(y)));
}

@compute @workgroup_size(64)
fn elementwise(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
  var rest = id.y * grid.x * 64u + id.x;
  if (rest >= step.count) { return; }
  var at = vec3u(step.output, step.left, step.right);
  for (var index = 0u; index < step.rank; index++) {
    let axis = step.axes[index];
    at += (rest % axis.length) * vec3u(axis.output, axis.left, axis.right);
    rest /= axis.length;
  }
  let format = step.formats[0];
  var code = step.first[0];
  if (step.op != FILL) {
    let integer = format.mantissa_bits == 0u;
    code = compute(at.y, at.z, integer);
    if (!integer && format.bits < 32u) { code = narrow(code, format); }
  }
  store(at.x, format.bits, code);
}
