// Each key that grants a liberty: a kernel passes with it, and fails without it or beyond it.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { jobFor } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { nodeHost } from '#harness/node/host.js';
import { hostBehavesAs } from '#harness/sanitize/wasm/host-machine.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { openDirectSubject } from '#harness/subjects/direct/subject.js';
import { UnavailableError } from '#src/errors.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { correctRelaxedDot } from '#src/node/wasm-flags.js';
import { RELAXED_MACHINES } from '#src/wasm/features.js';
import { rejection } from '../../../support/assertions.js';
import { assertFails, assertPasses, check, KERNELS, variant, writeFiles } from '../../../support/direct-kernels.js';
import { gemmManifest, gemmSource } from '../../../support/kernels.js';

correctRelaxedDot();

const QUICK = { quick: true };
const sample = (name, keys) => loadKernel(variant(`formats/${name}`, { keys }));
const gemm = (source, keys) => loadKernel(writeFiles({ 'k.ts': source, 'k.kernel.json': gemmManifest('k.ts', keys) }));

async function withTrial(kernel, id, work) {
  const subject = await openDirectSubject(kernel, nodeHost);
  const trial = await subject.prepare(jobFor(subject, parseCaseId(id), { seed: 1 }));
  try {
    return await work(trial);
  } finally {
    trial.dispose();
    subject.dispose();
  }
}

test('an allocator has the heap that the contract gives it, and no more', async () => {
  await assertPasses(await sample('malloc_scratch'), QUICK);
  await assertFails(await sample('malloc_scratch', { contract: {} }), 'stray-write', { only: /k=65\d\d\d/ });
  const small = await sample('malloc_scratch', { contract: { heap: 4096 } });
  const { fault } = await assertFails(small, 'limit', { only: /k=65\d\d\d/ });
  assert.match(fault.message, '"heap" in the contract allows 65536');
});

test('a heap is no excuse for a store beyond it', async () => {
  const source = gemmSource().replace('{\n', '{ memory.grow(1); store<f32>(memory.size() * 65536, 0);');
  await assertFails(await gemm(source, { contract: { heap: 1 } }), 'stray-write', QUICK);
});

test('a counter is cleared before each call only if it is zeroed', async () => {
  await assertPasses(await sample('persistent_queue'), QUICK);
  await assertFails(await sample('persistent_queue', { scratch: { counter: 4 } }), ['unwritten', 'mismatch'], QUICK);
});

test('zeroed scratch is cleared between calls in turn, and between timed calls', async () => {
  const source = gemmSource().replace(
    'c: usize): void {',
    'c: usize, z: usize): void { assert(load<i32>(z) == 0); store<i32>(z, 1);',
  );
  const kernel = await gemm(source, { args: [...'mnkabcz'], scratch: { z: { bytes: 4, zeroed: true } } });
  await assertPasses(kernel, { ...QUICK, only: /^state/ });
  assert.type(await withTrial(kernel, 'speed/m=2,n=2,k=2', (trial) => trial.time(3)), 'number');
});

test('an activation is held to the stated error', async () => {
  await assertPasses(await sample('silu_fast_exp'), QUICK);
  await assertFails(await sample('silu_fast_exp', { contract: { activationError: 1e-5 } }), 'mismatch', QUICK);
});

test('a requantize op settles ties by its policy', async () => {
  const tiesUp = (policy) =>
    openFunctionSubject({
      types: { a: 'i8', b: 'i8', acc: 'i32', c: 'i32' },
      epilogue: [{ op: 'scalar-requantize', operand: 'scale', policy }],
      args: [...'mnkabc', 'scale'],
      run(m, n, k, a, b, c, scale) {
        for (let cell = 0; cell < m * n; cell++) {
          let sum = 0;
          for (let p = 0; p < k; p++) sum += a[Math.floor(cell / n) * k + p] * b[p * n + (cell % n)];
          c[cell] = Math.round(Math.fround(Math.fround(sum) * scale));
        }
      },
    });
  for (const policy of ['plus-inf', 'away', undefined]) {
    const { kernel, subject } = tiesUp(policy);
    const { failed } = await check(kernel, { ...QUICK, only: /^numbers/, open: async () => subject });
    assert.is(failed?.fault.kind, policy === 'plus-inf' ? undefined : 'mismatch', policy);
  }
});

const DOT = 'i32x4.relaxed_dot_i8x16_i7x16_add_s';

test('the engine behaves as some machine does, and not as all', () => {
  const like = RELAXED_MACHINES.filter((name) => hostBehavesAs(name, [DOT, 'f32x4.relaxed_madd', 'f64x2.relaxed_min']));
  assert.ok(like.length > 0 && like.length < RELAXED_MACHINES.length, like.join());
});

test('a kernel that is meant for some machines is held to those alone', async () => {
  const source = readFileSync(join(KERNELS, 'engines/full_range_dot.ts'), 'utf8');
  const meantFor = (relaxed, b) => gemm(source, { types: { a: 'i8', b, acc: 'i32', c: 'i32' }, contract: { relaxed } });
  await assertFails(await meantFor(undefined, 'i8'), ['portability', 'mismatch'], QUICK);
  await assertFails(await meantFor(['arm-dot', 'x86-vnni'], 'i8'), ['portability', 'mismatch'], QUICK);
  // One reads B as signed and the other as unsigned, so at least one is foreign to this engine.
  for (const [machine, b] of [
    ['arm-dot', 'i8'],
    ['x86-vnni', 'u8'],
  ]) {
    const kernel = await meantFor([machine], b);
    const { failed, notes } = await check(kernel, QUICK);
    const isHost = hostBehavesAs(machine, [DOT]);
    assert.not.ok(failed, failed?.fault.message);
    assert.match(notes.join(), `held to ${machine} alone`);
    assert.is(notes.join().includes('only imitated runs count'), !isHost);
    if (isHost) continue;
    assert.instance(
      await rejection(withTrial(kernel, 'speed/m=2,n=2,k=2', (trial) => trial.time(1))),
      UnavailableError,
    );
  }
});

test.run();
