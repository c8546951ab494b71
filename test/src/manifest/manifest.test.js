import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KernelError, UsageError } from '#src/errors.js';
import { manifestJsonSchema } from '#src/manifest/schema.js';
import { loadKernel, readManifest } from '#src/node/load-kernel.js';
import { rejection } from '../../support/assertions.js';
import { KERNELS, variant, writeFiles } from '../../support/direct-kernels.js';

const WAT = '(module (memory (export "memory") 1) (func (export "run") (param i32 i32 i32 i32 i32 i32)))';
const WASM = { source: 'k.wat', tile: { mr: 2, nr: 4 }, args: ['m', 'n', 'k', 'a', 'b', 'c'] };
const wasmManifest = (manifest, wat = WAT) => writeFiles({ 'k.wat': wat, 'k.kernel.json': manifest });

async function assertRefused(path, message) {
  const error = await rejection(() => loadKernel(path));
  assert.instance(error, UsageError, error.stack);
  assert.match(error.message, message);
  assert.match(error.message, /\.(json|wgsl|ts):\d+:\d+: /);
}

test('the shipped JSON Schema is current', () => {
  const shipped = JSON.parse(readFileSync(new URL('../../../schema/kernel.schema.json', import.meta.url), 'utf8'));
  assert.equal(shipped, JSON.parse(JSON.stringify(manifestJsonSchema())), 'run: node scripts/schema.js');
});

