// The ops that take more than one expression. They work on one cell or on four: `Cells` has the accumulator's type,
// and `Words` and `Floats` are as many u32 and f32.

// e^-|x|, which cannot overflow. Drivers' own exp and tanh give NaN for large arguments.
fn decay(x: Cells) -> Cells {
  return select(Cells(0), exp(-min(abs(x), Cells(80))), abs(x) < Cells(80));
}

fn sigmoid(x: Cells) -> Cells {
  let small = decay(x);
  return select(small, Cells(1), x >= Cells(0)) / (1 + small);
}

fn silu(x: Cells) -> Cells {
  return x * sigmoid(x);
}

// (1 + tanh(y)) / 2 is sigmoid(2y). The clamp keeps the cube finite, and acts only where the gate is already 0 or 1.
fn gelu(x: Cells) -> Cells {
  let near = clamp(x, Cells(-12), Cells(12));
  return x * sigmoid(near * (1.5957691216057308 + 0.07135481627260025 * near * near));
}

// x * Phi(x) is max(x, 0) - |x| * Phi(-|x|), whose second term is negligible past 9. The polynomial is a least-squares fit.
fn gelu_erf(x: Cells) -> Cells {
  let near = min(abs(x), Cells(9));
  let t = 1 / (1 + 0.25 * near);
  let high = -0.644436663 + t * (0.609721938 + t * -0.0986752071);
  let tail = t * (0.120963916 + t * (-0.0587542332 + t * (0.571180607 + t * high)));
  return max(x, Cells(0)) - near * tail * decay(0.5 * near * near);
}

// Near zero 1 - e^-2x cancels, so the series takes over.
fn finite_tanh(x: Cells) -> Cells {
  let near = clamp(x, Cells(-20), Cells(20));
  let small = decay(2 * near);
  let square = near * near;
  let series = near + near * square * (square * (2.0 / 15.0) - 1.0 / 3.0);
  return select(sign(near) * (1 - small) / (1 + small), series, abs(near) < Cells(0.125));
}

// 2^31 - 1 is no f32, so the conversion alone would saturate below it.
fn requantize(acc: Cells, scale: Floats) -> Cells {
  let rounded = round(Floats(acc) * scale);
  let inside = Cells(clamp(rounded, Floats(-2147483648.0), Floats(2147483520.0)));
  return select(inside, Cells(2147483647), rounded > Floats(2147483520.0));
}

// The low word of the 64-bit (high, low) >> shift, for a shift below 64.
fn shifted(high: Words, low: Words, shift: u32) -> Words {
  let within = shift % 32u;
  return select((low >> Words(within)) | ((high << Words(1)) << Words(31u - within)), high >> Words(within), shift >= 32u);
}

// The 64-bit magnitude (high, low) over 2^shift, to nearest, negated where the sign bit of `signs` is set.
// Bit (2 * negative + odd) of `ties` says whether a tie goes away from zero, given the quotient that lies towards it.
fn divide_rounding(high: Words, low: Words, signs: Cells, shift: u32, ties: u32) -> Cells {
  let negative = bitcast<Words>(signs) >> Words(31);
  var quotient = shifted(high, low, shift);
  if (shift > 0u) {
    let half = shifted(high, low, shift - 1u) & Words(1);
    let under_half = Words((1u << ((shift - 1u) % 32u)) - 1u);
    let rest = select(low & under_half, low | (high & under_half), shift > 32u);
    let tie_away = Words(ties) >> (2u * negative + (quotient & Words(1)));
    quotient += half & select(Words(1), tie_away, rest == Words(0));
  }
  return bitcast<Cells>(select(quotient, 0u - quotient, negative == Words(1)));
}

fn shift_right(acc: Cells, shift: i32, ties: u32) -> Cells {
  return divide_rounding(Words(0), bitcast<Words>(abs(acc)), acc, u32(shift), ties);
}

// WGSL has no 64-bit integers, so the product's high word is built from 16-bit halves.
fn q_scale(acc: Cells, mult: i32, shift: i32, ties: u32) -> Cells {
  let left = bitcast<Words>(abs(acc));
  let right = bitcast<u32>(abs(mult));
  let left_low = left & Words(0xffff);
  let left_high = left >> Words(16);
  let first = left_high * (right & 0xffffu) + ((left_low * (right & 0xffffu)) >> Words(16));
  let second = left_low * (right >> 16u) + (first & Words(0xffff));
  let high = left_high * (right >> 16u) + (first >> Words(16)) + (second >> Words(16));
  return divide_rounding(high, left * right, acc ^ Cells(mult), u32(31 + shift), ties);
}
