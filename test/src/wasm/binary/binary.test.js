import binaryen from 'binaryen';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { UsageError } from '#src/errors.js';
import { ModuleEditor } from '#src/wasm/binary/editor.js';
import { assemble } from '#src/wasm/binary/encode.js';
import { exportedFunction, instructionsOf, readWasm, relaxedInstructionsOf } from '#src/wasm/binary/module.js';
import { OPCODES } from '#src/wasm/binary/opcodes.js';
import { wat } from '../../../support/wat.js';

const sample = wat(`(module
  (import "env" "log" (func $log (param i32)))
  (import "env" "memory" (memory 2 9 shared))
  (global $stack (mut i32) (i32.const 66560))
  (tag $oops (param i32))
  (table 1 funcref)
  (func $pair (result i32 i32) (tuple.make 2 (i32.const -70000) (i32.const 2)))
  (func $inner (export "gemm") (param $m i32) (param $alpha f32) (result i32) (local $v v128)
    (local.set $v (f32x4.relaxed_madd (local.get $v) (v128.load offset=300 (local.get $m)) (local.get $v)))
    (try (do (throw $oops (i32.const 1))) (catch_all))
    (block $a (block $b (br_table $a $b (local.get $m))))
    (return_call $inner (local.get $m) (f32.const 1.5))))`);

test('reads imports, exports, signatures, limits, globals and names', () => {
  const module = readWasm(sample);
  const { name, params, results, localNames } = exportedFunction(module, 'gemm');
  assert.equal([name, params, results, localNames], ['inner', ['i32', 'f32'], ['i32'], ['m', 'alpha', 'v']]);
  assert.equal(module.imports.map((item) => item.kind).sort(), ['function', 'memory']);
  assert.equal(module.memories, [{ initial: 2, maximum: 9, shared: true, wide: false }]);
  assert.equal(module.globals, [{ type: 'i32', mutable: true, value: 66560 }]);
  assert.equal([...relaxedInstructionsOf(module)], ['f32x4.relaxed_madd']);
});

test('decodes immediates', () => {
  const module = readWasm(sample);
  const all = module.functions.flatMap((owner) => instructionsOf(module, owner));
  const first = (name) => all.find(({ opcode }) => opcode.name === name).immediates;
  assert.equal(['i32.const', 'v128.load', 'br_table', 'f32.const'].map(first), [[-70000], [4, 300], [1, 0], [1.5]]);
});

test('a file cut anywhere is read or refused by name, and a foreign one is refused', () => {
  const ends = new Set([8, ...readWasm(sample).sections.map(({ end }) => end)]);
  const refused = (error) => error instanceof UsageError && error.message.startsWith('k.wasm');
  for (let length = 0; length < sample.length; length++) {
    if (!ends.has(length)) assert.throws(() => readWasm(sample.subarray(0, length), 'k.wasm'), refused);
  }
  assert.throws(() => readWasm(new TextEncoder().encode('<!doctype html>')), /not a WebAssembly module/);
});

test('every arithmetic and memory opcode has the name that binaryen gives it', () => {
  const params = ['v128', 'i32', 'i64', 'f32', 'f64'];
  const base = readWasm(wat('(module (memory 1 1 shared))'));
  const gets = params.map((_, index) => `local.get ${index} `);
  const pairs = gets.flatMap((first) => gets.map((second) => first + second));
  const stacks = [...gets, ...pairs, ...pairs.flatMap((pair) => gets.map((last) => pair + last))];
  const typed = [...OPCODES.values()].filter(
    ({ name }) => /^([ifv]\d|memory\.atomic)/.test(name) && !name.endsWith('const'),
  );
  assert.ok(typed.length > 450);
  for (const { name, access, immediates } of typed) {
    // An atomic validates only at its natural alignment, which checks its size too.
    const lanes = immediates === 'sixteen-bytes' ? '0 '.repeat(16) : immediates.endsWith('lane') ? '0' : '';
    const instruction = `${name} ${access ? `${Math.log2(access.bytes)} 0` : ''} ${lanes}`;
    const build = (stack) => {
      const editor = new ModuleEditor(base);
      editor.addFunction({ params, results: [] }, [], `${stack} ${instruction} unreachable`);
      return editor.finish().bytes;
    };
    const module = binaryen.readBinary(build(stacks.find((stack) => WebAssembly.validate(build(stack)))));
    assert.ok(
      module
        .emitText()
        .split(/[\s()]+/)
        .includes(name),
      name,
    );
    module.dispose();
  }
});

test('an edit keeps indices, and offsets lead back to the original', () => {
  const module = readWasm(wat('(module (func (export "f") (result i32) (i32.add (i32.const 1) (i32.const 2))))'));
  const [owner] = module.functions;
  const [, two, add] = instructionsOf(module, owner);
  const editor = new ModuleEditor(module);
  const forty = editor.addFunction({ params: [], results: ['i32'] }, [], 'i32.const 40');
  editor.splice(owner, { ...two, bytes: assemble(`call ${forty} local.tee ${editor.addLocal(owner, 'i32')}`) });
  const { bytes, originOf } = editor.finish();
  assert.is(new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f(), 41);
  const edited = readWasm(bytes);
  const origins = instructionsOf(edited, edited.functions[0]).map(({ start }) => originOf(0, start));
  assert.equal(origins.slice(1, 4), [two.start, two.start, add.start]);
});

test.run();
