// The activations, all from e^z = 2^n·(1 + p), where n is whole and p is a short polynomial.

import { add, addProduct, greatest, least, mul, splat, sub } from "./lanes";
import { Acc } from "./layout";

const SINGLE = sizeof<Acc>() == 4;

/** Adding this rounds to a whole number, which is left in the lowest bits. */
const ROUNDER: f64 = SINGLE ? 12582912.0 : 6755399441055744.0;

// ln 2 in two parts, the first so short that its product with n is exact.
const LN2_HIGH: f64 = 0.693359375;
const LN2_LOW: f64 = -2.1219444005469057e-4;

@inline function rounded(z: v128): v128 {
  return addProduct(splat(ROUNDER), z, splat(1.4426950408889634));
}

/** 2^n. One step past the greatest exponent, it is infinity. */
@inline function powerOfTwo(n: v128): v128 {
  if (SINGLE) return i32x4.add(i32x4.shl(n, 23), splat(1));
  else return i64x2.add(i64x2.shl(n, 52), splat(1));
}

/** (e^r − 1 − r) / r² for |r| ≤ ln 2 / 2: in f32 fitted, with e^r within 2⁻²⁸, and in f64 a Taylor series. */
@inline function higherTerms(r: v128): v128 {
  if (SINGLE) {
    const high = addProduct(splat(0.0416683879), r, addProduct(splat(0.0083687153), r, splat(0.0013814602)));
    return addProduct(splat(0.499999934), r, addProduct(splat(0.166665206), r, high));
  }
  let sum = addProduct(splat(1.0 / 39916800), r, splat(1.0 / 479001600));
  sum = addProduct(splat(1.0 / 3628800), r, sum);
  sum = addProduct(splat(1.0 / 362880), r, sum);
  sum = addProduct(splat(1.0 / 40320), r, sum);
  sum = addProduct(splat(1.0 / 5040), r, sum);
  sum = addProduct(splat(1.0 / 720), r, sum);
  sum = addProduct(splat(1.0 / 120), r, sum);
  sum = addProduct(splat(1.0 / 24), r, sum);
  sum = addProduct(splat(1.0 / 6), r, sum);
  return addProduct(splat(0.5), r, sum);
}

/** e^(z − n·ln 2) − 1. */
@inline function series(z: v128, n: v128): v128 {
  const whole = sub(n, splat(ROUNDER));
  const r = addProduct(addProduct(z, whole, splat(-LN2_HIGH)), whole, splat(-LN2_LOW));
  return addProduct(r, mul(r, r), higherTerms(r));
}

/** x / (1 + e^z). The upper limit makes e^z infinite, so that the result is 0 however large x is. */
@inline function overOnePlusExp(x: v128, unlimited: v128): v128 {
  const z = least(greatest(unlimited, splat(-40)), splat(SINGLE ? 88.75 : 709.8));
  const n = rounded(z);
  return v128.div<Acc>(x, addProduct(splat(1), powerOfTwo(n), add(series(z, n), splat(1))));
}

@inline export function sigmoid(x: v128): v128 {
  return overOnePlusExp(splat(1), v128.neg<Acc>(x));
}

@inline export function silu(x: v128): v128 {
  return overOnePlusExp(x, v128.neg<Acc>(x));
}

/** x/2·(1 + tanh u) is x / (1 + e^(−2u)), with u = √(2/π)·(x + 0.044715·x³). */
@inline export function gelu(x: v128): v128 {
  const factor: f64 = -2 * 0.7978845608028654;
  return overOnePlusExp(x, mul(x, addProduct(splat(factor), mul(x, x), splat(factor * 0.044715))));
}

/** Φ(−a)·e^(a²/2) / t for t = 1 / (1 + a/4), fitted by least squares to the error of a·Φ(−a) on [0, 9]. */
@inline function tailFactor(t: v128): v128 {
  if (SINGLE) {
    let sum = addProduct(splat(0.609721938), t, splat(-0.0986752071));
    sum = addProduct(splat(-0.644436663), t, sum);
    sum = addProduct(splat(0.571180607), t, sum);
    sum = addProduct(splat(-0.0587542332), t, sum);
    return addProduct(splat(0.120963916), t, sum);
  }
  let sum = addProduct(splat(-0.08300019398319013), t, splat(0.008177427995698094));
  sum = addProduct(splat(0.3610259979847484), t, sum);
  sum = addProduct(splat(-0.8653255083562869), t, sum);
  sum = addProduct(splat(1.241084792148176), t, sum);
  sum = addProduct(splat(-1.1627944479121435), t, sum);
  sum = addProduct(splat(0.8419900835381108), t, sum);
  sum = addProduct(splat(-0.3171547537723835), t, sum);
  sum = addProduct(splat(0.20750763814093912), t, sum);
  sum = addProduct(splat(0.06553110686187558), t, sum);
  sum = addProduct(splat(0.1034460501337307), t, sum);
  return addProduct(splat(0.099511807220661), t, sum);
}

/** x·Φ(x) is max(x, 0) − |x|·Φ(−|x|), whose second term is negligible past 9. */
@inline export function geluErf(x: v128): v128 {
  const a = least(v128.abs<Acc>(x), splat(9));
  const t = v128.div<Acc>(splat(1), addProduct(splat(1), a, splat(0.25)));
  const z = mul(mul(a, a), splat(-0.5));
  const n = rounded(z);
  const bell = mul(powerOfTwo(n), add(series(z, n), splat(1)));
  return sub(greatest(x, splat(0)), mul(mul(a, bell), mul(t, tailFactor(t))));
}

/** From e^2x − 1, which keeps small results accurate. */
@inline export function tanh(x: v128): v128 {
  const z = least(greatest(add(x, x), splat(-40)), splat(40));
  const n = rounded(z);
  const scale = powerOfTwo(n);
  const expMinusOne = addProduct(sub(scale, splat(1)), scale, series(z, n));
  return v128.div<Acc>(expMinusOne, add(expMinusOne, splat(2)));
}
