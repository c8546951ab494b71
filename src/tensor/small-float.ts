// Bit patterns of the floats narrower than f32.

interface Format {
  exponentBits: number;
  mantissaBits: number;
  /** The bits of the greatest finite value. */
  greatest: number;
  /** The bits that anything greater becomes: infinity's where there is one. */
  overflow: number;
  nan: number;
}

const single = new Float32Array(1);
const singleBits = new Uint32Array(single.buffer);

/** The bits of f32(value) rounded to odd, from which a second rounding gives what a direct one would. */
function stickySingleBits(value: number): number {
  single[0] = value;
  if (single[0] === value) return singleBits[0];
  return (Math.abs(single[0]) > Math.abs(value) ? singleBits[0] - 1 : singleBits[0]) | 1;
}

function smallFloat(format: Format) {
  const { exponentBits, mantissaBits, greatest, overflow, nan } = format;
  const bias = 2 ** (exponentBits - 1) - 1;
  const signBit = 1 << (exponentBits + mantissaBits);
  const leastNormalExponent = 128 - bias;
  let table: Float32Array | undefined;

  function fromBits(bits: number): number {
    if (bits >= signBit) return -fromBits(bits - signBit);
    if (bits > greatest) return bits === overflow ? Infinity : NaN;
    const exponent = bits >>> mantissaBits;
    const fraction = (bits % 2 ** mantissaBits) / 2 ** mantissaBits;
    return exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
  }

  /** A NaN with a payload keeps its sign and the payload's first bits. The sign of any other depends on the processor. */
  function nanBits(value: number): number {
    single[0] = value;
    const payload = singleBits[0] & 0x3fffff;
    if (payload === 0 || nan === 0) return nan;
    return (singleBits[0] >>> 31 ? signBit : 0) | nan | (payload >>> (23 - mantissaBits));
  }

  return {
    ...format,
    /** The nearest value's bits, ties to even. */
    toBits(value: number): number {
      if (Number.isNaN(value)) return nanBits(value);
      const bits = stickySingleBits(value);
      const exponent = (bits >>> 23) & 0xff;
      const significand = (bits & 0x7fffff) | (exponent === 0 ? 0 : 0x800000);
      const binade = Math.max(exponent, 1) - leastNormalExponent;
      const dropped = Math.min(23 - mantissaBits - Math.min(binade, 0), 26);
      const rounded = (significand + (1 << (dropped - 1)) - 1 + ((significand >>> dropped) & 1)) >>> dropped;
      const magnitude = (Math.max(binade, 0) << mantissaBits) + rounded;
      return (bits >>> 31 ? signBit : 0) | (magnitude > greatest ? overflow : magnitude);
    },
    /** The value of every bit pattern. */
    values(): Float32Array {
      table ??= Float32Array.from({ length: 2 * signBit }, (_, bits) => fromBits(bits));
      return table;
    },
  };
}

// The 8-bit and 4-bit formats are the Open Compute Project's: e4m3 has no infinity, and e2m1 no NaN either.
export const SMALL_FLOATS = {
  f16: smallFloat({ exponentBits: 5, mantissaBits: 10, greatest: 0x7bff, overflow: 0x7c00, nan: 0x7e00 }),
  bf16: smallFloat({ exponentBits: 8, mantissaBits: 7, greatest: 0x7f7f, overflow: 0x7f80, nan: 0x7fc0 }),
  e4m3: smallFloat({ exponentBits: 4, mantissaBits: 3, greatest: 0x7e, overflow: 0x7e, nan: 0x7f }),
  e5m2: smallFloat({ exponentBits: 5, mantissaBits: 2, greatest: 0x7b, overflow: 0x7c, nan: 0x7e }),
  e2m1: smallFloat({ exponentBits: 2, mantissaBits: 1, greatest: 0x7, overflow: 0x7, nan: 0 }),
} as const;

export const isSmallFloat = (type: string): type is keyof typeof SMALL_FLOATS => type in SMALL_FLOATS;
