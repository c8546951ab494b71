// What the harness's suites do not reach: names, kernel choice, whole ranges of values, and the limits of memory.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CURVES } from '#harness/reference/activations.js';
import { range } from '#src/integers.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { decode, encode, input } from '#src/tensor/index.js';
import { defaultKernelName, neighbours } from '#src/wasm/choose.js';
import { wasmFamily } from '#src/wasm/family.js';
import { kLoopTemplate } from '#src/wasm/generate/k-loop.js';
import { infoOf, moduleNameOf, nameOf, parseName } from '#src/wasm/names.js';
import { SHIPPED_NAMES } from '#src/wasm/shipped.js';
import { refuses, rejection, sameValues } from '../../support/assertions.js';
import { scratchFolder } from '../../support/folders.js';
import { runProgram } from './helpers.js';

const backend = createWasmBackend();

function viewOf(type, lengths, strides, bytes, on = backend) {
  const buffer = on.allocate(bytes.length);
  on.write(buffer, 0, bytes);
  return { backend: on, descriptor: { type, lengths, strides }, buffer, byteOffset: 0 };
}

const rowOf = (type, values) => viewOf(type, [1, values.length], [0, 1], encode(type, values));
const valuesOf = async ({ descriptor, buffer }) =>
  decode(descriptor.type, await backend.read(buffer), descriptor.lengths[1]);

async function mapped(name, tile, ops, type) {
  const n = tile.descriptor.lengths[1];
  const c = rowOf(type, new Float64Array(n));
  await runProgram(backend, name, { m: 1, n, ops: [{ op: 'load-tile', tile }, ...ops, { op: 'store', c }] });
  return valuesOf(c);
}

const EVERY_PATTERN = new Uint8Array(Uint16Array.from(range(65536)).buffer);

for (const type of ['f16', 'bf16']) {
  test(`every ${type} widens exactly, and every value at and beside a tie narrows to nearest even`, async () => {
    const all = decode(type, EVERY_PATTERN, 65536);
    sameValues(await mapped('wasm_f32_1x24', viewOf(type, [1, 65536], [0, 1], EVERY_PATTERN), [], 'f32'), all);
    const ties = Float32Array.from(all.subarray(1), (value, index) => (all[index] + value) / 2);
    ties.set([65520, -65520, 3.4e38, Infinity], 100);
    for (const step of [-1, 0, 1]) {
      const values = new Float32Array(new Uint32Array(ties.buffer).map((bits) => bits + step).buffer);
      const expected = decode(type, encode(type, values), values.length);
      sameValues(await mapped('wasm_f32_1x24', rowOf('f32', values), [], type), expected, type, { signedZero: true });
    }
  });
}

test('the dot form reads every f16, as a weight and as the scale of a block', async () => {
  const n = 65536;
  const a = rowOf(
    'f32',
    range(32).map((p) => Number(p === 0)),
  );
  const c = rowOf('f32', new Float64Array(n));
  for (const [type, size, marker] of [
    ['f16', 64, []],
    ['q8_0', 34, [1]],
  ]) {
    const bytes = new Uint8Array(n * size);
    for (const col of range(n)) bytes.set([col & 255, col >> 8, ...marker], col * size);
    const b = viewOf(type, [32, n], [1, 32], bytes);
    await runProgram(backend, `wasm_${type}_1x4_dot`, {
      m: 1,
      n,
      ops: [
        { op: 'matmul', a, b },
        { op: 'store', c },
      ],
    });
    // An infinite scale also multiplies the block's zeros.
    const expected = decode('f16', EVERY_PATTERN, n).map((value) => (type === 'f16' ? value : value + 0 * value));
    sameValues(await valuesOf(c), expected, type);
  }
});

test("a block's infinite scale gives infinity, not NaN", async () => {
  const a = rowOf('f32', Array(32).fill(1));
  const blocks = [0x7c, 0xfc, 0x7c, 0xfc].flatMap((high) => [0, high, ...Array(32).fill(1)]);
  const b = viewOf('q8_0', [32, 4], [1, 32], Uint8Array.from(blocks));
  for (const name of ['wasm_q8_0_1x4_dot', 'wasm_q8_0_4x8']) {
    const c = rowOf('f32', new Float64Array(4));
    const ops = [
      { op: 'matmul', a, b },
      { op: 'store', c },
    ];
    await runProgram(backend, name, { m: 1, n: 4, ops });
    sameValues(await valuesOf(c), [Infinity, -Infinity, Infinity, -Infinity], name);
  }
});

