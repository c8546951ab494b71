// One elementwise step over strided tensors, four lanes at a time. src/graph/elementwise.ts writes the parameters.

const enum Op { Fill, Arange, Copy, Add, Sub, Mul, Div, Min, Max, Neg, Sqrt, Scale }

@unmanaged class Format {
  bits: u32;
  /** 0 in an integer type. */
  mantissaBits: u32;
  greatest: u32;
  overflow: u32;
  nan: u32;
}

/** A length, and the stride of each tensor along it. */
@unmanaged class Dimension {
  length: u32;
  output: u32;
  left: u32;
  right: u32;
}

/** Followed by three Formats and `rank` Dimensions, the fastest first. */
@unmanaged class Parameters {
  /** A fill's bit pattern, or an arange's start: an i32 or an f64. */
  first: u64;
  increment: u64;
  op: Op;
  rank: u32;
  count: u32;
  output: u32;
  left: u32;
  right: u32;
}

const INFINITY: i32 = 0x7f800000;

@inline function biasOf(format: Format): i32 {
  return (1 << (format.bits - format.mantissaBits - 2)) - 1;
}

@inline function powerOfTwo(exponent: i32): v128 {
  return i32x4.splat((127 + exponent) << 23);
}

@inline function widen(codes: v128, format: Format): v128 {
  const magnitude = v128.and(codes, i32x4.splat(0x7fff));
  const finite = f32x4.mul(i32x4.shl(magnitude, 23 - format.mantissaBits), powerOfTwo(127 - biasOf(format)));
  const special = v128.and(i32x4.gt_s(magnitude, i32x4.splat(format.greatest)), i32x4.splat(INFINITY));
  return v128.or(v128.or(finite, special), i32x4.shl(i32x4.shr_u(codes, 15), 31));
}

/** Rounds to nearest, ties to even. */
@inline function narrow(values: v128, format: Format): v128 {
  const bias = biasOf(format);
  const dropped = 23 - format.mantissaBits;
  const magnitude = f32x4.abs(values);
  const odd = v128.and(i32x4.shr_u(magnitude, dropped), i32x4.splat(1));
  const rebias = i32x4.splat((1 << (dropped - 1)) - 1 - ((127 - bias) << 23));
  const normal = i32x4.shr_u(i32x4.add(i32x4.add(magnitude, rebias), odd), dropped);
  // Floats of this size lie one subnormal apart, so the addition does the rounding.
  const rounder = powerOfTwo(1 - bias + dropped);
  const subnormal = i32x4.sub(f32x4.add(magnitude, rounder), rounder);
  let codes = v128.bitselect(subnormal, normal, f32x4.lt(magnitude, powerOfTwo(1 - bias)));
  codes = v128.bitselect(i32x4.splat(format.overflow), codes, i32x4.gt_u(codes, i32x4.splat(format.greatest)));
  codes = v128.or(codes, i32x4.shl(i32x4.shr_u(values, 31), format.bits - 1));
  return v128.bitselect(codes, i32x4.splat(format.nan), f32x4.eq(values, values));
}

@inline function loadCode(base: usize, bits: u32, offset: u32): i32 {
  return bits == 32 ? load<i32>(base + offset * 4) : <i32>load<u16>(base + offset * 2);
}

/** As i32 or f32. Lanes from `lanes` on repeat the last, so that nothing past a row is read. */
@inline function loadLanes(base: usize, format: Format, offset: u32, stride: u32, lanes: u32): v128 {
  const bits = format.bits;
  let codes: v128;
  if (stride == 0) {
    codes = i32x4.splat(loadCode(base, bits, offset));
  } else if (stride == 1 && lanes == 4) {
    codes = bits == 32 ? v128.load(base + offset * 4) : v128.load16x4_u(base + offset * 2);
  } else {
    codes = i32x4(
      loadCode(base, bits, offset),
      loadCode(base, bits, offset + stride * min<u32>(1, lanes - 1)),
      loadCode(base, bits, offset + stride * min<u32>(2, lanes - 1)),
      loadCode(base, bits, offset + stride * (lanes - 1)),
    );
  }
  return bits == 32 ? codes : widen(codes, format);
}

function storeCode(base: usize, bits: u32, offset: u32, code: u64): void {
  if (bits == 64) store<u64>(base + offset * 8, code);
  else if (bits == 32) store<u32>(base + offset * 4, <u32>code);
  else if (bits == 16) store<u16>(base + offset * 2, <u16>code);
  else if (bits == 8) store<u8>(base + offset, <u8>code);
  else {
    const address = base + (offset >> 1);
    const shift = (offset & 1) * 4;
    store<u8>(address, (<u32>load<u8>(address) & (0xf0 >> shift)) | ((<u32>code & 0xf) << shift));
  }
}

@inline function storeLanes(base: usize, bits: u32, offset: u32, stride: u32, lanes: u32, codes: v128): void {
  if (stride == 1 && lanes == 4 && bits == 32) {
    v128.store(base + offset * 4, codes);
  } else if (stride == 1 && lanes == 4 && bits == 16) {
    v128.store64_lane(base + offset * 2, i16x8.narrow_i32x4_u(v128.and(codes, i32x4.splat(0xffff)), codes), 0);
  } else {
    for (let lane: u32 = 0; lane < lanes; lane++) {
      storeCode(base, bits, offset + lane * stride, i32x4.extract_lane(codes, 0));
      codes = i32x4.shuffle(codes, codes, 1, 2, 3, 0);
    }
  }
}

@inline function lowDoubles(integers: v128): v128 {
  return f64x2.convert_low_i32x4_s(integers);
}

@inline function highDoubles(integers: v128): v128 {
  return lowDoubles(i64x2.shuffle(integers, integers, 1, 1));
}

