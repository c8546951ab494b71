// What a warning does to a report, with and without --strict.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { outcomeOf } from '#harness/model/outcome.js';
import { closingLines } from '#harness/report/closing.js';
import { renderAnnotations } from '#harness/report/github.js';
import { renderHtml } from '#harness/report/html/report.js';
import { renderJunit } from '#harness/report/junit.js';
import { mergeReports } from '#harness/report/merge.js';
import { parseReport } from '#harness/report/read-report.js';
import { formatKernel } from '#harness/report/terminal.js';
import { kernelOf, reportOf } from './reports.js';

const warning = { name: 'nan-bits', message: 'bind it as array<u32>', places: [{ file: 'k.wgsl', line: 7 }] };
const warned = (more) => reportOf([kernelOf({ warnings: [warning] })], more);

test('a warning changes the exit code only under --strict, unless it is allowed', () => {
  const gate = { allow: [] };
  const reports = [{}, { gate }, { strict: { allow: [] } }, { gate, strict: gate }, { strict: { allow: ['nan-*'] } }];
  assert.equal(
    reports.map((more) => outcomeOf(warned(more))),
    [0, 0, 1, 1, 0],
  );
  assert.match(closingLines(warned({ strict: { allow: [] } })).join(), '--allow nan-bits accepts that');
});

test('every format shows it, as text', () => {
  const report = warned();
  assert.match(formatKernel(report.kernels[0]), /warning \(nan-bits\): bind it as array<u32>\n +at k.wgsl:7/);
  assert.match(renderAnnotations(report, (file) => file)[0], /^::warning file=k.wgsl,line=7/);
  for (const text of [renderHtml(report), renderJunit(report)]) assert.match(text, /array&(lt|#60);u32/);
  assert.match(renderJunit(warned({ strict: { allow: [] } })), 'failures="1"');
});

test('merged shards give it once, and must agree on --strict', () => {
  const shard = (index, more) => {
    const text = JSON.stringify(warned({ shard: { index, count: 2 }, ...more }));
    return { file: `${index}.json`, report: parseReport('', text) };
  };
  const strict = { allow: [] };
  const merged = mergeReports([shard(1, { strict }), shard(2, { strict })]);
  assert.equal([merged.ok, merged.kernels[0].warnings], [false, [warning]]);
  assert.throws(() => mergeReports([shard(1, { strict }), shard(2)]), /--strict/);
});

test.run();
