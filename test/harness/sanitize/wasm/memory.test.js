import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Footprint, ownMemory } from '#harness/model/regions.js';
import { sanitizeWasmBackend } from '#harness/sanitize/wasm/backend.js';
import { WasmSanitizer } from '#harness/sanitize/wasm/sanitizer.js';
import { range } from '#src/integers.js';
import { compileAssemblyScript } from '#src/node/assemblyscript.js';
import { createWasmBackend } from '#src/wasm/backend.js';
import { ModuleEditor } from '#src/wasm/binary/editor.js';
import { readWasm } from '#src/wasm/binary/module.js';
import { wat } from '../../../support/wat.js';

const checked = (bytes, options) => new WasmSanitizer(readWasm(bytes), { memory: true, ...options });
const kernel = (body, rest = '') =>
  checked(wat(`(module (memory 1 2 shared) ${rest} (func $f (export "f") (param $p i32) ${body}))`)).instantiate({})
    .call;
const operand = (bytes, more) => ({ name: 'x', address: 1024, bytes, writable: false, ...more });

const [P, I32, I64, V128] = ['(local.get $p)', '(i32.const 0)', '(i64.const 0)', '(v128.const i64x2 0 0)'];
const READS = [
  [1, `i32.load8_s ${P}`, `i64.load8_u ${P}`, `v128.load8_splat ${P}`, `v128.load8_lane 9 ${P} ${V128}`],
  [2, `i32.load16_u ${P}`, `v128.load16_splat ${P}`, `v128.load16_lane 1 ${P} ${V128}`, `i64.atomic.load16_u ${P}`],
  [4, `f32.load ${P}`, `i64.load32_s ${P}`, `v128.load32_zero ${P}`, `memory.atomic.notify ${P} ${I32}`],
  [8, `f64.load ${P}`, `v128.load8x8_s ${P}`, `v128.load16x4_u ${P}`, `v128.load32x2_s ${P}`, `v128.load64_zero ${P}`],
  [8, `v128.load64_splat ${P}`, `memory.atomic.wait64 ${P} ${I64} ${I64}`],
  [16, `v128.load ${P}`],
  [19, `v128.load offset=3 ${P}`],
];
const WRITES = [
  [1, `i64.store8 ${P} ${I64}`, `v128.store8_lane 3 ${P} ${V128}`, `drop (i32.atomic.rmw8.add_u ${P} ${I32})`],
  [2, `i32.store16 ${P} ${I32}`, `drop (i64.atomic.rmw16.cmpxchg_u ${P} ${I64} ${I64})`],
  [3, `memory.init $text ${P} ${I32} (i32.const 3)`],
  [4, `f32.store ${P} (f32.const 1)`, `v128.store32_lane 0 ${P} ${V128}`, `i32.atomic.store ${P} ${I32}`],
  [8, `f64.store ${P} (f64.const 1)`, `v128.store64_lane 1 ${P} ${V128}`],
  [16, `v128.store ${P} ${V128}`],
  [21, `memory.fill ${P} ${I32} (i32.const 21)`, `memory.copy ${P} ${I32} (i32.const 21)`],
];

test('every kind of load is checked to the byte, used or not', () => {
  const copy = [5, `block (result i32) (memory.copy ${I32} ${P} (i32.const 5)) ${I32}`];
  for (const [bytes, ...loads] of [...READS, copy]) {
    for (const load of loads) {
      const call = kernel(`(drop (${load}))`);
      assert.is(call('f', [1024], [operand(bytes), ownMemory(64)]), undefined, load);
      assert.is(call('f', [1024], [operand(bytes - 1), ownMemory(64)])?.kind, 'stray-read', load);
    }
  }
});

test('every kind of store is checked to the byte, and refused in an input', () => {
  for (const [bytes, ...stores] of WRITES) {
    for (const store of stores) {
      const call = kernel(`(${store})`, '(data $text "abc")');
      const kind = (region) => call('f', [1024], [region, ownMemory(64)])?.kind;
      assert.is(kind(operand(bytes, { writable: true })), undefined, store);
      assert.is(kind(operand(bytes - 1, { writable: true, overread: 16 })), 'stray-write', store);
      assert.is(kind(operand(bytes)), 'stray-write', store);
    }
  }
});

