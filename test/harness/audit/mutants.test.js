import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { orderCases } from '#harness/audit/case-order.js';
import { traced } from '#harness/audit/coverage.js';
import { applyEdit, editBetween } from '#harness/audit/line-edit.js';
import { functionOf, mutantsOf } from '#harness/audit/mutants.js';
import { wasmMutants } from '#harness/audit/wasm-mutants.js';
import { wgslMutants } from '#harness/audit/wgsl-mutants.js';
import { collectRecord } from '#harness/subjects/fused/wasm-recording.js';
import { loadShipped } from '#src/fused/shipped.js';
import { range } from '#src/integers.js';
import { createRandom } from '#src/tensor/random.js';
import { plainText } from '#src/text/mapped-text.js';
import { createWasmBackend } from '#src/wasm/backend.js';
import { exportedFunction, readWasm } from '#src/wasm/binary/module.js';
import { wat } from '../../support/wat.js';

const NO_COVERAGE = { launched: new Map(), flags: new Map() };

test('a wasm mutant does what it says, and only reachable code has any', () => {
  const module = readWasm(
    wat(`(module (func $unused (result i32) (i32.const 9))
      (func $less (param i32 i32) (result i32) (i32.sub (local.get 0) (local.get 1)))
      (func (export "f") (param i32) (result i32)
        (if (result i32) (i32.lt_s (local.get 0) (i32.const 7))
          (then (call $less (local.get 0) (i32.const 2))) (else (local.get 0)))))`),
  );
  const outcomes = wasmMutants(module, [exportedFunction(module, 'f')]).map(({ change, build }) => {
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(build())).exports;
    return [change, [-1, 7, 8].map((value) => f(value))];
  });
  assert.equal(Object.fromEntries(outcomes), {
    'i32.const 7 → 8': [-3, 5, 8],
    'i32.lt_s with its last two operands swapped': [-1, 7, 6],
    'i32.lt_s → i32.le_s': [-3, 5, 8],
    'i32.lt_s → i32.lt_u': [-1, 7, 8],
    'if never taken': [-1, 7, 8],
    'if always taken': [-3, 5, 6],
    'i32.const 2 → 3': [-4, 7, 8],
    'i32.sub → i32.add': [1, 7, 8],
    'i32.sub with its last two operands swapped': [3, 7, 8],
  });
});

test("a shipped kernel's mutants are of every kind, and each is a valid module of its own", async () => {
  const kernel = await loadShipped('wasm_i8_4x8');
  const mutants = createRandom(1).shuffle(mutantsOf(kernel, NO_COVERAGE));
  const kinds = ['bound', 'guard', 'lane', 'offset', 'operator', 'order', 'signedness', 'store', 'vector'];
  assert.equal([...new Set(mutants.map(({ kind }) => kind))].sort(), kinds);
  // Some kinds are too rare to be sure of a place in a random sample.
  const firstOfEach = kinds.map((kind) => mutants.find((mutant) => mutant.kind === kind));
  const sample = [...new Set([...firstOfEach, ...mutants])].slice(0, 500);
  const modules = sample.map(({ build }) => build().kernel.module);
  assert.ok(modules.every((bytes) => WebAssembly.validate(bytes)));
  assert.is(new Set([kernel.module, ...modules].map((bytes) => Buffer.from(bytes).toString('latin1'))).size, 501);
});

test("a shipped kernel's mutants are in all that it can call, and in no other type's packer", async () => {
  const common = ['kLoop', 'packRightPanels', 'runAll', 'runBlock', 'stage', 'sweepRow'];
  for (const [name, own] of [
    ['wasm_q4_0_4x8', ['packLeft_f32', 'packRight_q4_0', 'plainSweep']],
    ['wasm_f16xbf16_24x1', ['packLeft_bf16', 'packRight_f16', 'packLeftPanels']],
  ]) {
    const functions = new Set(mutantsOf(await loadShipped(name), NO_COVERAGE).map(functionOf));
    assert.equal([...functions].sort(), [...common, ...own].sort());
  }
});

