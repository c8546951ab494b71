// The search for unreached code, after only a few of the planned cases, so that it must find the rare paths itself.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkKernel, loadedEntry } from '#harness/check/check-kernel.js';
import { localJudge } from '#harness/isolation/local-judge.js';
import { nodeHost } from '#harness/node/host.js';
import { unite } from '#harness/report/coverage.js';
import { openSubject } from '#harness/subjects/open-subject.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { KERNELS, SEED, variant, writeFiles } from '../../support/direct-kernels.js';

const WASM = join(KERNELS, 'coverage/rare_paths.kernel.json');
const few = (_, ids) => ids.filter((id) => /^(matmul|sanitized)\/m=\d,n=\d,k=\d,/.test(id)).slice(0, 12);

/** The report, with the ids that the search asked for and the first that failed. Nothing is shrunk. */
async function searched(manifest, options) {
  const judge = localJudge(nodeHost, openSubject);
  const run = judge.judge.bind(judge);
  const all = [];
  judge.judge = async (...request) => {
    const verdicts = await run(...request);
    all.push(...verdicts);
    return verdicts.map(({ id }) => ({ id }));
  };
  const entry = loadedEntry(await loadKernel(manifest));
  const report = await checkKernel(judge, entry, { seed: SEED, select: few, ...options }).finally(() => judge.close());
  const ids = all.map(({ id }) => id).filter((id) => /^(aimed|explore)\//.test(id));
  return { ...report, ids, wrong: all.filter(({ fault }) => fault).map(({ id }) => id) };
}

const linesOf = ({ warnings }) =>
  warnings.flatMap(({ places }) =>
    places.map(({ file, line }) => readFileSync(file, 'utf8').split('\n')[line - 1].trim()),
  );

test('wasm: sizes, strides and scalars are found, and the rest is reported with its lines', async () => {
  const report = await searched(WASM);
  assert.equal([report.wrong, linesOf(report)], [[], ['case 10: taken += 8; break;', 'if (m > 5) taken += 9;']]);
  assert.is(report.coverage.branches - report.coverage.reached, 2);
  assert.equal((await searched(WASM)).ids, report.ids);
});

test('WGSL: the same, on a shape too large to interpret, and each find runs on the device', async () => {
  const report = await searched(join(KERNELS, 'coverage/rare_shader.kernel.json'));
  assert.equal([report.wrong, linesOf(report)], [[], ['case 10u: { taken += 7u; }', 'return 8u;']]);
  for (const find of ['k=777,', 'm=317,', 'x.alpha=0.3125', 'lda=+5'])
    assert.ok(
      report.ids.some((id) => id.includes(find) && !id.includes('run=')),
      find,
    );
});

test('a fault on a rare path fails a case that replays alone', async () => {
  const manifest = variant('coverage/rare_paths', { edit: ['rare_paths.ts', 'taken += 5', 'lda = k'] });
  const [id] = (await searched(manifest)).wrong;
  assert.match(id, /^aimed\/.*lda=\+\d+/);
  assert.equal((await searched(manifest, { cases: [id], select: undefined })).wrong, [id]);
});

test('a partial run neither searches nor warns, and a shard lists its branches', async () => {
  const quick = await searched(WASM, { quick: true });
  assert.equal([quick.ids, quick.warnings], [[], []]);
  assert.ok(quick.coverage.reached < quick.coverage.branches);
  const { warnings, coverage } = await searched(WASM, { shard: { index: 1, count: 2 } });
  assert.equal([warnings, unite([coverage.lists]).unreached.length], [[], 2]);
});

test('nothing is searched where all has run, unless asked to explore', async () => {
  for (const name of ['depth/kahan', 'depth/splitk_cas']) {
    const { ids, warnings, coverage } = await searched(join(KERNELS, `${name}.kernel.json`));
    assert.equal([ids, warnings, coverage.reached], [[], [], coverage.branches]);
  }
  const { ids, wrong, suites } = await searched(join(KERNELS, 'depth/kahan.kernel.json'), { explore: 0.5 });
  assert.ok(ids.length > 0);
  assert.equal([wrong, suites.at(-1)], [[], { name: 'explore', cases: ids.length, failed: 0 }]);
});

test('a clamp that can never bite is a warning, and one that needs a deep k is not', async () => {
  const source = readFileSync(join(KERNELS, 'depth/kahan.ts'), 'utf8');
  const manifest = JSON.parse(readFileSync(join(KERNELS, 'depth/kahan.kernel.json'), 'utf8'));
  const clamped = (op, limit) =>
    writeFiles({
      'kahan.ts': source.replace('* 4, s);', `* 4, ${op}<f32>(s, ${limit}));`),
      'k.kernel.json': {
        ...manifest,
        epilogue: [{ op: `scalar-${op}`, operand: limit }],
        contract: { range: { a: [1, 2], b: [1, 2] } },
      },
    });
  const { warnings } = await searched(clamped('max', 0));
  assert.match(warnings.map(({ message }) => message).join(), 'the clamp scalar-max at 0');
  assert.equal((await searched(clamped('min', 500))).warnings, []);
});

test("of a fused kernel, only the user's k loop counts", async () => {
  const examples = join(KERNELS, '../../examples/fused');
  for (const [name, source, rare] of [
    ['two_steps', 'two_steps.as.ts', 'if (k == 778) trace("rare");\nif (k == -2) trace("never");'],
    ['four_steps', 'four_steps.wgsl', 'if (k == 776u) { _ = 1; }\nif (k == 0xfffffffeu) { _ = 2; }'],
  ]) {
    const manifest = writeFiles({
      [source]: readFileSync(join(examples, source), 'utf8').replace(/(kLoop|k_loop)\(.*\{\n/, `$&${rare}\n`),
      'k.kernel.json': readFileSync(join(examples, `${name}.kernel.json`), 'utf8'),
    });
    const select = (_, ids) => [...few(_, ids), ...ids.filter((id) => id.includes('run=sanitized')).slice(0, 2)];
    assert.equal(linesOf(await searched(manifest, { select })), [rare.split('\n')[1]]);
  }
});

test('a source that is built for each shape has the same branches in every build', async () => {
  const manifest = JSON.parse(readFileSync(join(KERNELS, 'depth/kahan.kernel.json'), 'utf8'));
  const source = readFileSync(join(KERNELS, 'depth/kahan.ts'), 'utf8');
  const select = () => ['matmul/m=1,n=1,k=1,data=exact', 'matmul/m=1,n=1,k=100,data=exact'];
  const { coverage } = await searched(
    writeFiles({
      'kahan.ts': source.replace('let s: f32', 'if ({{k}} + m > 50) lda += 0; let s: f32'),
      'k.kernel.json': manifest,
    }),
    { select, quick: true },
  );
  assert.ok(coverage.branches > 0);
  assert.is(coverage.reached, coverage.branches);
});

test.run();
