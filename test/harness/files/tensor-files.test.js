import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readNpz } from '#harness/files/node/read-npz.js';
import { readNpy, writeNpy } from '#harness/files/npy.js';
import { writeNpz } from '#harness/files/npz.js';
import { arraysOfProblem, problemFromData } from '#harness/files/problem-data.js';
import { readData, writeDump } from '#harness/node/data-files.js';
import { UsageError } from '#src/errors.js';
import { range } from '#src/integers.js';
import { decode, roundTo } from '#src/tensor/codec.js';
import { countOf } from '#src/tensor/lengths.js';
import { refusesAtOnce } from '../../support/assertions.js';
import { scratchFolder } from '../../support/folders.js';

const scratch = scratchFolder();

const array = (lengths, value = (index) => index, type = 'f32') => ({
  type,
  lengths,
  values: Float64Array.from(range(countOf(lengths)), value),
});
const npyWith = (header, dataBytes = 0) =>
  Uint8Array.from([
    0x93,
    ...Buffer.from(`NUMPY\x02\0${String.fromCharCode(header.length)}\0\0\0${header}`),
    ...new Uint8Array(dataBytes),
  ]);

for (const file of ['stored.npz', 'compressed.npz']) {
  test(`reads every type, byte order and axis order in NumPy's ${file}`, () => {
    const { scalar, empty, ...rest } = readNpz(readFileSync(new URL(`numpy/${file}`, import.meta.url)), file).arrays;
    assert.equal(
      scalar,
      array([], () => 0.5),
    );
    assert.equal(empty.lengths, [3, 0]);
    assert.is(Object.keys(rest).length, 22);
    for (const [name, { lengths, values }] of Object.entries(rest)) {
      assert.equal(lengths, [2, 3, 4], name);
      assert.equal(
        [...values],
        range(24).map((index) => index - (name[0] === 'u' ? 0 : 12)),
        name,
      );
    }
  });
}