test('a bound is left alone only where it breaks the tie of a minimum', () => {
  const bounds = (first, second) => {
    const body = `(select ${first} ${second} (i32.lt_s (local.get 0) (local.get 1)))`;
    const module = readWasm(wat(`(module (func (export "f") (param i32 i32) (result i32) ${body}))`));
    return wasmMutants(module, module.functions).filter(({ kind }) => kind === 'bound').length;
  };
  const step = (local) => `(local.tee ${local} (i32.add (local.get 0) (i32.const 1)))`;
  assert.equal([bounds('(local.get 1)', '(local.get 0)'), bounds(step(0), step(1))], [0, 0]);
  assert.equal([bounds('(local.get 0)', '(i32.const 1)'), bounds(step(0), `(local.tee 1 ${step(0)})`)], [1, 1]);
});

test('an argument is left alone only if it is never read and reads no memory', () => {
  const source = `var<private> x: array<u32, 4>;
    fn first(a: u32, b: u32) -> u32 { return a; }
    @compute @workgroup_size(1) fn main() { let i = 0u; let y = first(i * i, i | i) + first(i, x[i]); }`;
  const changes = wgslMutants(source).map(({ change }) => change);
  const has = (start) => changes.some((change) => change.startsWith(start));
  assert.equal(['i * i →', 'i | i →', 'i → (i) + 1'].map(has), [true, false, true]);
});

test('tracing flags the stretches that ran, and no others', async () => {
  const module = traced(
    readWasm(
      wat(`(module (import "env" "memory" (memory 0))
        (func (export "f") (param i32) (if (local.get 0) (then (drop (i32.const 1))) (else (drop (i32.const 2))))))`),
    ),
  );
  const backend = createWasmBackend();
  const flags = async (argument) => {
    await backend.run([{ module: module.bytes, entry: 'f', args: [argument] }]);
    return [...(await collectRecord(backend, module.bytes, module.starts.length))];
  };
  assert.equal([await flags(1), await flags(0)].map(String), ['1,1,0,1', '1,0,1,1']);
});

test('an edit finds its line in another source, by function and occurrence', () => {
  const source = 'fn a() {\n  x++;\n}\nfn b() {\n  x++;\n  x++;\n  y++;\n}';
  const edit = editBetween(source, source.replace('x++;\n  y++', 'x--;\n  y--'));
  const other = 'const c = 1;\nfn b() {\n  x++;\n  z++;\n  x++;\n  y++;\n}';
  assert.is(applyEdit(edit, other), 'const c = 1;\nfn b() {\n  x++;\n  z++;\n  x--;\n  y--;\n}');
  for (const without of [other.replace('fn b', 'fn c'), other.replace('y++', 'w++')]) {
    assert.is(applyEdit(edit, without), without);
  }
});

test("a shader's mutants keep its placeholders", () => {
  const text = 'var<private> x: u32;\n@compute @workgroup_size({{ w }}) fn main() {\n  x = x + {{ k * 2 }}u;\n}';
  const kernel = { name: 'k', abi: 'direct', backend: 'wgsl', entry: 'main', template: plainText('k.wgsl', text) };
  const mutant = mutantsOf(kernel, NO_COVERAGE).find(({ kind }) => kind === 'operator');
  assert.is(mutant.where, 'main, k.wgsl:3:7');
  assert.is(mutant.build().kernel.template.text, text.replace('x + {{ k * 2 }}u', '((x) - ({{ k * 2 }}u))'));
});

test('ordering drops no case, and a shader meets the device before the sanitizer', () => {
  const cases = range(90).map((m) => ({ id: `s/m=${m},n=1,k=1${m % 3 ? '' : ',run=sanitized'}`, cost: 1 + m }));
  for (const backend of ['wasm', 'wgsl']) {
    const ids = orderCases(backend, cases, createRandom(1));
    assert.equal(ids.toSorted(), cases.map(({ id }) => id).sort());
  }
  assert.not.match(orderCases('wgsl', cases, createRandom(1))[0], 'sanitized');
});

test.run();
