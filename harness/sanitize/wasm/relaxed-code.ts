// Replaces each relaxed-SIMD instruction with a function of ordinary instructions that behaves as one machine does.

import { range } from '../../../src/integers.js';
import type { ValueType } from '../../../src/wasm/binary/cursor.js';
import { assemble } from '../../../src/wasm/binary/encode.js';
import type { Instruction } from '../../../src/wasm/binary/instructions.js';
import type { WasmFunction } from '../../../src/wasm/binary/module.js';
import type { HookedEditor } from './hooks.js';
import { familyOf, type Machine, type RelaxedGroup } from './relaxed.js';

// A replacement has six vector locals: its operands, and then spares.
const LOCALS = 6;
const [A, B, C] = range(3).map((local) => `local.get ${local}`);

/** Interleaving is by bytes: `shuffle(size, pick)` takes lane `pick(i)` of the two vectors laid end to end. */
const shuffle = (size: number, pick: (lane: number) => number) =>
  `i8x16.shuffle ${range(16)
    .map((byte) => pick(Math.floor(byte / size)) * size + (byte % size))
    .join(' ')}`;
const splat = (shape: string, value: number) =>
  `${shape[0] === 'f' ? shape.slice(0, 3) : 'i32'}.const ${value} ${shape}.splat`;

/**
 * Two lanes of an f32 fma. The product is exact in f64. The sum is rounded to odd, by stepping back if it was
 * rounded outwards and setting its last bit if it is inexact, so that narrowing it rounds as if for the first time.
 */
function fusedHalf(half: number): string {
  const widen = (operand: string) => `${operand} ${operand} ${shuffle(8, () => half)} f64x2.promote_low_f32x4`;
  const [product, sum, error] = [3, 4, 5].map((local) => `local.get ${local}`);
  const ofAddend = `${sum} ${product} f64x2.sub`;
  return `${widen(A)} ${widen(B)} f64x2.mul local.tee 3 ${widen(C)} f64x2.add local.set 4
    ${product} ${sum} ${ofAddend} f64x2.sub f64x2.sub ${widen(C)} ${ofAddend} f64x2.sub f64x2.add local.set 5
    ${sum} ${sum} ${error} f64x2.mul ${splat('f64x2', 0)} f64x2.lt i64x2.add
    ${error} f64x2.abs ${splat('f64x2', 0)} f64x2.gt i32.const 63 i64x2.shr_u v128.or
    f32x4.demote_f64x2_zero`;
}

function madd(name: string, shape: string, machine: Machine, editor: HookedEditor): string {
  const negate = name.endsWith('nmadd') ? `${A} ${shape}.neg local.set 0` : '';
  if (machine.madd === 'unfused') return `${negate} ${A} ${B} ${shape}.mul ${C} ${shape}.add`;
  if (shape === 'f32x4') return `${negate} ${fusedHalf(0)} ${fusedHalf(1)} ${shuffle(8, (lane) => lane * 2)}`;
  const lanes = range(2).map((lane) => {
    const operands = [A, B, C].map((operand) => `${operand} f64x2.extract_lane ${lane}`);
    return `${operands.join(' ')} ${editor.calls.fma} f64x2.replace_lane ${lane}`;
  });
  return `${negate} ${A} ${lanes.join(' ')}`;
}

function dot(_name: string, shape: string, machine: Machine): string {
  const [sign, sums] = machine.dot.split('-');
  const byte = (operand: string, odd: boolean, kind: string) =>
    `${operand} ${odd ? '' : 'i32.const 8 i16x8.shl'} i32.const 8 i16x8.shr_${kind}`;
  // Each product fits 16 bits, whether or not the second operand has a sign.
  const [even, odd] = [false, true].map((which) => `${byte(A, which, 's')} ${byte(B, which, sign[0])} i16x8.mul`);
  const widen = 'i32x4.extadd_pairwise_i16x8_s';
  if (shape === 'i32x4' && sums === 'wide') return `${even} ${widen} ${odd} ${widen} i32x4.add ${C} i32x4.add`;
  // A machine with a wide dot has only its narrow one for the form without an accumulator.
  const saturates = sums === 'saturating' || machine.dot === 'unsigned-wide';
  const pairs = `${even} ${odd} i16x8.add${saturates ? '_sat_s' : ''}`;
  return shape === 'i32x4' ? `${pairs} ${widen} ${C} i32x4.add` : pairs;
}

