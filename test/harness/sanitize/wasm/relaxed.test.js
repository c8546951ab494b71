import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { fma, fmaByIntegers } from '#harness/sanitize/wasm/fma.js';
import { relaxedBehaviours } from '#harness/sanitize/wasm/relaxed.js';
import { WasmSanitizer } from '#harness/sanitize/wasm/sanitizer.js';
import { range } from '#src/integers.js';
import { readWasm } from '#src/wasm/binary/module.js';
import { wat } from '../../../support/wat.js';

function moduleOf(instruction, arity) {
  const loads = range(arity).map((operand) => `(v128.load (i32.const ${16 * operand}))`);
  const body = `(v128.store (i32.const 48) (${instruction} ${loads.join(' ')}))`;
  return readWasm(wat(`(module (memory (export "memory") 1) (func (export "f") ${body}))`));
}

/** Each operand is a typed array, which is repeated to fill its vector. */
function runner(module, relaxed, Result) {
  const { exports, call } = new WasmSanitizer(module, { relaxed }).instantiate({});
  return (...operands) => {
    for (const [index, lanes] of operands.entries()) {
      const bytes = new Uint8Array(lanes.buffer);
      new Uint8Array(exports.memory.buffer, index * 16).set(range(16).map((byte) => bytes[byte % bytes.length]));
    }
    assert.is(call('f', []), undefined);
    return [...new Result(exports.memory.buffer.slice(48, 64))];
  };
}

/** The first `lanes` of the result under each behaviour of the instruction. */
function outcomes(instruction, Result, lanes, ...operands) {
  const module = moduleOf(instruction, operands.length);
  const run = ({ name }) => [name, runner(module, name, Result)(...operands).slice(0, lanes)];
  return Object.fromEntries(relaxedBehaviours(module).map(run));
}

const [i8, i16, i32, f32, f64] = [Int8Array, Int16Array, Int32Array, Float32Array, Float64Array].map(
  (Type) =>
    (...values) =>
      Type.from(values),
);

test('a module without relaxed instructions has no behaviours', () => {
  assert.equal(relaxedBehaviours(moduleOf('f32x4.add', 2)), []);
});

test('madd and nmadd are fused or not', () => {
  for (const [shape, of, Result, small] of [
    ['f32x4', f32, Float32Array, 2 ** -13],
    ['f64x2', f64, Float64Array, 2 ** -30],
  ]) {
    const run = (verb, c) => outcomes(`${shape}.relaxed_${verb}`, Result, 1, of(1 + small), of(1 - small), of(c));
    assert.equal(run('madd', -1), { 'x86-sse': [0], 'x86-avx2': [-small * small] });
    assert.equal(run('nmadd', 1), { 'x86-sse': [0], 'x86-avx2': [small * small] });
  }
});

test('the fused f32 madd rounds once, where rounding through f64 would round twice', () => {
  const run = runner(moduleOf('f32x4.relaxed_madd', 3), 'arm', Float32Array);
  // The products are ±(2⁻²⁴ − 2⁻⁷⁰): just short of a tie.
  const [a, b, c] = [2 ** -24 + 2 ** -47, 1 - 2 ** -23, 1 + 2 ** -23];
  assert.equal(run(f32(a, -a, a, -a), f32(b), f32(c, c, -c, -c)), [c, c, -c, -c]);
  const special = run(f32(Infinity, 3e38, -0, Number.NaN), f32(2), f32(1, -3e38, -0, 1));
  assert.ok([Infinity, Math.fround(3e38), -0, Number.NaN].every((value, lane) => Object.is(value, special[lane])));
});

