// Faults in the shipped wasm kernels that only one kind of case can catch.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { mutantsOf } from '#harness/audit/mutants.js';
import { caseId } from '#harness/cases/case.js';
import { openSubject } from '#harness/check/open-subject.js';
import { localJudge } from '#harness/isolation/local-judge.js';
import { nodeHost } from '#harness/node/host.js';
import { loadShipped } from '#src/kernel/shipped.js';

const NO_COVERAGE = { launched: new Map(), flags: new Map() };

/** For each of the kernel's mutants with this change, whether a case of the suite fails it. */
async function caught(name, suite, change, where = /./) {
  const kernel = await loadShipped(name);
  const subject = await openSubject(kernel, nodeHost);
  const ids = subject.plan({ seed: 1, quick: false, suites: [suite] }).cases.map(caseId);
  subject.dispose();
  const judge = localJudge(nodeHost, openSubject);
  const fates = [];
  for (const mutant of mutantsOf(kernel, NO_COVERAGE)) {
    if (mutant.change !== change || !where.test(mutant.where)) continue;
    await judge.open(mutant.build().kernel);
    fates.push((await judge.judge(ids, { seed: 1, stopAtFirstFailure: true })).some(({ fault }) => fault));
  }
  judge.close();
  return fates;
}

test('a panel that is not padded fails, although the other side has its zeros', async () => {
  assert.equal(await caught('wasm_f32_1x4_dot', 'memory', 'memory.fill dropped'), [true, true]);
});

test("a block's scale that loses its NaN fails", async () => {
  assert.equal(await caught('wasm_q8_0_4x8', 'store', 'i32.const 31744 → 31745', /^packRight/), [true, true]);
});

test.run();
