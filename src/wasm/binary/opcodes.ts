// Every known instruction: its name, its code, its immediates and the memory that it touches.

import type { ValueType } from './cursor.js';
import type { Immediates } from './instructions.js';

/** What a load, a store or an atomic does to memory. */
export interface Access {
  bytes: number;
  writes: boolean;
  /** The operands that lie above the address on the stack. */
  above: readonly ValueType[];
}

export interface Opcode {
  name: string;
  /** 0 for a one-byte instruction. */
  prefix: number;
  code: number;
  immediates: Immediates;
  access?: Access;
}

const each = (type: string, names: string) => names.replace(/[^\s-]+/g, (name) => `${type}.${name}`);
const both = (names: string, ...types: string[]) => types.map((type) => each(type, names)).join(' ');

const INTEGER_TESTS = 'eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u';
const FLOAT_TESTS = 'eq ne lt gt le ge';
const INTEGER_ARITHMETIC = 'clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr';
const NARROW_ARITHMETIC = 'shl shr_s shr_u add add_sat_s add_sat_u sub sub_sat_s sub_sat_u';
const CONVERT = 'convert_i32_s convert_i32_u convert_i64_s convert_i64_u';
const TRUNC = 'trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u';
const halves = (name: string, from: string) =>
  `${name}_low_${from}_s ${name}_high_${from}_s ${name}_low_${from}_u ${name}_high_${from}_u`;
const wideArithmetic = (from: string) =>
  `abs neg - all_true bitmask - - ${halves('extend', from)} shl shr_s shr_u add - - sub`;
const atomics = (stem: string, tail: string, narrow: string) =>
  ['i32.', 'i64.', 'i32.8', 'i32.16', 'i64.8', 'i64.16', 'i64.32']
    .map((form) => `${form.slice(0, 4)}atomic.${stem}${form.slice(4)}${tail}${form.length > 4 ? narrow : ''}`)
    .join(' ');

