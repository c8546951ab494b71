// a·b + c in double precision, rounded once, without help from the processor.

const view = new DataView(new ArrayBuffer(8));

/** A finite double as digits·2^exponent. */
function decompose(value: number): { digits: bigint; exponent: number } {
  view.setFloat64(0, value);
  const biased = (view.getUint16(0) >> 4) & 0x7ff;
  const digits = BigInt.asUintN(52, view.getBigUint64(0)) | (biased > 0 ? 1n << 52n : 0n);
  return { digits: value < 0 ? -digits : digits, exponent: Math.max(biased, 1) - 1075 };
}

/** Slow, and right for all finite operands. */
export function fmaByIntegers(a: number, b: number, c: number): number {
  const [x, y, z] = [a, b, c].map(decompose);
  const least = Math.min(x.exponent + y.exponent, z.exponent);
  const product = (x.digits * y.digits) << BigInt(x.exponent + y.exponent - least);
  const sum = product + (z.digits << BigInt(z.exponent - least));
  if (sum === 0n) return a * b + c;
  const magnitude = sum < 0n ? -sum : sum;
  const dropped = Math.max(magnitude.toString(2).length - 53, -1074 - least, 0);
  const kept = magnitude >> BigInt(dropped);
  const twiceRest = (magnitude - (kept << BigInt(dropped))) * 2n;
  const roundsUp = twiceRest + (kept & 1n) > 1n << BigInt(dropped);
  return (sum < 0n ? -1 : 1) * (Number(kept) + Number(roundsUp)) * 2 ** (least + dropped);
}

/** The rounding error of `sum`, the rounded a + b (Knuth). */
function sumError(a: number, b: number, sum: number): number {
  const ofB = sum - a;
  return a - (sum - ofB) + (b - ofB);
}

/** The leading 26 bits (Veltkamp). */
function upperHalf(value: number): number {
  const scaled = value * (2 ** 27 + 1);
  return scaled - (scaled - value);
}

/** The rounding error of `product`, the rounded a·b (Dekker). */
function productError(a: number, b: number, product: number): number {
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** An inexact sum goes to its neighbour with an odd last bit, after which a second rounding does no harm. */
function addRoundingToOdd(a: number, b: number): number {
  const sum = a + b;
  const error = sumError(a, b, sum);
  view.setFloat64(0, sum);
  if (error === 0 || view.getUint8(7) & 1) return sum;
  view.setBigUint64(0, view.getBigUint64(0) + (error > 0 === sum > 0 ? 1n : -1n));
  return view.getFloat64(0);
}

/** Far enough from overflow and underflow for the error terms to be exact. */
const isModerate = (value: number) => Math.abs(value) > 2 ** -400 && Math.abs(value) < 2 ** 400;

/** Boldo and Melquiond's method, where it holds. */
export function fma(a: number, b: number, c: number): number {
  const product = a * b;
  if (a === 0 || b === 0 || !Number.isFinite(a) || !Number.isFinite(b)) return product + c;
  if (!Number.isFinite(c)) return c;
  if (c === 0) return product;
  if (!isModerate(a) || !isModerate(b) || !isModerate(c)) return fmaByIntegers(a, b, c);
  const sum = product + c;
  return sum + addRoundingToOdd(sumError(product, c, sum), productError(a, b, product));
}