const OUT_OF_RANGE = { least: -(2 ** 31), half: -(2 ** 31), greatest: -1, 'next-greatest': -2 };

function trunc(name: string, _shape: string, machine: Machine): string {
  const signed = familyOf(name) === 'truncSigned';
  const choice = signed ? machine.truncSigned : machine.truncUnsigned;
  const saturated = `${A} ${name.replace('relaxed_trunc', 'trunc_sat')}`;
  if (choice === 'saturate') return saturated;
  const from = name.includes('f64x2') ? 'f64x2' : 'f32x4';
  const [least, beyond] = signed ? [-(2 ** 31), 2 ** 31] : [0, 2 ** 32];
  const inRange = `${A} ${from}.trunc ${splat(from, least)} ${from}.ge ${A} ${splat(from, beyond)} ${from}.lt v128.and`;
  // Two doubles fill the low lanes, and the high ones stay zero.
  const narrow = from === 'f64x2' ? `${splat('i32x4', -1)} ${shuffle(4, (lane) => lane * 2)}` : '';
  return `${saturated} ${splat('i32x4', OUT_OF_RANGE[choice])} ${inRange} ${narrow} v128.bitselect`;
}

function minMax(name: string, shape: string, machine: Machine): string {
  const verb = name.slice(-3);
  const plain = `${A} ${B} ${shape}.${verb}`;
  const isNumber = (operand: string) => `${operand} ${operand} ${shape}.eq`;
  return {
    nan: plain,
    first: `${A} ${B} ${shape}.p${verb}`,
    second: `${B} ${A} ${shape}.p${verb}`,
    number: `${plain} ${A} ${isNumber(B)} v128.bitselect ${B} ${isNumber(A)} v128.bitselect`,
  }[machine.minMax];
}

type Emitter = (name: string, shape: string, machine: Machine, editor: HookedEditor) => string;

const EMITTERS: Readonly<Record<RelaxedGroup, Emitter>> = {
  madd,
  dot,
  truncSigned: trunc,
  truncUnsigned: trunc,
  minMax,
  swizzle: (_name, shape, { swizzle }) =>
    `${A} ${B} ${swizzle === 'modulo' ? `${splat(shape, 0x8f)} v128.and` : ''} i8x16.swizzle`,
  laneselect(_name, shape, { laneselect }) {
    // x86 has no blend of 16-bit lanes by a mask. A shift counts modulo the width, so −1 spreads any lane's top bit.
    const lanes = laneselect === 'blend' && shape === 'i16x8' ? 'i8x16' : shape;
    return `${A} ${B} ${C} ${laneselect === 'bits' ? '' : `i32.const -1 ${lanes}.shr_s`} v128.bitselect`;
  },
  q15mulr(_name, shape, { q15mulr }) {
    const saturated = `${A} ${B} i16x8.q15mulr_sat_s`;
    const [first, second] = [A, B].map((operand) => `${operand} ${splat(shape, -32768)} i16x8.eq`);
    return q15mulr === 'saturate' ? saturated : `${saturated} ${first} ${second} v128.and v128.xor`;
  },
};

const arityOf = (name: string) => (name.includes('trunc') ? 1 : /madd|laneselect|_add_/.test(name) ? 3 : 2);
const vectors = (count: number): ValueType[] => Array(count).fill('v128');

/** Gives a function that rewrites one function's instructions. The module gains one replacement for each opcode. */
export function relaxedRewriter(editor: HookedEditor, machine: Machine) {
  const calls = new Map<string, number[]>();
  const callFor = (name: string, family: RelaxedGroup) => {
    const params = vectors(arityOf(name));
    const code = EMITTERS[family](name, name.split('.')[0], machine, editor);
    return assemble(`call ${editor.addFunction({ params, results: ['v128'] }, vectors(LOCALS - params.length), code)}`);
  };
  return (owner: WasmFunction, instructions: readonly Instruction[]): void => {
    for (const { opcode, start, end } of instructions) {
      const family = opcode.name.includes('.relaxed_') && familyOf(opcode.name);
      if (!family) continue;
      const bytes = calls.get(opcode.name) ?? callFor(opcode.name, family);
      calls.set(opcode.name, bytes);
      editor.splice(owner, { start, end, bytes });
    }
  };
}