/** A prefix, a first code, and the names that count up from it. A dash is a gap. */
const RUNS: readonly (readonly [number, number, string])[] = [
  [0, 0x00, 'unreachable nop block loop if else try catch throw rethrow throw_ref end br br_if br_table return'],
  [0, 0x10, 'call call_indirect return_call return_call_indirect call_ref return_call_ref - - delegate catch_all'],
  [0, 0x1a, 'drop select select_typed - - try_table local.get local.set local.tee global.get global.set'],
  [0, 0x25, `table.get table.set - ${both('load', 'i32', 'i64', 'f32', 'f64')}`],
  [0, 0x2c, `${both('load8_s load8_u load16_s load16_u', 'i32', 'i64')} i64.load32_s i64.load32_u`],
  [0, 0x36, `${both('store', 'i32', 'i64', 'f32', 'f64')} ${both('store8 store16', 'i32', 'i64')} i64.store32`],
  [0, 0x3f, `memory.size memory.grow ${both('const', 'i32', 'i64', 'f32', 'f64')}`],
  [0, 0x45, `${both(`eqz ${INTEGER_TESTS}`, 'i32', 'i64')} ${both(FLOAT_TESTS, 'f32', 'f64')}`],
  [0, 0x67, both(INTEGER_ARITHMETIC, 'i32', 'i64')],
  [0, 0x8b, both('abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign', 'f32', 'f64')],
  [0, 0xa7, `${each('i32', `wrap_i64 ${TRUNC}`)} ${each('i64', `extend_i32_s extend_i32_u ${TRUNC}`)}`],
  [0, 0xb2, `${each('f32', `${CONVERT} demote_f64`)} ${each('f64', `${CONVERT} promote_f32`)}`],
  [0, 0xbc, 'i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64'],
  [0, 0xc0, `${both('extend8_s extend16_s', 'i32', 'i64')} i64.extend32_s`],
  [0, 0xd0, 'ref.null ref.is_null ref.func ref.eq ref.as_non_null br_on_null br_on_non_null'],

  [0xfc, 0x00, both(TRUNC.replaceAll('trunc', 'trunc_sat'), 'i32', 'i64')],
  [0xfc, 0x08, `memory.init data.drop memory.copy memory.fill table.init elem.drop`],
  [0xfc, 0x0e, each('table', 'copy grow size fill')],

  [0xfd, 0x00, each('v128', 'load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u')],
  [0xfd, 0x07, each('v128', 'load8_splat load16_splat load32_splat load64_splat store const')],
  [0xfd, 0x0d, `i8x16.shuffle i8x16.swizzle ${both('splat', 'i8x16', 'i16x8', 'i32x4', 'i64x2', 'f32x4', 'f64x2')}`],
  [0xfd, 0x15, both('extract_lane_s extract_lane_u replace_lane', 'i8x16', 'i16x8')],
  [0xfd, 0x1b, both('extract_lane replace_lane', 'i32x4', 'i64x2', 'f32x4', 'f64x2')],
  [0xfd, 0x23, `${both(INTEGER_TESTS, 'i8x16', 'i16x8', 'i32x4')} ${both(FLOAT_TESTS, 'f32x4', 'f64x2')}`],
  [0xfd, 0x4d, each('v128', 'not and andnot or xor bitselect any_true load8_lane load16_lane load32_lane load64_lane')],
  [0xfd, 0x58, each('v128', 'store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero')],
  [0xfd, 0x5e, 'f32x4.demote_f64x2_zero f64x2.promote_low_f32x4'],
  [0xfd, 0x60, each('i8x16', 'abs neg popcnt all_true bitmask narrow_i16x8_s narrow_i16x8_u')],
  [0xfd, 0x67, each('f32x4', 'ceil floor trunc nearest')],
  [0xfd, 0x6b, `${each('i8x16', NARROW_ARITHMETIC)} f64x2.ceil f64x2.floor`],
  [0xfd, 0x76, `${each('i8x16', 'min_s min_u max_s max_u')} f64x2.trunc i8x16.avgr_u`],
  [0xfd, 0x7c, each('i16x8', 'extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u')],
  [0xfd, 0x7e, each('i32x4', 'extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u')],
  [0xfd, 0x80, each('i16x8', 'abs neg q15mulr_sat_s all_true bitmask narrow_i32x4_s narrow_i32x4_u')],
  [0xfd, 0x87, each('i16x8', `${halves('extend', 'i8x16')} ${NARROW_ARITHMETIC}`)],
  [0xfd, 0x94, `f64x2.nearest ${each('i16x8', `mul min_s min_u max_s max_u - avgr_u ${halves('extmul', 'i8x16')}`)}`],
  [0xfd, 0xa0, each('i32x4', wideArithmetic('i16x8'))],
  [0xfd, 0xb5, each('i32x4', `mul min_s min_u max_s max_u dot_i16x8_s - ${halves('extmul', 'i16x8')}`)],
  [0xfd, 0xc0, each('i64x2', wideArithmetic('i32x4'))],
  [0xfd, 0xd5, each('i64x2', `mul eq ne lt_s gt_s le_s ge_s ${halves('extmul', 'i32x4')}`)],
  [0xfd, 0xe0, both('abs neg - sqrt add sub mul div min max pmin pmax', 'f32x4', 'f64x2')],
  [0xfd, 0xf8, 'i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u'],
  [0xfd, 0xfc, each('i32x4', 'trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero')],
  [0xfd, 0xfe, 'f64x2.convert_low_i32x4_s f64x2.convert_low_i32x4_u'],

  [0xfd, 0x100, 'i8x16.relaxed_swizzle i32x4.relaxed_trunc_f32x4_s i32x4.relaxed_trunc_f32x4_u'],
  [0xfd, 0x103, each('i32x4', 'relaxed_trunc_f64x2_s_zero relaxed_trunc_f64x2_u_zero')],
  [0xfd, 0x105, both('relaxed_madd relaxed_nmadd', 'f32x4', 'f64x2')],
  [0xfd, 0x109, both('relaxed_laneselect', 'i8x16', 'i16x8', 'i32x4', 'i64x2')],
  [0xfd, 0x10d, both('relaxed_min relaxed_max', 'f32x4', 'f64x2')],
  [0xfd, 0x111, 'i16x8.relaxed_q15mulr_s i16x8.relaxed_dot_i8x16_i7x16_s i32x4.relaxed_dot_i8x16_i7x16_add_s'],

  [0xfe, 0x00, 'memory.atomic.notify memory.atomic.wait32 memory.atomic.wait64 atomic.fence'],
  [0xfe, 0x10, `${atomics('load', '', '_u')} ${atomics('store', '', '')}`],
  [0xfe, 0x1e, 'add sub and or xor xchg cmpxchg'.replace(/\S+/g, (name) => atomics('rmw', `.${name}`, '_u'))],
];

