// What the interpreter's driver notes and changes, on shaders of a few lines.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Driver } from '#harness/sanitize/wgsl/driver.js';
import { sanitize } from './run-shader.js';

const shaderOf = (body, declarations = '') => `enable f16;
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(1) fn main() { ${body} }
${declarations}`;

/** What `expression` gives with the usual driver, and then under each freedom that it meets. */
async function resultsOf(expression, ...inputs) {
  const run = async (driver) => {
    const data = { x: Float32Array.from(inputs) };
    const { results, notChecked } = await sanitize(shaderOf(`x[0] = ${expression};`), { data }, { driver });
    assert.equal(notChecked, []);
    return results.x[0];
  };
  const usual = new Driver({ watchful: true });
  const results = [await run(usual)];
  for (const takes of usual.met.keys()) results.push(await run(new Driver({ watchful: true, takes })));
  return results.map(String);
}

const ROWS = [
  ['tanh(x[0])', [88], [1]],
  ['tanh(x[0])', [-89], [-1, NaN, 0.5]],
  ['f32(tanh(f16(x[0])))', [11], [1]],
  ['f32(cosh(f16(x[0])))', [12], [Infinity, NaN, 0.5]],
  ['1 / (1 + exp(x[0]))', [200], [0]],
  ['pow(x[0], 3)', [2], [8]],
  ['pow(x[0], 3)', [-2], [-8, NaN, 0.5]],
  ['x[0] * 0x1p100', [2 ** -130], [2 ** -30, 0]],
  ['x[0] + 1', [2 ** -130], [1]],
  ['f32(f16(x[0]))', [2 ** -15], [2 ** -15, 0]],
  ['f32(bitcast<u32>(x[0]))', [2 ** -149], [1]],
  ['quantizeToF16(x[0])', [2049], [2048]],
  ['f32(f16(x[0]) + f16(x[1]))', [2048, 3], [2052]],
  ['fma(x[0], x[0], x[1])', [4097, -(2 ** 24)], [8193, 8192]],
  ['max(x[0], 0)', [NaN], [NaN, 0]],
  ['f32(pack2x16float(unpack2x16float(u32(x[0]))))', [0xfc01], [0xfc01, 0x7e00]],
  ['f32(bitcast<u32>(bitcast<vec2h>(u32(x[0]))))', [0x7c01], [0x7c01, 0x7e00]],
];

for (const [expression, inputs, expected] of ROWS) {
  test(`${expression} of ${inputs} gives ${expected.join(' or ')}`, async () => {
    assert.equal(await resultsOf(expression, ...inputs), expected.map(String));
  });
}

async function warnsOf(body) {
  const driver = new Driver({ watchful: false });
  const declarations = 'struct S { a: f32, b: f32 } fn fill(p: ptr<function, S>) { *p = S(1, 2); }';
  const { notChecked } = await sanitize(shaderOf(body, declarations), { data: { x: new Float32Array(1) } }, { driver });
  assert.equal(notChecked, []);
  return driver.warnings.map(({ name }) => name);
}

const inLoop = (body) => `for (var i = 0; i < 2; i++) { ${body} }`;

test('a variable of a loop that is read before it is written gives one warning', async () => {
  for (const body of [
    'var v: f32; v += 1;',
    'var v: f32; if (i == 0) { v = 1; } x[0] = v;',
    'var s: S; s.a = 1; x[0] = s.b;',
    'var a: array<f32, 2>; a[i] = 1; x[0] = a[0];',
    'var v: vec2f; v.x = 1; x[0] = length(v);',
    'for (var j: i32; j < 2; j++) {}',
  ])
    assert.equal(await warnsOf(inLoop(body)), ['loop-variable'], body);
});

test('one that is written first, or is declared once, gives none', async () => {
  for (const body of [
    inLoop('var v: f32; if (i == 0) { v = 1; } else { v = 2; } x[0] = v;'),
    inLoop('var s: S; fill(&s); x[0] = s.b;'),
    inLoop('var a: array<f32, 2>; a[i] = 1; x[0] = a[i];'),
    inLoop('var v = f32(); v += 1;'),
    'var v: f32; for (var j: i32; j < 2; j++) { v += 1; }',
  ])
    assert.equal(await warnsOf(body), [], body);
});

test.run();