test('a footprint holds exactly the bytes of its runs, for any strides', () => {
  const axis = fc.record({ count: fc.nat(4), stride: fc.integer({ min: -30, max: 40 }) });
  const property = fc.property(fc.nat(7), fc.array(axis, { maxLength: 3 }), fc.nat(3), (bytes, axes, extra) => {
    const step = (from, { count, stride }) => from.flatMap((at) => range(count).map((index) => at + index * stride));
    const held = new Set(axes.reduce(step, range(bytes + extra)).map((at) => at + 300));
    const footprint = new Footprint({ address: 300, bytes, axes }, extra);
    return range(700).every((at) =>
      [1, 5].every(
        (length) => footprint.covers(at, at + length) === range(length).every((byte) => held.has(at + byte)),
      ),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test('what a site was allowed before does not widen what it is allowed next', () => {
  const call = checked(
    wat(`(module (memory 1) (func $load (param $p i32) (drop (i32.load offset=2 ${P})))
      (func (export "f") (param $first i32) (param $p i32) (call $load (local.get $first)) (call $load ${P})))`),
  ).instantiate({}).call;
  const axes = [
    { name: 'row', count: 3, stride: 11 },
    { name: 'matrix', count: 2, stride: 50 },
  ];
  for (const region of [operand(6), operand(6, { axes }), operand(6, { axes: axes.slice(1) })]) {
    const footprint = new Footprint(region);
    for (const first of [1024, footprint.end - 4]) {
      for (let at = 1010; at < 1130; at++) {
        assert.is(
          call('f', [first - 2, at - 2], [region]) === undefined,
          footprint.covers(at, at + 4),
          `${first} ${at}`,
        );
      }
    }
  }
  assert.is(call('f', [1022, 1022], []).kind, 'stray-read');
});

test('a finding says where in the operand, and offers no excuse on one access alone', () => {
  const call = kernel(`(drop (v128.load ${P}))`);
  const matrix = (more) => operand(24, { axes: [{ name: 'row', count: 3, stride: 100 }], elementBytes: 4, ...more });
  const message = (at, more) => call('f', [1024 + at], [matrix(more)])?.message;
  assert.match(
    message(116, { overread: 0 }),
    /x\+116 \(row 1, column 4\), reaching 8 bytes past the end of row 1 of x/,
  );
  assert.match(message(116, { overread: 7 }), /into the gap after it$/);
  assert.is(message(116, { overread: 8 }), undefined);
  assert.match(message(212), /reaching 4 bytes past the end of x$/);
  assert.match(message(-4, { overread: 0 }), /x-4, 4 bytes before the start of x$/);
  assert.match(message(116, { writable: true, overread: 16 }), 'past the end of row 1');
});

test('an offset does not wrap, and an empty fill touches nothing', () => {
  const far = kernel(`(drop (i32.load offset=1028 ${P}))`)('f', [-4], [operand(4)]);
  assert.match(far.message, `address ${2 ** 32 + 1024}`);
  assert.is(kernel(`(memory.fill ${P} ${I32} ${I32})`)('f', [9], []), undefined);
  assert.is(kernel(`(memory.fill ${P} ${I32} (i32.const -1))`)('f', [0], [ownMemory(64)]).kind, 'stray-write');
});

test('growing the memory is a fault, and asking its size is not', () => {
  const call = kernel(`(drop (memory.grow ${P}))`);
  assert.equal([call('f', [0], []), call('f', [1], []).kind], [undefined, 'limit']);
});

test('a kernel that catches exceptions still fails, and one that names the hooks does not compile', () => {
  assert.is(kernel(`(try (do (drop (i32.load ${P}))) (catch_all))`)('f', [0], []).kind, 'stray-read');
  const editor = new ModuleEditor(readWasm(wat('(module (memory 1))')));
  editor.addFunction({ params: [], results: [] }, [], 'table.size 0 drop');
  assert.throws(
    () => checked(editor.finish().bytes),
    (error) => error.kind === 'compile',
  );
});

test('the start function and indirect calls still work', () => {
  const rest = `(table 1 funcref) (elem (i32.const 0) $get) (start $start)
    (func $start (i32.store (i32.const 8) (i32.const 7))) (func $get (result i32) (i32.load (i32.const 8)))`;
  const call = kernel(`(if (i32.ne ${P} (call_indirect (result i32) ${I32})) (then unreachable))`, rest);
  assert.is(call('f', [7], [ownMemory(12)]), undefined);
  assert.match(call('f', [6], [ownMemory(12)]).message, /^unreachable in f \(byte 0x/);
  assert.match(call('f', [7], [ownMemory(11)]).message, /in get .* past the end of the module's own memory/);
});

test('an unknown instruction is reported as not checked', () => {
  // Node 20 runs no instruction that the table lacks, so the engine is told to accept this one.
  const bytes = wat('(module (memory 1) (func $f (export "f") (drop (i32.const 0))))');
  bytes[bytes.indexOf(0x1a)] = 0xcf;
  const { validate, Module } = WebAssembly;
  Object.assign(WebAssembly, { validate: () => true, Module: class {} });
  try {
    const [{ name, why }] = checked(bytes).notChecked;
    assert.is(name, 'wasm-instruction');
    assert.match(why, /unknown instruction 0xcf .* f runs without/);
  } finally {
    Object.assign(WebAssembly, { validate, Module });
  }
});

test('a stray access and a trap have their source lines, and those of their callers', async () => {
  const { module, sourceMap } = await compileAssemblyScript('test/kernels/faulty/unused_overread.ts');
  const run = (options, b, regions) => {
    const { exports, call } = checked(module, { sourceMap, ...options }).instantiate({});
    exports.memory.grow(1);
    return call('gemm', [1, 3, 1, 0, 1, b, 3, 16, 3, 32, 0, 1], regions);
  };
  const faults = [run({}, 1024, [ownMemory(64), operand(12)]), run({}, 2 ** 30), run({ memory: false }, 2 ** 30)];
  assert.equal(
    faults.map(({ kind }) => kind),
    ['stray-read', 'trap', 'trap'],
  );
  for (const { message, places } of faults) {
    assert.match(message, 'in loadLanes');
    assert.equal(
      places.map(({ file, line }) => `${file}:${line}`),
      ['unused_overread.ts:5', 'unused_overread.ts:50'],
    );
    assert.match(places[0].frame, 'return v128.load(from)');
  }
});

test('a wrapped backend allows live buffers, as far as they are declared', async () => {
  const backend = sanitizeWasmBackend(createWasmBackend());
  const module = wat(`(module (import "env" "memory" (memory 0))
    (func (export "f") (param $p i32) (i32.store ${P} (i32.const 5))))`);
  const buffer = backend.allocate(8);
  const kinds = async (offset) => {
    await backend.run([{ module, entry: 'f', args: [buffer.address + offset] }]);
    return backend.takeFaults().map(({ kind }) => kind);
  };
  assert.equal(await kinds(5), []);
  backend.checks = { memory: true };
  assert.equal([await kinds(4), await kinds(5)], [[], ['stray-write']]);
  assert.is((await backend.read(buffer))[4], 5);
  for (const _ of range(8)) backend.allocate(256);
  for (const offset of range(64)) assert.equal(await kinds(8 + offset * 4), ['stray-write']);
  backend.declare(buffer, [{ name: 'c', address: 0, bytes: 4, writable: true }]);
  assert.equal([await kinds(0), await kinds(4)], [[], ['stray-write']]);
  buffer.dispose();
  assert.equal(await kinds(0), ['stray-write']);
});

test('a wrapped backend deals tasks out to the threads that it claims', async () => {
  const backend = sanitizeWasmBackend(createWasmBackend());
  const module = wat(`(module (import "env" "memory" (memory 0))
    (func (export "f") (param $p i32) (param $task i32) (param $thread i32)
      (i32.store8 (i32.add ${P} (local.get $task)) (local.get $thread))))`);
  const buffer = backend.allocate(5);
  backend.checks = { threads: 3 };
  await backend.run([{ module, entry: 'f', args: [buffer.address], tasks: 5 }]);
  assert.equal([backend.threads, ...(await backend.read(buffer))], [3, 0, 1, 2, 0, 1]);
});

test.run();
