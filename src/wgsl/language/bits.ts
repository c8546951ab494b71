// Scalars as bit patterns. A NaN keeps its bits, since shaders carry packed integers in arrays of floats.

import { SMALL_FLOATS } from '../../tensor/small-float.js';
import type { ScalarName } from './types.js';

const scratch = new DataView(new ArrayBuffer(8));

/** Hardware changes a signalling NaN when it widens one, so the whole pattern rides in a quiet NaN's low word. */
function nanCarrying(bits: number): number {
  scratch.setUint32(0, 0x7ff80000);
  scratch.setUint32(4, bits);
  return scratch.getFloat64(0);
}

function bitsCarriedBy(nan: number): number {
  scratch.setFloat64(0, nan);
  return scratch.getUint32(4);
}

const isF32Nan = (bits: number) => (bits & 0x7fffffff) > 0x7f800000;
const isF16Nan = (bits: number) => bits <= 0xffff && (bits & 0x7fff) > 0x7c00;

export interface Codec {
  decode(bits: number): number;
  encode(value: number): number;
}

const F32: Codec = {
  decode(bits) {
    if (isF32Nan(bits)) return nanCarrying(bits);
    scratch.setUint32(0, bits);
    return scratch.getFloat32(0);
  },
  encode(value) {
    if (Number.isNaN(value)) return isF32Nan(bitsCarriedBy(value)) ? bitsCarriedBy(value) : 0x7fc00000;
    scratch.setFloat32(0, value);
    return scratch.getUint32(0);
  },
};

const F16: Codec = {
  decode(bits) {
    if (isF16Nan(bits & 0xffff)) return nanCarrying(bits & 0xffff);
    return SMALL_FLOATS.f16.values()[bits & 0xffff];
  },
  encode(value) {
    if (Number.isNaN(value)) return isF16Nan(bitsCarriedBy(value)) ? bitsCarriedBy(value) : 0x7e00;
    return SMALL_FLOATS.f16.toBits(value);
  },
};

/** The f32 that the bits of an f16 stand for. A NaN keeps its payload, as it does on most hardware. */
export function widenHalf(bits: number): number {
  return isF16Nan(bits)
    ? F32.decode((((bits & 0x8000) << 16) | 0x7f800000 | ((bits & 0x3ff) << 13)) >>> 0)
    : F16.decode(bits);
}

/** The bits of the f16 that is nearest to an f32. It undoes `widenHalf`. */
export function narrowToHalf(value: number): number {
  if (!Number.isNaN(value)) return F16.encode(value);
  const bits = F32.encode(value);
  return ((bits >>> 16) & 0x8000) | 0x7c00 | ((bits >>> 13) & 0x3ff || 0x200);
}

const U32: Codec = { decode: (bits) => bits >>> 0, encode: (value) => value >>> 0 };
const I32: Codec = { decode: (bits) => bits | 0, encode: U32.encode };

export const CODECS: Record<ScalarName, Codec> = {
  bool: U32,
  u32: U32,
  i32: I32,
  f32: F32,
  f16: F16,
  'abstract-int': I32,
  'abstract-float': F32,
};
