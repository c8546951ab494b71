// The behaviours that relaxed-SIMD instructions may have, grouped into named machines.

import { UsageError } from '../../../src/errors.js';
import { relaxedInstructionsOf, type WasmModule } from '../../../src/wasm/binary/module.js';

/** Each family of instructions, and what each of its choices means. */
const MEANINGS = {
  madd: { unfused: 'madd rounds twice', fused: 'madd is fused' },
  dot: {
    'signed-saturating': 'the dot reads its second operand as signed and saturates each pair',
    'signed-wrapping': 'the dot reads its second operand as signed and wraps each pair at 16 bits',
    'signed-wide': 'the dot reads its second operand as signed and sums in the width of its result',
    'unsigned-saturating': 'the dot reads its second operand as unsigned and saturates each pair',
    'unsigned-wrapping': 'the dot reads its second operand as unsigned and wraps each pair at 16 bits',
    'unsigned-wide': 'the dot reads its second operand as unsigned and sums in the width of its result',
  },
  swizzle: { zero: 'a swizzle index above 15 gives 0', modulo: 'a swizzle index from 16 to 127 wraps' },
  truncSigned: {
    saturate: 'a signed trunc saturates, and NaN gives 0',
    least: 'a signed trunc out of range gives 0x80000000',
  },
  truncUnsigned: {
    saturate: 'an unsigned trunc saturates, and NaN gives 0',
    greatest: 'an unsigned trunc out of range gives 0xffffffff',
    'next-greatest': 'an unsigned trunc out of range gives 0xfffffffe',
    half: 'an unsigned trunc out of range gives 0x80000000',
  },
  laneselect: {
    bits: 'laneselect takes each bit of the mask',
    sign: "laneselect takes each lane's top bit",
    blend: "laneselect takes each lane's top bit, or in 16-bit lanes each byte's",
  },
  minMax: {
    nan: 'min and max pass a NaN on',
    first: 'min and max give their first operand for a NaN or two zeros',
    second: 'min and max give their second operand for a NaN or two zeros',
    number: 'min and max ignore a NaN',
  },
  q15mulr: { saturate: 'q15mulr saturates', wrap: 'q15mulr wraps' },
} as const;

export type RelaxedGroup = keyof typeof MEANINGS;
export type Machine = { readonly [F in RelaxedGroup]: keyof (typeof MEANINGS)[F] };

const DETERMINISTIC: Machine = {
  madd: 'unfused',
  dot: 'signed-saturating',
  swizzle: 'zero',
  truncSigned: 'saturate',
  truncUnsigned: 'saturate',
  laneselect: 'bits',
  minMax: 'nan',
  q15mulr: 'saturate',
};

const X86: Machine = {
  madd: 'unfused',
  dot: 'unsigned-saturating',
  swizzle: 'modulo',
  truncSigned: 'least',
  truncUnsigned: 'greatest',
  laneselect: 'blend',
  minMax: 'second',
  q15mulr: 'wrap',
};

/** Between them they make every choice. Case ids hold these names, so neither they nor their order may change. */
const MACHINES: ReadonlyMap<string, Machine> = new Map([
  ['x86-sse', X86],
  ['x86-avx2', { ...X86, madd: 'fused' }],
  ['x86-vnni', { ...X86, madd: 'fused', dot: 'unsigned-wide' }],
  ['arm', { ...DETERMINISTIC, madd: 'fused', dot: 'signed-wrapping' }],
  ['arm-dot', { ...DETERMINISTIC, madd: 'fused', dot: 'signed-wide' }],
  ['deterministic', DETERMINISTIC],
  ['other-1', { ...DETERMINISTIC, dot: 'unsigned-wrapping', truncUnsigned: 'next-greatest', minMax: 'first' }],
  ['other-2', { ...DETERMINISTIC, truncUnsigned: 'half', laneselect: 'sign', minMax: 'number' }],
]);

const PATTERNS: Readonly<Record<RelaxedGroup, RegExp>> = {
  madd: /relaxed_n?madd/,
  dot: /relaxed_dot/,
  swizzle: /relaxed_swizzle/,
  truncSigned: /relaxed_trunc_\w+_s/,
  truncUnsigned: /relaxed_trunc_\w+_u/,
  laneselect: /relaxed_laneselect/,
  minMax: /relaxed_(min|max)/,
  q15mulr: /relaxed_q15mulr/,
};
const FAMILIES = Object.keys(PATTERNS) as RelaxedGroup[];

export const familyOf = (instruction: string): RelaxedGroup | undefined =>
  FAMILIES.find((family) => PATTERNS[family].test(instruction));

export function machineNamed(name: string): Machine {
  const machine = MACHINES.get(name);
  if (machine) return machine;
  throw new UsageError(`"${name}" is no relaxed-SIMD behaviour. Choose from ${[...MACHINES.keys()].join(', ')}`);
}

/** Finding them reads the whole module, and every relaxed case asks. */
const heldFamilies = new WeakMap<WasmModule, Set<RelaxedGroup | undefined>>();

/** Describes the module's relaxed instructions as the named machine runs them. */
export function describeRelaxed(module: WasmModule, name: string): string {
  const machine = machineNamed(name);
  const held = heldFamilies.get(module) ?? new Set([...relaxedInstructionsOf(module)].map(familyOf));
  heldFamilies.set(module, held);
  return FAMILIES.filter((family) => held.has(family))
    .map((family) => (MEANINGS[family] as Record<string, string>)[machine[family]])
    .join('; ');
}

/** The machines that differ for this module. There is none if it has no relaxed instruction. */
export function relaxedBehaviours(module: WasmModule): { name: string; description: string }[] {
  const all = [...MACHINES.keys()].map((name) => ({ name, description: describeRelaxed(module, name) }));
  return all.filter((one) => one.description && one === all.find((first) => first.description === one.description));
}
