import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { generateProblem } from '#harness/cases/data/generate.js';
import { parseCaseId } from '#harness/model/case.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { stageBuffer } from '#harness/subjects/direct/operands.js';
import { openDirectSubject } from '#harness/subjects/direct/subject.js';
import { callFor, formulaOf } from '#harness/subjects/direct/traits.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { loadedFunction } from '../../../support/described.js';
import {
  assertFails,
  assertPasses,
  check,
  SEED,
  variant,
  withJudge,
  writeFiles,
} from '../../../support/direct-kernels.js';

/** A 1×1×1 kernel, with more of a module before its memory and more code before its store. */
function tinyKernel({ head = '', code = '', memory = '(memory (export "memory") 1)', shape } = {}) {
  const wat = `(module ${head} ${memory} (func (export "run") (param i32 i32 i32) ${code}
    (f32.store (local.get 2) (f32.mul (f32.load (local.get 0)) (f32.load (local.get 1))))))`;
  const manifest = {
    source: 'k.wat',
    entry: 'run',
    tile: { mr: 1, nr: 1 },
    shape: { m: 1, n: 1, k: 1, ...shape },
    args: ['a', 'b', 'c'],
  };
  return loadKernel(writeFiles({ 'k.wat': wat, 'k.kernel.json': manifest }));
}

test('a kernel may use its own memory, grow it as it starts, and import what it never calls', async () => {
  const head =
    '(import "wasi" "proc_exit" (func (param i32))) (import "env" "table" (table 1 funcref)) (func $start (drop (memory.grow (i32.const 1)))) (start $start)';
  await assertPasses(await tinyKernel({ head, code: '(i32.store (i32.const 70000) (i32.const 1))' }), { quick: true });
});

for (const [from, name] of [
  ['wasi', 'proc_exit'],
  ['env', 'constructor'],
  ['constructor', 'keys'],
]) {
  test(`calling the import ${from}.${name} traps`, async () => {
    const kernel = await tinyKernel({ head: `(import "${from}" "${name}" (func $host))`, code: '(call $host)' });
    assert.match((await assertFails(kernel, 'trap')).fault.message, `${from}.${name}`);
  });
}

test('a start function that traps fails the kernel', async () => {
  await assertFails(await tinyKernel({ head: '(func $start unreachable) (start $start)' }), 'trap');
});

test('an invalid module is a compile failure', async () => {
  await assertFails(await tinyKernel({ code: '(drop (i32.add (f32.const 1) (i32.const 1)))' }), 'compile');
});

test('cases that a small memory cannot hold are reported as not checked, even if all are', async () => {
  const memory = '(memory (export "memory") 1 2)';
  const { notChecked } = await check(await tinyKernel({ memory, shape: { k: {} } }));
  assert.equal(
    notChecked.map(({ name }) => name),
    ['wasm-memory-size'],
  );
  const none = await check(await tinyKernel({ memory, shape: { k: 100_000 } }));
  assert.equal(none.ids, []);
  assert.match(none.notChecked[0].why, /can grow by 65536. Raise/);
});

test("AssemblyScript's abort and trace are decoded", async () => {
  const { error } = console;
  const lines = [];
  console.error = (line) => lines.push(line);
  try {
    const { fault } = await assertFails(await loadKernel(variant('forms/plain', { fault: 1 })), 'trap');
    assert.match(fault.message, /abort: too many rows/);
    assert.is(basename(fault.places[0].file), 'wasm-forms.ts');
  } finally {
    console.error = error;
  }
  assert.is(lines[0], 'trace: m is 1');
});

test('a case that the manifest does not admit is refused with the reason', async () => {
  const ids = [
    'm=3,n=1,k=1',
    'm=1,n=1,k=0',
    'm=1,n=1,k=1,batch=2',
    'm=1,n=1,k=1,ldb=padded',
    'm=1,n=1,k=1,lda=far',
    'm=2,n=9,k=5,lda=huge',
  ];
  const cases = ids.map((id) => parseCaseId(`matmul/${id}`));
  const refusals = await withJudge(await loadKernel(variant('forms/rotated')), (judge) => judge.ask('refusals', cases));
  const reasons = [/m = 3: it takes 1 to 2/, /k = 0/, /batch = 2/, /no "ldb"/, /lda=far is not known/, /^undefined$/];
  for (const [index, reason] of reasons.entries()) assert.match(String(refusals[index]), reason);
});

