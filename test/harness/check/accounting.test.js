// Whatever the selection and the options, each selected kernel is in the report, and none passes on no case.

import { join } from 'node:path';
import fc from 'fast-check';
import { checkKernels } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SUITE_NAMES } from '#harness/check/accounting.js';
import { runChecks } from '#harness/check/run.js';
import { localJudge } from '#harness/isolation/local-judge.js';
import { suiteOf } from '#harness/model/case.js';
import { outcomeOf } from '#harness/model/outcome.js';
import { nodeHost } from '#harness/node/host.js';
import { assertKernel } from '#harness/node/library.js';
import { nodePlatform } from '#harness/node/platform.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { mergeReports } from '#harness/report/merge.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { UsageError } from '#src/errors.js';
import { folderWith, gemmManifest, OK_AND_BAD } from '../../support/kernels.js';

const folder = folderWith({
  ...OK_AND_BAD,
  'vast.kernel.json': gemmManifest('bad.ts', { shape: { m: 100_000, n: 100_000, k: 100_000 } }),
});
const path = (name) => join(folder, name);
const rejection = (promise) =>
  promise.then(
    () => assert.unreachable('it did not reject'),
    (error) => error,
  );

/** The real planner, cut to two cases of each suite, in this process. */
const platform = {
  ...nodePlatform,
  startJudge: () =>
    localJudge(nodeHost, async (kernel, host) => {
      const subject = await openSubject(kernel, host);
      const plan = subject.plan.bind(subject);
      subject.plan = (options) => {
        const { cases, ...rest } = plan(options);
        return { ...rest, cases: SUITE_NAMES.flatMap((name) => cases.filter((one) => one.suite === name).slice(0, 2)) };
      };
      return subject;
    }),
};

async function compiled(entry) {
  const kernel = await entry.load();
  return { ...entry, load: async () => kernel };
}

test('every selected kernel is accounted for, under any options', async () => {
  const [ok, bad, f32, i8] = await Promise.all(
    (await selectKernels([path('ok'), path('bad'), 'wasm_f32_4x4', 'wasm_i8_4x8'])).map(compiled),
  );
  const some = (items) => fc.subarray(items, { minLength: 1, maxLength: 2 });
  const shapes = some([
    { m: 2, n: 2, k: 2 },
    { m: 9, n: 9, k: 9 },
  ]);
  const choices = fc.oneof(
    fc.record({
      cases: some([
        'matmul/m=9,n=1,k=1',
        'matmul/m=2,n=2,k=2',
        'matmul/m=1,n=1,k=1,a=col',
        'matmul/m=1,n=1,k=1,no=such',
      ]),
    }),
    fc.record({ suites: some(['frame', 'quant', 'numbers', 'sanitized', 'matmol']) }),
    fc.record({ suites: some(['models', 'frame']), shapes }),
  );
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.subarray([ok, bad, f32, { ...i8, optional: true }], { minLength: 1 }),
      choices,
      fc.integer({ min: 1, max: 3 }),
      async (entries, options, count) => {
        const run = (index) =>
          runChecks(entries, { ...options, seed: 1, quick: true, shard: { index, count } }, platform);
        const files = [];
        try {
          for (let index = 1; index <= count; index++) files.push({ file: `${index}.json`, report: await run(index) });
        } catch (error) {
          assert.instance(error, UsageError);
          assert.match(error.message, /^(No selected kernel takes|There is no suite "matmol")/);
          seen.add(2);
          return;
        }
        const merged = mergeReports(files);
        for (const { kernels } of [merged, ...files.map(({ report }) => report)]) {
          const lacking = entries.filter(({ info }) => !kernels.some(({ name }) => name === info.name));
          assert.ok(lacking.every(({ optional }) => optional && options.suites));
        }
        for (const { name, status, cases, reason, optional } of merged.kernels) {
          assert.is(status, cases === 0 ? 'unavailable' : name === 'bad' ? 'fail' : 'pass');
          if (cases === 0) assert.ok(reason && (optional || !merged.ok));
        }
        const ran = merged.kernels.flatMap(({ suites }) => suites.map(({ name }) => name));
        for (const suite of options.suites ?? options.cases.map(suiteOf)) assert.ok(ran.includes(suite));
        assert.is(
          merged.ok,
          merged.kernels.every(({ status, optional }) => optional || status === 'pass'),
        );
        seen.add(outcomeOf(merged));
      },
    ),
    { seed: 1, numRuns: 60 },
  );
  assert.equal([...seen].sort(), [0, 1, 2, 3]);
});

test('the list of suites is that of the plans', async () => {
  const names = new Set();
  const direct = ['good/dot_i8_1x4', 'styles/subgroup_gemv'].map((name) => `test/kernels/${name}`);
  for (const entry of await selectKernels(['wasm_i8_4x8', path('ok'), 'examples/assemblyscript', ...direct])) {
    const subject = await openSubject(await entry.load(), nodeHost);
    for (const { suite } of subject.plan({ seed: 1, quick: false }).cases) names.add(suite);
    subject.dispose();
  }
  assert.equal(
    [...names].filter((name) => !SUITE_NAMES.includes(name)),
    [],
  );
  // Only a host kernel has `variants`, and only a module with relaxed instructions has `relaxed`.
  assert.equal(
    SUITE_NAMES.filter((name) => !names.has(name) && name !== 'relaxed'),
    ['variants'],
  );
});

test('assertKernel rejects when a kernel takes none of the cases', async () => {
  const error = await rejection(assertKernel([path('ok'), path('bad')], { cases: ['matmul/m=9,n=1,k=1'] }));
  assert.is(error.name, 'UnavailableError');
  assert.match(error.message, /^bad: cannot take matmul\/m=9,n=1,k=1: .*it takes 1 to 8/);
});

test('a kernel runs the cases that it takes, and says which it did not', async () => {
  const { kernels } = await checkKernels([path('ok'), path('bad')], {
    cases: ['matmul/m=9,n=1,k=1', 'matmul/m=1,n=1,k=1'],
  });
  assert.equal(
    kernels.map(({ status, cases, notChecked }) => [status, cases, notChecked.map(({ name }) => name)]),
    [
      ['pass', 2, []],
      ['fail', 1, ['case']],
    ],
  );
});

test('a fixed shape that is too costly to run is unavailable', async () => {
  const { ok, kernels } = await checkKernels([path('ok'), path('vast')], { suites: ['matmul'], quick: true });
  assert.equal([ok, kernels.map(({ status }) => status)], [false, ['pass', 'unavailable']]);
});

test('a usage error about one kernel fails no other', async () => {
  const [ok, bad] = await selectKernels([path('ok'), path('bad')]);
  const shown = [];
  let refuse;
  const refused = new Promise((_, reject) => {
    refuse = () => reject(new UsageError('a mistake'));
  });
  const options = { seed: 1, jobs: 2, onProgress: refuse, onKernel: (kernel) => shown.push(kernel) };
  const error = await rejection(runChecks([ok, { ...bad, load: () => refused }], options, nodePlatform));
  await new Promise(setImmediate);
  assert.equal([error.message, shown], ['a mistake', []]);
});

test.run();