@inline function truncated(low: v128, high: v128): v128 {
  return i64x2.shuffle(i32x4.trunc_sat_f64x2_s_zero(low), i32x4.trunc_sat_f64x2_s_zero(high), 0, 2);
}

// A double holds any i32, and its quotients and roots never round up to the next integer.

@inline function integerQuotient(left: v128, right: v128): v128 {
  const quotient = truncated(
    f64x2.div(lowDoubles(left), lowDoubles(right)),
    f64x2.div(highDoubles(left), highDoubles(right)),
  );
  const wrapped = v128.bitselect(i32x4.neg(left), quotient, i32x4.eq(right, i32x4.splat(-1)));
  return v128.and(wrapped, i32x4.ne(right, i32x4.splat(0)));
}

@inline function applyToIntegers(op: Op, left: v128, right: v128): v128 {
  switch (op) {
    case Op.Add: return i32x4.add(left, right);
    case Op.Sub: return i32x4.sub(left, right);
    case Op.Mul:
    case Op.Scale: return i32x4.mul(left, right);
    case Op.Div: return integerQuotient(left, right);
    case Op.Min: return i32x4.min_s(left, right);
    case Op.Max: return i32x4.max_s(left, right);
    case Op.Neg: return i32x4.neg(left);
    case Op.Sqrt: return truncated(f64x2.sqrt(lowDoubles(left)), f64x2.sqrt(highDoubles(left)));
    default: return left;
  }
}

@inline function applyToFloats(op: Op, left: v128, right: v128): v128 {
  switch (op) {
    case Op.Add: return f32x4.add(left, right);
    case Op.Sub: return f32x4.sub(left, right);
    case Op.Mul: return f32x4.mul(left, right);
    case Op.Scale: return v128.and(f32x4.mul(left, right), f32x4.ne(right, f32x4.splat(0)));
    case Op.Div: return f32x4.div(left, right);
    case Op.Min: return f32x4.min(left, right);
    case Op.Max: return f32x4.max(left, right);
    case Op.Neg: return f32x4.neg(left);
    case Op.Sqrt: return f32x4.sqrt(left);
    default: return left;
  }
}

@inline function arangeDouble(step: Parameters, position: u32): f64 {
  return reinterpret<f64>(step.first) + <f64>position * reinterpret<f64>(step.increment);
}

@inline function arangeLanes(step: Parameters, integer: bool, position: u32, stride: u32): v128 {
  if (integer) {
    const positions = i32x4(position, position + stride, position + 2 * stride, position + 3 * stride);
    return i32x4.add(i32x4.splat(<i32>step.first), i32x4.mul(positions, i32x4.splat(<i32>step.increment)));
  }
  return f32x4(
    <f32>arangeDouble(step, position),
    <f32>arangeDouble(step, position + stride),
    <f32>arangeDouble(step, position + 2 * stride),
    <f32>arangeDouble(step, position + 3 * stride),
  );
}

@inline function formatOf(step: Parameters, tensor: usize): Format {
  return changetype<Format>(changetype<usize>(step) + offsetof<Parameters>() + tensor * offsetof<Format>());
}

@inline function axisOf(step: Parameters, axis: usize): Dimension {
  return changetype<Dimension>(changetype<usize>(formatOf(step, 3)) + axis * offsetof<Dimension>());
}

/** Only fills and aranges write f64. */
function writeDoubles(step: Parameters, output: usize, outputAt: u32, position: u32): void {
  const row = axisOf(step, 0);
  for (let at: u32 = 0; at < row.length; at++) {
    const code = step.op == Op.Fill ? step.first : reinterpret<u64>(arangeDouble(step, position + at * row.left));
    storeCode(output, 64, outputAt + at * row.output, code);
  }
}

function writeRow(step: Parameters, output: usize, left: usize, right: usize, outputAt: u32, leftAt: u32, rightAt: u32): void {
  const op = step.op;
  const row = axisOf(step, 0);
  const format = formatOf(step, 0);
  const integer = format.mantissaBits == 0;
  for (let at: u32 = 0; at < row.length; at += 4) {
    const lanes = min<u32>(4, row.length - at);
    let result: v128;
    if (op == Op.Fill) {
      result = i32x4.splat(<i32>step.first);
    } else if (op == Op.Arange) {
      result = arangeLanes(step, integer, leftAt + at * row.left, row.left);
    } else {
      const x = loadLanes(left, formatOf(step, 1), leftAt + at * row.left, row.left, lanes);
      const y = loadLanes(right, formatOf(step, 2), rightAt + at * row.right, row.right, lanes);
      result = integer ? applyToIntegers(op, x, y) : applyToFloats(op, x, y);
    }
    if (op != Op.Fill && !integer && format.bits < 32) result = narrow(result, format);
    storeLanes(output, format.bits, outputAt + at * row.output, row.output, lanes, result);
  }
}

/** In an arange, the left offset is the logical position. */
export function elementwise(step: Parameters, output: usize, left: usize, right: usize): void {
  const rows = step.count / axisOf(step, 0).length;
  for (let row: u32 = 0; row < rows; row++) {
    let outputAt = step.output;
    let leftAt = step.left;
    let rightAt = step.right;
    for (let index: u32 = 1, rest = row; index < step.rank; index++) {
      const axis = axisOf(step, index);
      const position = rest % axis.length;
      rest /= axis.length;
      outputAt += position * axis.output;
      leftAt += position * axis.left;
      rightAt += position * axis.right;
    }
    if (formatOf(step, 0).bits == 64) writeDoubles(step, output, outputAt, leftAt);
    else writeRow(step, output, left, right, outputAt, leftAt, rightAt);
  }
}