test('a dispatch too wide for a model shape is found without running, unless the shape is ruled out', async () => {
  const faultsOf = async (keys) => {
    const kernel = await loadKernel(variant('good/staged_f32_8x8', { keys: { dispatch: ['n', 'm'], ...keys } }));
    return (await withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED, quick: true }))).faults;
  };
  const [fault] = await faultsOf({});
  assert.equal([fault.kind, fault.shape], ['limit', { m: 1, n: 151936, k: 896 }]);
  assert.equal(await faultsOf({ shape: { n: { max: 65535 } } }), []);
});

test('a barrier in non-uniform control flow is explained', async () => {
  const edit = ['staged_f32_8x8.wgsl', 'var acc = 0.0;', 'if (row >= dims.m) { return; } var acc = 0.0;'];
  const { fault } = await assertFails(await loadKernel(variant('good/staged_f32_8x8', { edit })), 'compile');
  assert.match(fault.message, /other compilers/);
  assert.is(basename(fault.places[0].file), 'staged_f32_8x8.wgsl');
  assert.match(fault.places[0].frame, /> \d+ \| +workgroupBarrier/);
});

test('an overread is offered its excuse only if the result is right', async () => {
  const spoilt = await assertFails(await loadKernel(variant('faulty/load_past_k')), 'stray-read');
  assert.not.match(spoilt.fault.message, 'overread');
  const edit = ['staged_f32_8x8.wgsl', 'var acc = 0.0;', 'var acc = select(0.0, A[row * dims.k], dims.k == 0u);'];
  const harmless = await assertFails(await loadKernel(variant('good/staged_f32_8x8', { edit })), 'stray-read');
  assert.match(harmless.fault.message, '"overread": "any"');
});

test('operands may be named min and max, and defines may be named after strides', async () => {
  const epilogue = [
    { op: 'col-add', operand: 'bias' },
    { op: 'scalar-max', operand: 'min' },
    { op: 'scalar-min', operand: 'max' },
  ];
  const args = ['min(m, 2)', 'n', 'k * 4', 'a', 'strideBytes', 'b', 'c', 'ldc * 4', 16, ['min', 'max'], 0];
  const keys = { epilogue, args, defines: { strideBytes: 'lda * 4', m: 'm' } };
  await assertPasses(await loadKernel(variant('forms/rotated', { keys })), { quick: true });
});

function multiply(m, n, k, a, b, c) {
  for (let cell = 0; cell < m * n; cell++) {
    let sum = 0;
    for (let p = 0; p < k; p++) sum += a[Math.floor(cell / n) * k + p] * b[p * n + (cell % n)];
    c[cell] = sum;
  }
}

function functionKernel(given) {
  const { kernel, subject } = openFunctionSubject(given);
  return [kernel, { quick: true, open: async () => subject }];
}

test('a plain function is a kernel', async () => {
  await assertPasses(...functionKernel({ run: multiply }));
  const broken = {
    mismatch: (m, n, k, ...rest) => multiply(m, n, k === 5 ? 4 : k, ...rest),
    'input-changed': (...args) => multiply(...args) ?? args[4].fill(0),
    trap: async () => Promise.reject(new Error('no')),
  };
  for (const [kind, run] of Object.entries(broken)) {
    const [kernel, options] = functionKernel({ run });
    await assertFails(kernel, kind, options);
  }
  assert.throws(() => openFunctionSubject({ run: multiply, typs: {} }), /Did you mean "types"/);
});

test('a packer lays an operand out in its own way', async () => {
  const negated = (values) => Float32Array.from(values, (value) => -value);
  const kernel = await loadKernel(variant('forms/worked'));
  const packed = (pack) => ({ quick: true, open: (opened, host) => openDirectSubject(opened, host, pack) });
  await assertPasses(kernel, packed({ a: negated, b: negated }));
  await assertFails(kernel, 'mismatch', packed({ b: negated }));
  await assertFails(kernel, 'stray-read', packed({ b: (values) => Float32Array.from(values.subarray(1)) }));
});

test("a packer is refused if a batch's later matrix would not fit in the room of the first", () => {
  const kernel = loadedFunction({ args: ['batch', 'm', 'n', 'k', 'a', 'b', 'c'] });
  const testCase = parseCaseId('matmul/m=2,n=2,k=2,batch=2');
  const job = { testCase, problem: generateProblem(formulaOf(kernel), testCase, SEED), expected: [] };
  let length = 0;
  const growing = { b: () => new Float32Array(++length) };
  const stage = () => stageBuffer(kernel, 'b', callFor(kernel, testCase), job, { front: 0, back: 0 }, growing);
  assert.throws(stage, /pack.b gave more bytes for a later matrix/);
});

test.run();