test('comments, trailing commas, a BOM, CRLF and UTF-16 are read, and defaults filled in', async () => {
  const text = `\uFEFF// mine\r\n{ "$schema": "x", "version": 1, "source": ".\\\\k.wat", /* small */ "tile": { "mr": 2, "nr": 4, },\r\n"args": ["m", "n", "k", "a", "b", "c",], }`;
  for (const contents of [text, Buffer.from(text, 'utf16le')]) {
    const { name, entry, tile, types, shape } = await loadKernel(wasmManifest(contents));
    assert.equal([name, entry, tile], ['k', 'run', { mr: 2, nr: 4, kr: 1 }]);
    assert.equal(types, { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' });
    assert.equal(shape.k, { min: 1, multipleOf: 1 });
  }
});

test('an error names the line and column', async () => {
  const path = wasmManifest('{\n  "source": "k.wat",\n  "tiles": {}\n}');
  const { message } = await rejection(() => loadKernel(path));
  assert.ok(message.startsWith(`${path}:3:3: tiles: unknown key. Did you mean "tile"?`), message);
});

const step = (fields) => ({ epilogue: [fields] });

const BAD_TEXTS = [
  ['{ "source": "k.wat", "tile": { "mr": 2', /a } is missing/],
  ['{ "source": "k.wat" "tile": {} }', /a comma is missing/],
  ["{ source: 'k.wat' }", /double quotes/],
  ['{ "source": "k.wat", "source": "j.wat" }', /given twice/],
  ['[]', /must be an object/],
  ['['.repeat(200_000), /limit of 32 levels/],
];

const BAD_KEYS = [
  [{ source: undefined }, /source: this key is required/],
  [{ tile: undefined, layout: { b: 'packed' } }, /layout\.b: panels are as wide as the tile/],
  [{ tile: undefined, args: undefined, abi: 'fused' }, /tile: this key is required/],
  [{ passes: [] }, /passes: its length must be at least 1/],
  [{ passes: [{}, { entry: 'rum' }] }, /passes\[1\]\.entry: .*Did you mean "run"/],
  [{ passes: [{}, { args: ['m'] }] }, /passes\[1\]\.args: .*takes 6 arguments/],
  [{ passes: [{ tile: {} }] }, /passes\[0\]\.tile: unknown key/],
  [{ passes: [{ dispatch: [1] }] }, /passes\[0\]\.dispatch: a wasm kernel is called through "args"/],
  [{ passes: [{}, { source: 'k.wgsl' }] }, /passes\[1\]\.source: the first pass is wasm/],
  [{ passes: [{}, { source: 'absent.wat' }] }, /passes\[1\]\.source: Cannot read/],
  [{ source: undefined, passes: [{ source: 'k.wat' }, {}] }, /passes\[1\]: this pass has no "source"/],
  [{ args: undefined, passes: [{ args: WASM.args }, {}] }, /passes\[1\]: a wasm kernel needs "args"/],
  [{ scratch: { work: { zeroed: true } } }, /scratch\.work\.bytes: this key is required/],
  [{ scratch: { work: { bytes: 4, zeroed: 1 } } }, /scratch\.work\.zeroed: this must be true or false/],
  [{ scratch: { work: { bytes: 'q' } } }, /scratch\.work: "q" is not a size/],
  [{ contract: { heap: -1 } }, /contract\.heap: .*must be from 0/],
  [{ contract: { heap: 'a' } }, /contract\.heap: "a" is a buffer/],
  [{ contract: { activationError: -1 } }, /contract\.activationError: this must be at least 0/],
  [{ contract: { relaxed: ['amr'] } }, /contract\.relaxed\[0\]: "amr" is not allowed/],
  [{ contract: { relaxed: [] } }, /contract\.relaxed: its length must be at least 1/],
  [{ builtFrom: ['k.wat'] }, /builtFrom: only a \.wasm/],
  [{ tile: { mr: 0, nr: 4 } }, /tile\.mr: this must be at least 1/],
  [{ tile: { mr: 'm', nr: 4 } }, /tile\.mr: .*"m" is unknown/],
  [{ version: 2, newKey: 1 }, /reads version 1/],
  [{ abi: 'fuse' }, /Did you mean "fused"/],
  [{ abi: 'fused' }, /args: unknown key. Only a direct kernel/],
  [{ source: 'k.c' }, /Compile it for wasm32/],
  [{ source: 'gone.wasm' }, /no such file/],
  [{ entry: 'rum' }, /no exported function "rum". Did you mean "run"/],
  [{ args: undefined }, /needs "args"/],
  [{ args: ['m', 'n'] }, /takes 6 arguments, and this lists 2/],
  [{ args: ['m', 'n', 'kc', 'a', 'b', 'c'] }, /args\[2\]: "kc" is not a size.*Did you mean "k"/],
  [{ args: ['m', 'n', 'k / 4', 'a', 'b', 'c'] }, /is 0.25 when k = 1.*multipleOf/],
  [{ args: ['m', 'lda / 2', 'k', 'a', 'b', 'c'] }, /"align"/],
  [{ args: ['m', 'n', true, 'a', 'b', 'c'] }, /must be a number or a string or a list/],
  [{ dispatch: [1] }, /called through "args"/],
  [{ types: { a: 'float32' } }, /"float32" is not allowed here/],
  [{ types: { c: 'i8' } }, /cannot be stored as i8/],
  [{ types: { bais: 'f16' } }, /no operand "bais"/],
  [{ types: { b: 'q4_0' }, layout: { b: 'row-major' } }, /Write "col-major"/],
  [{ types: { b: 'q4_0' }, shape: { k: 48 } }, /no case can meet/],
  [{ shape: { m: { min: 5, max: 7, multipleOf: 4 } } }, /no case can meet/],
  [{ shape: { k: { multipleof: 4 } } }, /Did you mean "multipleOf"/],
  [{ layout: { b: 'column-major' } }, /Did you mean "col-major"/],
  [{ layout: { b: { order: 'packed', grop: 2 } } }, /Did you mean "group"/],
  [{ layout: { b: { order: 'packed', prefix: 'bias' } } }, /no col operand/],
  [{ layout: { c: 'packed' } }, /only a and b/],
  [step({ op: 'col_add', operand: 'bias' }), /Did you mean "col-add"/],
  [step({ op: 'col-add' }), /needs "operand"/],
  [step({ op: 'col-add', operand: 'bias' }), /never passes "bias"/],
  [step({ op: 'col-add', operand: 'offsets' }), /reserved/],
  [step({ op: 'col-add', operand: 'a' }), /already an operand/],
  [step({ op: 'shift-left', operand: 1 }), /needs integer accumulators/],
  [{ ...step({ op: 'scalar-mul', operand: 'x' }), args: ['m', 'x', 'k', 'a', 'b', 'c'] }, /is i32, and "x" is f32/],
  [{ contract: { overread: 'any' } }, /number of bytes/],
  [{ contract: { align: 12 } }, /power of two/],
  [{ contract: { range: { a: [2, 1] } } }, /no f32 value/],
  [{ contract: { precision: { a: 'f64' } } }, /not a float narrower/],
  [{ defines: { A: 'B', B: 'A' } }, /in terms of itself/],
  [{ scratch: { work: '1e12' } }, /must be from 0 to/],
];

const BAD_MODULES = [
  ['(module (func (export "run") (param i32 i32 i32 i32 i32 i32)))', /neither exports nor imports a memory/],
  [WAT.replace('1)', '1 1)'), /cannot grow/],
  [WAT.replace('(func', '(func (export "other")) (func'), /Add "entry", one of "other", "run"/],
  [WAT.replace('(memory', '(import "env" "base" (global i32)) (memory'), /imports the global env\.base/],
];

const BINDINGS = { A: 'a', B: 'b', C: 'c', Bias: 'bias', dims: ['m', 'n', 'k'] };

const BAD_SHADER_KEYS = [
  [{ bindings: { ...BINDINGS, dims: undefined } }, /main uses "dims", which is not bound/],
  [{ bindings: { ...BINDINGS, dimz: [1] } }, /no such resource. Did you mean "dims"/],
  [{ bindings: { ...BINDINGS, dims: ['m', 'n'] } }, /takes a list of 3 \(m, n, k\), and this has 2/],
  [{ bindings: { ...BINDINGS, dims: ['m', 'a', 'k'] } }, /no addresses/],
  [{ dispatch: ['n / 8'] }, /dispatch\[0\].*ceil\(\)/],
  [{ dispatch: [1, 1, 1, 1] }, /at most 3/],
  [{ constants: { TILE: 8 } }, /no such override/],
  [{ entry: 'mian' }, /Did you mean "main"/],
  [{ contract: { limits: { maxWorkgroupStorageSize: 1 } } }, /Did you mean "maxComputeWorkgroupStorageSize"/],
];

for (const [text, message] of BAD_TEXTS)
  test(`refuses a text: ${message}`, () => assertRefused(wasmManifest(text), message));

for (const [keys, message] of BAD_KEYS) {
  test(`refuses ${JSON.stringify(keys)}`, () => assertRefused(wasmManifest({ ...WASM, ...keys }), message));
}

for (const [wat, message] of BAD_MODULES)
  test(`refuses a module: ${message}`, () => assertRefused(wasmManifest(WASM, wat), message));

for (const [keys, message] of BAD_SHADER_KEYS) {
  test(`refuses ${JSON.stringify(keys)}`, () => assertRefused(variant('good/staged_f32_8x8', { keys }), message));
}

test('a truncated module and an unknown placeholder are refused', async () => {
  const { module } = await loadKernel(wasmManifest(WASM));
  const cut = writeFiles({ 'k.wasm': module.subarray(0, 30), 'k.kernel.json': { ...WASM, source: 'k.wasm' } });
  await assertRefused(cut, /k\.wasm.*truncated/);
  const unknown = variant('forms/embedded', { edit: ['embedded.ts', '{{ k }}', '{{ DEPTH }}'] });
  await assertRefused(unknown, /embedded\.ts:5:11: "DEPTH" is not/);
});

test('a source that does not compile is a failure with a place, and its manifest still reads', async () => {
  const broken = [
    [wasmManifest(WASM, '(module\n  (func (nonsense)))'), 'k.wat', 2],
    [
      variant('forms/preprocessed', { edit: ['include/staging.wgsl', 'dims[2] + p', 'dims[2] + + ;'] }),
      'staging.wgsl',
      10,
    ],
  ];
  for (const [path, file, line] of broken) {
    const error = await rejection(() => loadKernel(path));
    assert.instance(error, KernelError);
    assert.equal([error.kind, basename(error.places[0].file), error.places[0].line], ['compile', file, line]);
    assert.is(readManifest(path).abi, 'direct');
  }
});

test('a kernel is plain data that lists every file read', async () => {
  const kernel = await loadKernel(join(KERNELS, 'forms/preprocessed.kernel.json'));
  assert.equal(structuredClone(kernel), kernel);
  assert.equal(
    kernel.origin.files.map((file) => basename(file)),
    ['preprocessed.kernel.json', 'preprocessed.wgsl', 'staging.wgsl'],
  );
});

test.run();