/** The first pattern that matches decides. Loads, stores and atomics are found by `accessOf`. */
const IMMEDIATES: readonly (readonly [RegExp, Immediates])[] = [
  [/^(block|loop|if|try)$/, 'block'],
  [/^try_table$/, 'try-table'],
  [/^br_table$/, 'labels'],
  [/^select_typed$/, 'types'],
  [/call_indirect$|^(memory|table)\.(init|copy)$/, 'two-indices'],
  [/^(i32|i64)\.const$|^ref\.null$/, 'integer'],
  [/^f32\.const$/, 'f32'],
  [/^f64\.const$/, 'f64'],
  [/^v128\.const$|shuffle$/, 'sixteen-bytes'],
  [/(extract|replace)_lane/, 'lane'],
  [/^(local|global|table|memory|data|elem|atomic)\.|^br|call|^(catch|throw|rethrow|delegate|ref\.func)$/, 'index'],
];

const WAITS: Readonly<Record<string, Access>> = {
  'memory.atomic.notify': { bytes: 4, writes: false, above: ['i32'] },
  'memory.atomic.wait32': { bytes: 4, writes: false, above: ['i32', 'i64'] },
  'memory.atomic.wait64': { bytes: 8, writes: false, above: ['i64', 'i64'] },
};

/** A name spells out the access: `v128.load16x4_s` reads 16×4 bits, and `i64.store` writes 64. */
function accessOf(name: string): Access | undefined {
  const match = /^(\w(\d+))\.(?:atomic\.)?(load|store|rmw)(\d+)?(?:x(\d))?/.exec(name);
  if (!match) return WAITS[name];
  const [, type, typeBits, verb, bits = typeBits, lanes = 1] = match;
  const writes = verb !== 'load';
  const operands = name.includes('cmpxchg') ? 2 : Number(writes || name.endsWith('_lane'));
  return { bytes: (Number(bits) * Number(lanes)) / 8, writes, above: Array(operands).fill(type) };
}

function describe(name: string, prefix: number, code: number): Opcode {
  const access = accessOf(name);
  if (access) return { name, prefix, code, access, immediates: name.endsWith('_lane') ? 'memory-lane' : 'memory' };
  return { name, prefix, code, immediates: IMMEDIATES.find(([pattern]) => pattern.test(name))?.[1] ?? 'none' };
}

const ALL = RUNS.flatMap(([prefix, first, names]) =>
  names.split(' ').flatMap((name, step) => (name === '-' ? [] : describe(name, prefix, first + step))),
);

export const OPCODES: ReadonlyMap<string, Opcode> = new Map(ALL.map((opcode) => [opcode.name, opcode]));
const BY_CODE = new Map(ALL.map((opcode) => [opcode.code * 256 + opcode.prefix, opcode]));

export const opcodeAt = (prefix: number, code: number): Opcode | undefined => BY_CODE.get(code * 256 + prefix);
