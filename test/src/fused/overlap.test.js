// Outputs that share memory with other operands, against a model that runs each op on the whole matrix.

import fc from 'fast-check';
import { createBackend, Descriptor, lowerProgram, Tensor } from 'tilecheck';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cutAtOverlaps, mayShareBytes } from '#src/kernel/ops/overlap.js';

/** `memory` is an Int32Array or a Float32Array, and a view is `{ at, lengths, strides }` in its elements. */
function model(memory, { m, n, ops }) {
  const acc = new memory.constructor(m * n);
  const times = memory instanceof Int32Array ? Math.imul : (x, y) => x * y;
  const place = ({ at, strides }, row, col = 0) => at + row * strides[0] + col * (strides[1] ?? 0);
  const get = (...cell) => memory[place(...cell)];
  const effects = {
    matmul({ a, b }, sum, r, c) {
      for (let p = 0; p < a.lengths[1]; p++) sum += times(get(a, r, p), get(b, p, c));
      return sum;
    },
    'row-add': ({ x }, sum, r) => sum + get(x, r),
    'col-add': ({ x }, sum, _, c) => sum + get(x, c),
    'add-outer': ({ rows, cols }, sum, r, c) => sum + times(get(rows, r), get(cols, c)),
    'add-unicast': ({ d }, sum, r, c) => sum + get(d, r, c),
    'load-tile': ({ tile }, _, r, c) => get(tile, r, c),
    store(op, sum, r, c) {
      memory[place(op.c, r, c)] = sum;
      return sum;
    },
  };
  for (const op of ops) {
    for (let cell = 0; cell < m * n; cell++) acc[cell] = effects[op.op](op, acc[cell], Math.floor(cell / n), cell % n);
  }
}

const mapViews = (ops, change) =>
  ops.map(({ op, ...views }) => ({
    op,
    ...Object.fromEntries(Object.entries(views).map(([field, view]) => [field, change(view)])),
  }));

const viewsOf = (ops) => ops.flatMap(({ op, ...views }) => Object.values(views));
const endOf = ({ at, lengths, strides }) => at + new Descriptor('i32', lengths, strides).elementSpace;

/** Every operand lies in one buffer, all of which is compared. The plan runs twice, so that nothing may be stale. */
async function check(backend, type, program, runs = 2) {
  const length = Math.max(...viewsOf(program.ops).map(endOf));
  const memory = (type === 'i32' ? Int32Array : Float32Array).from({ length }, (_, i) => ((i * i + i) % 11) - 5);
  const before = backend.bytesInUse;
  const whole = Tensor.allocate(backend, Descriptor.packedRight(type, [length]), new Uint8Array(memory.buffer));
  const ops = mapViews(
    program.ops,
    ({ at, lengths, strides }) => new Tensor(backend, new Descriptor(type, lengths, strides), whole.buffer, 4 * at),
  );
  const plan = await lowerProgram(backend, { ...program, ops });
  await Promise.all(Array.from({ length: runs }, () => plan.run()));
  for (let run = 0; run < runs; run++) model(memory, program);
  const { values } = await whole.read();
  plan.dispose();
  whole.dispose();
  assert.is(
    memory.findIndex((value, index) => value !== values[index]),
    -1,
  );
  assert.is(backend.bytesInUse, before);
}

const rowMajor = (rows, cols, at = 0) => ({ at, lengths: [rows, cols], strides: [cols, 1] });

function programs(sizes) {
  return fc.tuple(sizes, sizes, sizes).chain(([m, n, k]) => {
    const pitch = Math.max(m, n, k);
    // The last start is that of a batch's second matrix.
    const at = fc.constantFrom(0, 0, 1, n, pitch, pitch * pitch);
    const matrix = (rows, cols) =>
      fc.record({
        at,
        lengths: fc.constant([rows, cols]),
        strides: fc.constantFrom([cols, 1], [1, rows], [pitch, 1], [2 * pitch, 1], [2 * pitch, 2]),
      });
    const vector = (length) =>
      fc.record({ at, lengths: fc.constant([length]), strides: fc.constantFrom([1], [pitch]) });
    const op = (name, operands) => fc.record({ op: fc.constant(name), ...operands });
    const store = op('store', { c: matrix(m, n) });
    const any = fc.oneof(
      op('matmul', { a: matrix(m, k), b: matrix(k, n) }),
      op('row-add', { x: vector(m) }),
      op('col-add', { x: vector(n) }),
      op('add-outer', { rows: vector(m), cols: vector(n) }),
      op('add-unicast', { d: matrix(m, n) }),
      op('load-tile', { tile: matrix(m, n) }),
      store,
      store,
    );
    return fc
      .tuple(fc.array(any, { minLength: 1, maxLength: 5 }), store)
      .map(([ops, last]) => ({ m, n, ops: [...ops, last] }));
  });
}

