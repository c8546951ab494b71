// Faults in the shipped kernels that are easy to miss.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mutantsOf } from '#harness/audit/mutants.js';
import { auditSession } from '#harness/audit/session.js';
import { IsolatedJudge } from '#harness/isolation/isolated-judge.js';
import { localJudge } from '#harness/isolation/local-judge.js';
import { caseId } from '#harness/model/case.js';
import { startWorker } from '#harness/node/child-process.js';
import { nodeHost } from '#harness/node/host.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { loadShipped } from '#src/fused/shipped.js';
import { ModuleEditor } from '#src/wasm/binary/editor.js';
import { assemble } from '#src/wasm/binary/encode.js';
import { exportedFunction, readWasm } from '#src/wasm/binary/module.js';

const NO_COVERAGE = { launched: new Map(), flags: new Map() };

/** For each of the kernel's mutants with such a change, whether a case of the suite fails it. */
async function caught(name, suite, change, where = /./) {
  const kernel = await loadShipped(name);
  const subject = await openSubject(kernel, nodeHost);
  const ids = subject.plan({ seed: 1, quick: false, suites: [suite] }).cases.map(caseId);
  subject.dispose();
  const judge = localJudge(nodeHost, openSubject);
  const fates = [];
  for (const mutant of mutantsOf(kernel, NO_COVERAGE)) {
    if (!change.test(mutant.change) || !where.test(mutant.where)) continue;
    await judge.open(mutant.build().kernel);
    fates.push((await judge.judge(ids, { seed: 1, stopAtFirstFailure: true })).some(({ fault }) => fault));
  }
  judge.close();
  return fates;
}

test('a panel that is not padded fails, although the other side has its zeros', async () => {
  assert.equal(await caught('wasm_f32_1x4_dot', 'memory', /memory.fill dropped/), [true, true]);
});

test("a block's scale that loses its NaN fails", async () => {
  assert.equal(await caught('wasm_q8_0_4x8', 'store', /const 31744/, /^packRight/), [true, true]);
});

test("an f16 that takes its neighbour's NaN as it is packed fails", async () => {
  const fates = await caught('wasm_f16_4x8', 'store', /^reads/, /^packRight/);
  assert.ok(fates.length >= 3);
  assert.equal(fates, Array(fates.length).fill(true));
});

test("a shader's limit from another column fails, although the rest of its chain hides it in most cells", async () => {
  const limits = [...'xyzw'].map((lane) => `from_f32(x1_data[x1_at.${lane}], x1_at.${lane})`);
  const line = `  acc = min(acc, Cells(vec4(${limits.join(', ')})));`;
  const planted = { anchor: `finish\n${line}\n1`, before: [line], after: [line.replace('[x1_at.z]', '[x1_at.x]')] };
  const session = auditSession(nodeHost);
  await session.open({ ...(await loadShipped('wgsl_q6_k_1x8_vector')), planted });
  const { ids } = await session.plan({ seed: 3, quick: false, suites: ['chains'] });
  const faults = [];
  const context = { allow() {}, note: ({ fault }) => fault && faults.push(fault.kind) };
  await session.judge({ ids: ids.filter((id) => id.includes('col-min')), seed: 3, stopAtFirstFailure: true }, context);
  await session.close();
  assert.equal(faults, ['mismatch']);
});

test('a packer that hangs is held to the timeout, although it runs before the product does', async () => {
  const kernel = await loadShipped('wasm_f32_4x8');
  const module = readWasm(kernel.module);
  const editor = new ModuleEditor(module);
  const owner = exportedFunction(module, 'packRightPanels');
  editor.splice(owner, { start: owner.body.code, end: owner.body.code, bytes: assemble('loop br 0 end') });
  const judge = new IsolatedJudge(startWorker(new URL(import.meta.resolve('#harness/audit/session.js'))));
  try {
    await judge.open({ ...kernel, module: editor.finish().bytes });
    const [{ fault }] = await judge.judge(['matmul/m=1,n=1,k=1,b=packed'], { seed: 1, timeout: 0.2 });
    assert.equal(fault, { kind: 'timeout', message: 'no result after 0.2 s' });
  } finally {
    judge.close();
  }
});

test.run();
