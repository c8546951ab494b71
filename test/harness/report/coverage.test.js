// How coverage is reported, and how the branches of shards are united.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { countsOf, unreachedWarnings } from '#harness/report/coverage.js';
import { mergeReports } from '#harness/report/merge.js';
import { parseReport } from '#harness/report/read-report.js';
import { formatKernel } from '#harness/report/terminal.js';
import { range } from '#src/integers.js';
import { kernelOf, reportOf } from './reports.js';

const at = (line) => ({ id: `k.ts:${line}`, place: { file: 'k.ts', line } });
const listsOf = (reached, unreached) => ({ reached: reached.map((line) => at(line).id), unreached: unreached.map(at) });

function merged(parts, settings = {}) {
  const files = parts.map((lists, before) => {
    const kernel = kernelOf({ coverage: lists && { ...countsOf(lists), lists } });
    const report = reportOf([kernel], { shard: { index: before + 1, count: parts.length }, settings });
    return { file: `${before}.json`, report: parseReport('', JSON.stringify(report)) };
  });
  return mergeReports(files).kernels[0];
}

const SHARDS = [listsOf([1], [2, 3]), listsOf([2], [1, 3, 4])];

test('merge warns only of what no shard ran', () => {
  const kernel = merged(SHARDS);
  assert.equal(kernel.coverage, { branches: 4, reached: 2 });
  assert.equal(
    kernel.warnings.map(({ name, places }) => [name, places.map(({ line }) => line)]),
    [['unreached-code', [3, 4]]],
  );
  assert.match(formatKernel(kernel), '2 of 4 branches ran');
});

test('shards of a partial run, or of an earlier release, merge without a warning', () => {
  for (const settings of [{ quick: true }, { suite: ['matmul'] }]) assert.equal(merged(SHARDS, settings).warnings, []);
  const { coverage, warnings } = merged([undefined, undefined]);
  assert.equal([coverage, warnings], [undefined, []]);
});

test('many unreached branches make one short warning', () => {
  const bare = range(300).map((offset) => ({ id: `${offset}`, what: `gemm at byte ${offset}` }));
  const [warning, ...more] = unreachedWarnings({ reached: [], unreached: [...range(200).map(at), ...bare] });
  assert.equal([more, warning.places.length], [[], 5]);
  assert.ok(warning.message.length < 500, warning.message);
});

test.run();