const SETUPS = [
  { name: 'wasm', kind: 'wasm', sizes: [1, 3, 9, 21, 40], numRuns: 150, side: 70 },
  { name: 'wasm on three threads', kind: 'wasm', threads: 3, sizes: [130, 161], numRuns: 6, side: 161 },
  { name: 'wgsl', kind: 'wgsl', sizes: [3, 37, 70], numRuns: 4, side: 70 },
];

for (const { name, kind, threads, sizes, numRuns, side } of SETUPS) {
  const backend = await createBackend(kind, { threads });
  test.after(() => backend.dispose());

  test(`${name}: x = x·w, w = x·w, c += its transpose, and c += its first row`, async () => {
    const [x, w] = [rowMajor(side, side), rowMajor(side, side, side * side)];
    const [matmul, load] = [
      { op: 'matmul', a: x, b: w },
      { op: 'load-tile', tile: x },
    ];
    const lists = [
      [matmul, { op: 'store', c: x }],
      [matmul, { op: 'store', c: w }],
      [load, { op: 'add-unicast', d: { ...x, strides: [1, side] } }, { op: 'store', c: x }],
      [load, { op: 'col-add', x: { at: 0, lengths: [side], strides: [1] } }, { op: 'store', c: x }],
    ];
    for (const ops of lists) await check(backend, 'f32', { m: side, n: side, ops }, 1);
  });

  test(`${name}: any overlap gives the result of running the ops in order`, () =>
    fc.assert(
      fc.asyncProperty(programs(fc.constantFrom(...sizes)), (program) => check(backend, 'i32', program)),
      { seed: 1, numRuns, endOnFailure: true },
    ));
}

const buffer = {};
const inBuffer = ({ at, lengths, strides }, type = 'i32') => ({
  buffer,
  byteOffset: 4 * at,
  descriptor: new Descriptor(type, lengths, strides),
});

test('views that share a byte are never taken to lie apart, whatever their types', () => {
  const pairOf = (max) => fc.tuple(fc.nat(max), fc.nat(max));
  const views = fc
    .tuple(fc.record({ at: fc.nat(12), lengths: pairOf(4), strides: pairOf(16) }), fc.constantFrom('i8', 'f16', 'f32'))
    .map((parts) => inBuffer(...parts));
  const bytesOf = ({ byteOffset, descriptor: { type, lengths, strides } }) => {
    const size = { i8: 1, f16: 2, f32: 4 }[type];
    return Array.from({ length: lengths[0] * lengths[1] * size }, (_, index) => {
      const cell = Math.floor(index / size);
      const offset = Math.floor(cell / lengths[1]) * strides[0] + (cell % lengths[1]) * strides[1];
      return byteOffset + offset * size + (index % size);
    });
  };
  const holds = (left, right) =>
    mayShareBytes(left, right) || !bytesOf(left).some(Set.prototype.has, new Set(bytesOf(right)));
  fc.assert(fc.property(views, views, holds), { seed: 1, numRuns: 5000 });

  const blocks = inBuffer({ at: 0, lengths: [32, 2], strides: [1, 32] }, 'q4_0');
  assert.equal(
    [8, 9].map((at) => mayShareBytes(blocks, inBuffer(rowMajor(1, 1, at)))),
    [true, false],
  );
});

test('a list stays whole if its operands only share a buffer, or meet cell for cell', () => {
  const pairs = {
    'two matrices of a batch': [64, [8, 1]],
    'the left and right halves': [8, [16, 1]],
    'even and odd columns': [1, [16, 2]],
  };
  for (const [name, [at, strides]] of Object.entries(pairs)) {
    const [a, c] = [0, at].map((start) => inBuffer({ at: start, lengths: [8, 8], strides }));
    const ops = [
      { op: 'matmul', a, b: a },
      { op: 'add-unicast', d: c },
      { op: 'store', c },
    ];
    assert.is(cutAtOverlaps(ops).length, 1, name);
    assert.is(cutAtOverlaps([...ops, { op: 'store', c: a }]).length, 2, name);
  }
});

test.run();