test('what is written is read back', () => {
  const types = fc.constantFrom('f64', 'f32', 'f16', 'bf16', 'e4m3', 'i32', 'i16', 'i8', 'u8', 'i4');
  const pool = fc.array(fc.double(), { minLength: 7, maxLength: 7 });
  fc.assert(
    fc.property(types, fc.array(fc.nat(4), { maxLength: 4 }), pool, (type, lengths, numbers) => {
      const x = array(lengths, (index) => roundTo(type, numbers[index % 7]), type);
      const read = readNpz(writeNpz({ arrays: { x } }), 'f').arrays.x;
      assert.equal([read.lengths, [...read.values]], [lengths, [...x.values]]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('a damaged archive is refused or read right, and a cut one is refused', () => {
  const x = array([5, 7]);
  for (const level of [0, 6]) {
    const whole = zipSync({ 'x.npy': writeNpy(x) }, { level, mtime: '2020-02-02' });
    for (const length of range(whole.length)) refusesAtOnce(() => readNpz(whole.subarray(0, length), 'f'), /^f is/);
    fc.assert(
      fc.property(fc.nat(whole.length - 1), fc.nat(255), (at, byte) => {
        try {
          return Object.values(readNpz(whole.with(at, byte), 'f').arrays)[0].values.join() === x.values.join();
        } catch (error) {
          return error instanceof UsageError;
        }
      }),
      { seed: 2, numRuns: 600 },
    );
  }
});

test('a damaged .npy header never crashes', () => {
  const whole = writeNpy(array([2, 3]));
  for (const length of range(whole.length)) refusesAtOnce(() => readNpy(whole.subarray(0, length), 'f'), /^f is/);
  fc.assert(
    fc.property(fc.nat(70), fc.nat(127), (at, byte) => {
      try {
        return readNpy(whole.with(at, byte), 'f').values.length > 0;
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test('sizes are judged before anything is unpacked or allocated', () => {
  const stating = (size) => {
    const bomb = Buffer.from(zipSync({ 'a.npy': new Uint8Array(1 << 20) }));
    bomb.writeUInt32LE(size, bomb.indexOf('PK\x01\x02') + 24);
    return bomb;
  };
  refusesAtOnce(() => readNpz(stating(2 ** 31), 'f'), /limit of 512 MiB/);
  refusesAtOnce(() => readNpz(stating(100), 'f'), /damaged/);
  refusesAtOnce(
    () => readNpy(npyWith("{'descr':'<f4','fortran_order':False,'shape':(99999,99999)}"), 'f'),
    /limit of 67108864/,
  );
});

test('other dtypes and single arrays are refused with the fix', () => {
  for (const descr of ["'|O'", "'<c8'", "'<V2'", "[('x', '<f4')]"]) {
    refusesAtOnce(() => readNpy(npyWith(`{'descr':${descr},'fortran_order':False,'shape':(1,)}`, 8), 'f'), /astype/);
  }
  refusesAtOnce(() => readNpz(writeNpy(array([1])), 'a.npy'), /Give the folder/);
});

const formulaWith = (operands) => ({
  backend: 'wasm',
  acc: 'f32',
  steps: [
    { op: 'matmul', a: 'a', b: 'b' },
    { op: 'col-add', x: 'bias' },
    { op: 'scalar-max', x: 0 },
    { op: 'store', c: 'c' },
  ],
  operands: { a: { type: 'f32' }, b: { type: 'f32' }, bias: { type: 'f32' }, c: { type: 'f32' }, ...operands },
});
const problemWith = (arrays, operands) =>
  problemFromData(
    { file: 'd', arrays: { a: array([2, 3]), b: array([3, 2]), bias: array([2]), ...arrays } },
    formulaWith(operands),
  );

test('a folder of arrays becomes a problem', () => {
  const arrays = { A: array([2, 1, 3], () => 0.1, 'f64'), B: array([3, 2]), bias: array([1, 2]), extra: array([]) };
  for (const [name, each] of Object.entries(arrays)) writeFileSync(join(scratch, `${name}.npy`), writeNpy(each));
  writeFileSync(join(scratch, '._A.npy'), 'not an array');
  const { problem, notes } = problemFromData(readData(scratch), formulaWith());
  assert.equal([problem.batch, problem.m, problem.n, problem.k], [2, 1, 2, 3]);
  assert.is(problem.values.a[5], Math.fround(0.1));
  assert.equal([...problem.values.b], [...range(6), ...range(6)]);
  assert.match(notes.join('\n'), /a is rounded to f32\n.*no input named extra$/);
});

test('arrays that do not fit the kernel are refused', () => {
  refusesAtOnce(() => problemWith({ b: array([4, 3]) }), /Save b transposed/);
  refusesAtOnce(() => problemWith({ bias: array([3]) }), /bias is 3, but this kernel needs 2/);
  refusesAtOnce(() => problemWith({ bias: array([2, 1]) }), /bias is 2×1/);
  refusesAtOnce(
    () => problemWith({ a: array([2, 3], (index) => index * 50) }, { a: { type: 'i8' } }),
    /150 at flat index 3/,
  );
  refusesAtOnce(() => problemWith({ a: array([2, 3], () => 1e6) }, { a: { type: 'f16' } }), /overflows f16/);
  refusesAtOnce(() => problemWith({}, { b: { type: 'f32', range: [0, 4] } }), /range of 0 to 4/);
  refusesAtOnce(() => problemFromData({ file: 'd', arrays: { arr_0: array([1, 1]) } }, formulaWith()), /only arr_0/);
});

test('a dump rebuilds its problem, block bytes included, and replaces no file', () => {
  const formula = formulaWith({ b: { type: 'q4_0', shared: true } });
  const bytes = Uint8Array.from(
    [0x38, 0x40].flatMap((scale) => [0, scale, ...range(16).map((index) => 0x77 + (index % 5))]),
  );
  const columns = decode('q4_0', bytes, 64);
  const b = array([32, 2], (index) => columns[(index % 2) * 32 + (index >> 1)]).values;
  const values = { a: array([3, 1, 32]).values, b, bias: array([2]).values };
  const problem = { batch: 3, m: 1, n: 2, k: 32, formula, values, blocks: { b: bytes } };
  const c = array([3, 1, 2]);
  const arrays = arraysOfProblem(problem, [{ operand: 'c', value: c.values, low: c.values, high: c.values }], { c });
  const origin = { case: 'matmul/m=1,n=2,k=32,batch=3', seed: 7 };
  const [first, second] = range(2).map(() => writeDump(join(scratch, 'dumps'), '../k', { arrays, origin }));
  assert.match(first, /dumps.?_k-1x2x32-\w{8}\.npz$/);
  assert.is(second, first.replace('.npz', '-2.npz'));
  const data = readData(first);
  assert.equal([data.origin, data.arrays['c.found']], [origin, c]);
  assert.equal(problemFromData(data, formula), { problem, notes: [] });
});

test.run();