test('the f64 fma is exact at ties, overflow and underflow', () => {
  const [a, b, c] = [2 ** -53 + 2 ** -105, 1 - 2 ** -52, 1 + 2 ** -52];
  const known = [
    [a, b, c, c],
    [-a, b, c, c],
    [2 ** -53, 1, c, 1 + 2 ** -51],
    [Number.MAX_VALUE, 2, -Number.MAX_VALUE, Number.MAX_VALUE],
    [Number.MAX_VALUE, 2, 1, Infinity],
    [Number.MAX_VALUE, 2, -Infinity, -Infinity],
    [Number.MIN_VALUE, 0.5, Number.MIN_VALUE, 2 * Number.MIN_VALUE],
    [Number.MIN_VALUE, -0.25, 0, -0],
    [3, 2, -6, 0],
  ];
  for (const [x, y, z, sum] of known) assert.ok(Object.is(fma(x, y, z), sum), `${x} ${y} ${z}`);
  const value = fc.tuple(fc.double({ min: -2, max: 2, noNaN: true }), fc.integer({ min: -60, max: 60 }));
  const scaled = value.map(([digits, exponent]) => (1 + digits) * 2 ** exponent);
  const agrees = (x, y, z) => [z, -x * y, z - x * y].every((sum) => fma(x, y, sum) === fmaByIntegers(x, y, sum));
  fc.assert(fc.property(scaled, scaled, scaled, agrees), { seed: 1, numRuns: 5000 });
});

test('the dots read signed or unsigned bytes, and saturate, wrap or widen', () => {
  const run = (name, Result, ...rest) => outcomes(name, Result, 1, i8(-128), ...rest);
  const wide = (b) => Object.values(run('i32x4.relaxed_dot_i8x16_i7x16_add_s', Int32Array, i8(b), i32(1))).flat();
  // In order: x86-sse, x86-vnni, arm, arm-dot, deterministic, other-1.
  assert.equal(wide(-128), [-65535, -65535, -65535, 65537, 65535, -65535]);
  assert.equal(wide(-1), [-65535, -130559, 513, 513, 513, 513]);
  assert.equal(wide(127), Array(6).fill(-65023));
  const narrow = (b) => Object.values(run('i16x8.relaxed_dot_i8x16_i7x16_s', Int16Array, b)).flat();
  assert.equal(narrow(i8(-128)), [-32768, -32768, -32768, -32768, 32767, -32768]);
  assert.equal(narrow(i8(-1, 0)), [-32640, -32640, 128, 128, 128, -32640]);
});

test('swizzle, laneselect and q15mulr', () => {
  assert.equal(outcomes('i8x16.relaxed_swizzle', Int8Array, 3, i8(5, 6), i8(1, 17, -1)), {
    'x86-sse': [6, 6, 0],
    arm: [6, 0, 0],
  });
  assert.equal(outcomes('i16x8.relaxed_laneselect', Int16Array, 2, i16(-1), i16(0), i16(0x0081, -0x7fff)), {
    'x86-sse': [0x00ff, -256],
    arm: [0x0081, -0x7fff],
    'other-2': [0, -1],
  });
  assert.equal(outcomes('i16x8.relaxed_q15mulr_s', Int16Array, 2, i16(-32768), i16(-32768, -32767)), {
    'x86-sse': [-32768, 32767],
    arm: [32767, 32767],
  });
});

test('trunc differs only out of range', () => {
  const least = -(2 ** 31);
  assert.equal(outcomes('i32x4.relaxed_trunc_f32x4_s', Int32Array, 4, f32(-2.5, 2 ** 31, Number.NaN, least)), {
    'x86-sse': [-2, least, least, least],
    arm: [-2, 2 ** 31 - 1, 0, least],
  });
  assert.equal(outcomes('i32x4.relaxed_trunc_f64x2_u_zero', Int32Array, 4, f64(-0.5, -1)), {
    'x86-sse': [0, -1, 0, 0],
    arm: [0, 0, 0, 0],
    'other-1': [0, -2, 0, 0],
    'other-2': [0, least, 0, 0],
  });
});

test('min and max differ only for a NaN', () => {
  for (const [verb, plain] of [
    ['min', 1],
    ['max', 2],
  ]) {
    const found = outcomes(
      `f32x4.relaxed_${verb}`,
      Float32Array,
      4,
      f32(Number.NaN, 3, 1, 2),
      f32(4, Number.NaN, 2, 1),
    );
    const both = `${plain},${plain}`;
    assert.equal(Object.values(found).map(String), [
      `4,NaN,${both}`,
      `NaN,NaN,${both}`,
      `NaN,3,${both}`,
      `4,3,${both}`,
    ]);
  }
});

test.run();
