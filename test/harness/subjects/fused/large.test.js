// What a fused kernel meets at large sizes.

import { loadKernel } from 'tilecheck';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { THRESHOLDS } from '#harness/audit/thresholds.js';
import { examine, jobFor, judgeObservation } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { nodeHost } from '#harness/node/host.js';
import { matrixTypesOf } from '#harness/subjects/fused/formula.js';
import { generalOps, integerOps, separateOps } from '#harness/subjects/fused/op-lists.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { loadShipped } from '#src/fused/shipped.js';
import { kLoopTemplate } from '#src/wgsl/k-loop-template.js';
import { assertFails, writeFiles } from '../../../support/direct-kernels.js';

async function withSubject(name, body) {
  const subject = await openSubject(await loadShipped(name), nodeHost);
  try {
    await body(subject, (quick = false) => subject.plan({ seed: 3, quick, suites: ['large'] }).cases);
  } finally {
    subject.dispose();
  }
}

for (const name of ['wasm_q4_0_4x16_quantizing', 'wasm_i8_4x8', 'wasm_f32_24x1', 'wgsl_q4_0_4x32_vector']) {
  test(`${name}: past each threshold, every op and output type runs on a whole tile's rows`, () =>
    withSubject(name, ({ kernel }, plan) => {
      const stores = matrixTypesOf(kernel).map((type) => `store:${type}`);
      const wanted = [...generalOps(kernel), ...separateOps(kernel), ...integerOps(kernel), ...stores];
      for (const { condition, isPassedBy } of THRESHOLDS) {
        const cases = plan().filter((one) => isPassedBy(one) && one.m >= kernel.tile.mr);
        const seen = new Set(cases.flatMap(({ traits }) => traits.ops?.split('+') ?? []));
        assert.equal(
          wanted.filter((op) => !seen.has(op)),
          [],
          condition,
        );
      }
      assert.equal(plan(true), []);
    }));
}

for (const name of ['wasm_f32_4x8', 'wasm_i8_4x8']) {
  test(`${name}: in the list of all ops, each changes what the store before it held`, () =>
    withSubject(name, (subject, plan) => {
      for (const testCase of plan().filter(({ traits }) => traits.ops?.includes('relu'))) {
        const { expected } = jobFor(subject, testCase, { seed: 3 });
        assert.ok(expected.length > 25);
        const isIdle = ({ value }, at) => at > 0 && value.every((one, cell) => one === expected[at - 1].value[cell]);
        const groups = testCase.traits.ops.split(/\+store:\w+\+?/);
        assert.equal(
          groups.filter((_, at) => expected[at] && isIdle(expected[at], at)),
          [],
        );
      }
    }));
}

for (const name of ['wasm_f32_4x8', 'wasm_q4_0_4x8', 'wasm_q4_k_4x8']) {
  test(`${name}: a case with a period passes, and one wrong cell in its last period does not`, () =>
    withSubject(name, async (subject) => {
      const ops = 'matmul+row-add+col-mul+add-unicast+store';
      const testCase = parseCaseId(`large/m=17,n=30,k=256,data=exact,ops=${ops},period=7`);
      const { verdict, job, observation } = await examine(subject, testCase, { seed: 1 });
      assert.not.ok(verdict.fault);
      const { values } = observation.outputs.c;
      assert.is(values[8 * 30 + 23], values[1 * 30 + 2]);
      values[values.length - 1] += 1;
      assert.match(judgeObservation(job, observation, 1).verdict.fault.message, '1 of 510 cells wrong');
    }));
}

const TILE = { mr: 32, nr: 32, kr: 1 };

// The first three hide their limits from the miner of constants.
for (const large of ['params.m >> 11u', 'params.n >> 13u', 'params.k >> 12u', 'u32(params.k > 20000u)']) {
  test(`a user's k loop that is wrong in a whole tile's last cell where ${large} is caught`, async () => {
    const template = kLoopTemplate(TILE);
    const source = template.replace(
      'a * b[c]',
      `select(a * b[c], 0.0, (${large}) > 0u && row + r == origin.x + MR - 1u && col + c == origin.y + NR - 1u)`,
    );
    assert.is.not(source, template);
    const manifest = { abi: 'fused', source: 'own.wgsl', tile: TILE };
    const kernel = await loadKernel(writeFiles({ 'own.wgsl': source, 'own.kernel.json': manifest }));
    await assertFails(kernel, 'mismatch', { only: /^large/ });
  });
}

test.run();
