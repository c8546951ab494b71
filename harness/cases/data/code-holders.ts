// Which operands, scales and fields have so few codes that each can be tried, and how those are cut into bands.

import { range } from '../../../src/integers.js';
import { operandsOf } from '../../../src/kernel/ops/table.js';
import type { Scope } from '../../../src/manifest/expression.js';
import { bitsOf, codecOf, type FieldType, isFloatField } from '../../../src/manifest/fields/field-type.js';
import { decodedSides, fieldsOfSide, rangeOf, type Side } from '../../../src/manifest/fields/storage.js';
import { isBlock } from '../../../src/tensor/element-type.js';
import type { Random } from '../../../src/tensor/random.js';
import { effectOf, hasEffect } from '../../model/effects.js';
import type { Formula } from '../../model/problem.js';
import { FORMATS, fieldFormat } from '../../reference/formats.js';
import type { Range } from './draft.js';
import { divisorsIn, nominalScope } from './fields/estimate.js';
import { storedFormats } from './headroom.js';

export interface CodeHolder {
  name: string;
  /** The values of A or B, the scales of their blocks, a field that they are decoded from, or an epilogue's operand. */
  kind: 'values' | 'scales' | 'field' | 'term' | 'scaling';
  /** Its cells vary along m if this is `a`, and along n otherwise. */
  side: Side;
  type: FieldType;
  range?: Range;
}

const MOST_BITS = 16;
const MOST_BANDS = 12;
function fieldHolders({ storage }: Formula, scope?: Scope): CodeHolder[] {
  if (!storage) return [];
  // The other families give an integer field every value, and a divisor has no zero or least code to try.
  return decodedSides(storage).flatMap((side) =>
    fieldsOfSide(storage, side).flatMap((name): CodeHolder[] => {
      const field = storage.fields[name];
      if (!field || field.values || field.is !== undefined) return [];
      if (!isFloatField(field.type) || divisorsIn(storage).includes(name)) return [];
      return [{ name, kind: 'field', side, type: field.type, range: rangeOf(field, scope ?? nominalScope(storage)) }];
    }),
  );
}

export function codeHolders(formula: Formula, scope?: Scope): CodeHolder[] {
  const { steps, operands, storage } = formula;
  const isPlain = !storage && !Object.values(operands).some(({ type }) => isBlock(type));
  const ofOperands = steps.flatMap((step) =>
    operandsOf(step).flatMap(({ role, value: name }): CodeHolder[] => {
      if (typeof name !== 'string') return [];
      const [{ type, range, scaleRange, quantized }, kind] = [operands[name], effectOf(step)];
      const side = role === 'left' || role === 'row' ? 'a' : 'b';
      if (kind === 'matmul') {
        if (name !== side || quantized || storage?.decode[side] !== undefined) return [];
        if (!isBlock(type)) return [{ name, kind: 'values', side, type, range }];
        return [
          { name, kind: 'values', side, type: type === 'q4_0' ? 'i4' : 'i8', range },
          { name: `${name}.d`, kind: 'scales', side, type: 'f16', range: scaleRange },
        ];
      }
      if (!isPlain || role === 'scalar' || isBlock(type) || FORMATS[type].integer) return [];
      return kind === 'term' || kind === 'scaling' ? [{ name, kind, side, type, range }] : [];
    }),
  );
  return [...ofOperands, ...fieldHolders(formula, scope)].filter(({ type }) => bitsOf(type) <= MOST_BITS);
}

const codesByType = new Map<FieldType, Float32Array>();

/** Every finite value, −0 included, in order of magnitude. */
function codesOf(type: FieldType): Float32Array {
  const known = codesByType.get(type);
  if (known || type === 'f64') return known ?? new Float32Array();
  const [{ fromBits }, bits] = [codecOf(type), bitsOf(type)];
  const bySign = isFloatField(type) && type !== 'e8m0';
  const all = range(2 ** bits).map((at) => fromBits(bySign ? (at >> 1) | ((at & 1) << (bits - 1)) : at));
  const codes = Float32Array.from(all.filter(Number.isFinite));
  if (!isFloatField(type)) codes.sort((left, right) => Math.abs(left) - Math.abs(right));
  codesByType.set(type, codes);
  return codes;
}

/** The binary orders of magnitude that one case can keep in view, past the accumulator, the epilogue and the store. */
function ordersInView(formula: Formula): number {
  if (hasEffect(formula.steps, 'activation')) return 8;
  const formats = [FORMATS[formula.acc], ...storedFormats(formula)];
  return formats.some(({ integer, greatest }) => !integer && greatest <= FORMATS.f16.greatest) ? 14 : 64;
}

/** The codes that the holder's range allows, in bands of magnitude from the least. Each band takes cases of its own. */
export function bandsOfCodes(formula: Formula, { type, range: allowed }: CodeHolder): Float32Array[] {
  const [least, greatest] = allowed ?? [-Infinity, Infinity];
  const isAllowed = (code: number) => code >= least && code <= greatest && (least < 0 || !Object.is(code, -0));
  const codes = allowed ? codesOf(type).filter(isAllowed) : codesOf(type);
  const [smallest, largest] = [codes.find((code) => code !== 0), codes.at(-1)].map((code) => Math.abs(code || 1));
  const orders = Math.log2(largest / smallest);
  const count = Math.min(MOST_BANDS, Math.ceil(orders / ordersInView(formula)) || 1);
  const startOf = (band: number) => {
    const edge = smallest * 2 ** ((orders * band) / count);
    return band === 0 ? 0 : band === count ? codes.length : codes.findIndex((code) => Math.abs(code) >= edge);
  };
  return range(count)
    .map((band) => codes.subarray(startOf(band), startOf(band + 1)))
    .filter(({ length }) => length > 0);
}

/** A prime that divides the length of no band, so that its multiples visit each code once, far from the one before. */
const SCATTER = 104_729;

/** From `from` on, each code in turn. Without it, a sample that favours the ends and the subnormals. */
export function drawCodes(codes: Float32Array, type: FieldType, random: Random, from?: number): () => number {
  let turn = from ?? 0;
  if (from !== undefined) return () => codes[(turn++ * SCATTER) % codes.length];
  const firstNormal = codes.findIndex((code) => Math.abs(code) >= fieldFormat(type).smallestNormal);
  const normal = firstNormal < 0 ? codes.length : firstNormal;
  const edges = [0, 1, 2, 3, normal - 2, normal - 1, normal, normal + 1, codes.length - 2, codes.length - 1];
  const ends = [...new Set(edges)].filter((at) => at >= 0 && at < codes.length);
  return () => {
    const chance = random.uniform();
    if (chance < 0.4) return codes[random.pick(ends)];
    return codes[random.integer(0, (chance < 0.6 && normal > 0 ? normal : codes.length) - 1)];
  };
}