const ACTIVATIONS = {
  'gelu-erf': CURVES['gelu-erf'].at,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  tanh: Math.tanh,
  silu: (x) => x / (1 + Math.exp(-x)),
  gelu: (x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
};

for (const [name, type, bound, greatest] of [
  ['wasm_f32_4x8', 'f32', 2 ** -20, 3.4e38],
  ['wasm_f32_3x12_relaxed', 'f32', 2 ** -20, 3.4e38],
  ['wasm_f64_4x4', 'f64', 2 ** -40, Number.MAX_VALUE],
]) {
  test(`${name}'s activations keep their bound over the whole range`, async () => {
    const positive = [
      ...range(20_000).map((index) => index / 997),
      ...range(3000).map((index) => greatest / 1.3 ** index),
      88.5,
      709.5,
    ];
    const tile = rowOf(type, [...positive, ...positive.map((x) => -x)]);
    const inputs = await valuesOf(tile);
    for (const [op, reference] of Object.entries(ACTIVATIONS)) {
      const found = await mapped(name, tile, [{ op }], type);
      // Tighter than the promise: a large negative input must give nearly 0, not merely a small part of itself.
      const wrong = inputs.findIndex(
        (x, at) => !(Math.abs(found[at] - reference(x)) <= bound * Math.max(1, reference(x))),
      );
      assert.is(wrong, -1, `${op}(${inputs[wrong]}) gave ${found[wrong]}`);
    }
  });
}

async function checkProduct(on, kernel, [m, n, k], columnMajor = false) {
  const operand = (lengths, type, seed) => {
    const values = range(lengths[0] * lengths[1]).map((index) => ((index * seed) % 7) - (type === 'u8' ? -200 : 3));
    const builder = input(lengths).type(type);
    return [values, (columnMajor ? builder.columnMajor() : builder).custom(values).device(on)];
  };
  const [[left, a], [right, b]] = [operand([m, k], kernel.types.a, 3), operand([k, n], kernel.types.b, 5)];
  const c = input([m, n]).type(kernel.types.acc).zeros().device(on);
  await runProgram(on, kernel, {
    m,
    n,
    ops: [
      { op: 'matmul', a, b },
      { op: 'store', c },
    ],
  });
  const cell = (index) =>
    range(k).reduce((sum, p) => sum + left[Math.floor(index / n) * k + p] * right[p * n + (index % n)], 0);
  sameValues((await c.read()).values, range(m * n).map(cell), kernel.name);
}

const MIXES = { f32: ['f32', 'f16', 'bf16'], f64: ['f64', 'f32'], i32: ['i32', 'i16', 'i8', 'u8'] };

test('the choice for any types and layout is right, and needs no compiler', async () => {
  const precompiled = new Set(SHIPPED_NAMES.map(moduleNameOf));
  const mixes = Object.entries(MIXES).flatMap(([acc, types]) =>
    types.flatMap((a) => types.map((b) => ({ a, b, acc, c: acc }))),
  );
  // A's type decides the accumulator's.
  for (const types of mixes.filter(({ a, acc }) => acc !== 'f64' || a === 'f64')) {
    for (const [m, n, k] of [
      [1, 37, 24],
      [37, 1, 19],
      [9, 13, 21],
      [24, 24, 16],
    ]) {
      for (const columnMajor of [false, true]) {
        const layouts = {
          a: { strides: columnMajor ? [1, m] : [k, 1] },
          b: { strides: columnMajor ? [1, k] : [n, 1] },
        };
        const kernel = await wasmFamily.choose(backend, { m, n, k }, types, layouts);
        assert.ok(precompiled.has(moduleNameOf(kernel.name)), kernel.name);
        assert.equal([kernel.types.a, kernel.types.b, kernel.types.acc], [types.a, types.b, types.acc]);
        await checkProduct(backend, kernel, [m, n, k], columnMajor);
      }
    }
  }
});

test('without relaxed SIMD no relaxed kernel is chosen or run', async () => {
  const plain = createWasmBackend({ relaxedSimd: false });
  const [shape, { types }] = [{ m: 96, n: 96, k: 96 }, infoOf('wasm_f32_4x8')];
  assert.match(defaultKernelName(backend, shape, types), 'relaxed');
  assert.not.match(defaultKernelName(plain, shape, types), 'relaxed');
  assert.is(defaultKernelName(backend, { ...shape, m: 1 }, types), 'wasm_f32_1x24_relaxed');
  assert.is(defaultKernelName(plain, { ...shape, m: 1 }, types), 'wasm_f32_1x24');
  assert.is(
    (await rejection(runProgram(plain, 'wasm_f32_4x8_relaxed', { m: 1, n: 1, ops: [] }))).name,
    'UnavailableError',
  );
});

test('names read back as they were written, and wrong ones say why', async () => {
  for (const name of SHIPPED_NAMES.flatMap((shipped) => [shipped, ...neighbours(shipped)])) {
    assert.is(nameOf(parseName(name)), name);
  }
  await refuses(() => wasmFamily.load('wasm_f32'), /no wasm kernel is named 'wasm_f32'/);
  await refuses(() => wasmFamily.load('wasm_f32_64x64'), /1024 vectors of accumulators/);
  await refuses(() => wasmFamily.load('wasm_i8xf32_4x4'), /i32 accumulators take operands of/);
  await refuses(() => kLoopTemplate({ mr: 0, nr: 4 }), /whole numbers from 1 up/);
});

test('operands and scratch may lie past 2 GiB', async () => {
  const high = createWasmBackend();
  high.allocate(2 ** 31 - 65536 - 256);
  for (const name of ['wasm_f32_4x8', 'wasm_f32_2x8_handwritten_u2', 'wasm_i8_1x4_dot']) {
    await checkProduct(high, await wasmFamily.load(name), [9, 13, 600]);
  }
});

test('scratch stays within 4 MiB whatever the shape, and is all given back', async () => {
  const one = rowOf('f64', [0]);
  const broadcast = (type, lengths) => ({ ...one, descriptor: { type, lengths, strides: [0, 0] } });
  const before = backend.bytesInUse;
  for (const name of SHIPPED_NAMES) {
    const kernel = await wasmFamily.load(name);
    for (const [m, n, k] of [
      [1e6, 1e6, 1e6],
      [1, 1e7, 4096],
      [1e6, 1e6, 32],
      [1e7, 1, 1e5],
    ]) {
      const matmul = { op: 'matmul', a: broadcast(kernel.types.a, [m, k]), b: broadcast(kernel.types.b, [k, n]) };
      const ops = [matmul, matmul, { op: 'store', c: broadcast(kernel.types.c, [m, n]) }];
      const plan = await wasmFamily.lower(backend, kernel, [{ m, n, ops }]);
      assert.ok(backend.bytesInUse - before < 2 ** 22, `${name} at ${m}×${n}×${k}`);
      plan.dispose();
      await refuses(() => plan.run(), /has been disposed/);
    }
  }
  assert.is(backend.bytesInUse, before);
});

test('the hand-written kernel loads from its manifest as it is shipped', async () => {
  const name = SHIPPED_NAMES.find((shipped) => shipped.includes('handwritten'));
  const [loaded, shipped] = [await loadKernel(`assembly/kernels/${name}.kernel.json`), await wasmFamily.load(name)];
  for (const key of ['name', 'tile', 'types', 'features', 'module']) assert.equal(loaded[key], shipped[key]);
});

function loadLoop(tile, source) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'loop.ts'), source);
  writeFileSync(join(folder, 'loop.kernel.json'), JSON.stringify({ abi: 'fused', source: 'loop.ts', tile }));
  return loadKernel(join(folder, 'loop.kernel.json'));
}

test('the template works for tiles that are no whole vectors, or lie on their side', async () => {
  for (const tile of [
    { mr: 3, nr: 5, kr: 3 },
    { mr: 8, nr: 3 },
  ]) {
    const kernel = await loadLoop(tile, kLoopTemplate(tile));
    for (const columnMajor of [false, true]) await checkProduct(backend, kernel, [19, 23, 530], columnMajor);
  }
});

test("a user's mistakes are put in the user's terms", async () => {
  const tile = { mr: 1, nr: 8 };
  const errorOf = (from, to) => rejection(loadLoop(tile, kLoopTemplate(tile).replace(from, to)));
  assert.match((await errorOf('kLoop', 'other')).message, /loop\.ts: .* must have `export function kLoop\(k: i32/);
  assert.match((await errorOf('a: usize, b', 'extra: v128, a: usize, b')).message, /must have `export function kLoop/);
  assert.match((await errorOf(', acc0_1);\n}', ');\n}')).message, /loop\.ts:\d+:\d+: Expected 3 arguments, but got 2/);
  await refuses(() => loadLoop({ mr: 40, nr: 40 }, ''), /loop\.kernel\.json.*400 vectors/);
});

test.run();
