import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { casesIn } from '#harness/check/shard.js';
import { outcomeOf } from '#harness/model/outcome.js';
import { mergeReports } from '#harness/report/merge.js';
import { parseReport } from '#harness/report/read-report.js';
import { range } from '#src/integers.js';
import { refusesAtOnce } from '../../support/assertions.js';
import { broken, failing, kernelOf, reportOf, unavailable } from './reports.js';

const shard = (index, kernels = [kernelOf()], more = {}) => ({
  file: `${index}.json`,
  report: reportOf(kernels, { shard: { index, count: 2 }, settings: { repeat: 1 }, ...more }),
});
const merged = (first, second) => mergeReports([shard(1, first), shard(2, second)]);
const split = (kernel, ids, count) => range(count).map((before) => casesIn({ index: before + 1, count }, kernel, ids));

const IDS = range(3000).map((at) => `matmul/m=${1 + (at % 30)},n=${1 + Math.floor(at / 30)},k=4,data=exact`);

test('shards hold each case once, in even shares', () => {
  for (const count of [1, 2, 3, 8]) {
    const parts = split({ name: 'tile', backend: 'wasm' }, IDS, count);
    assert.equal(parts.flat().sort(), IDS.toSorted());
    for (const { length } of parts)
      assert.ok(Math.abs((length * count) / IDS.length - 1) < 0.15, `${length} of ${count}`);
  }
});

test("a case's shard does not depend on the rest of the plan", () => {
  const kernel = { name: 'tile', backend: 'wasm' };
  const otherPlan = ['relaxed/m=1,n=1,k=1', ...IDS.map((id) => `${id},draw=1`).reverse()];
  const common = (ids) => ids.filter((id) => id.startsWith('matmul')).map((id) => id.replace(',draw=1', ''));
  assert.equal(
    split(kernel, otherPlan, 3).map((ids) => common(ids).reverse()),
    split(kernel, IDS, 3),
  );
});

test('WGSL cases of one op list stay together', () => {
  const ids = IDS.map((id) => `${id.replace('matmul', 'ops')},ops=matmul+gelu+store`);
  const sizes = split({ name: 'tile', backend: 'wgsl' }, ids, 3).map(({ length }) => length);
  assert.equal(sizes.sort(), [0, 0, 3000]);
});

test('counts add up, and a failure in any shard fails the run', () => {
  const report = merged([kernelOf()], [failing()]);
  const [{ status, cases, failed, suites }] = report.kernels;
  assert.equal([report.ok, report.shard, status, cases, failed], [false, undefined, 'fail', 20, 2]);
  assert.equal(suites, [{ name: 'matmul', cases: 20, failed: 2 }]);
});

test('what every shard found is told once', () => {
  const [shrunk] = merged([failing()], [failing({ case: 'state/m=1,n=3,k=1' })]).kernels;
  assert.equal([shrunk.failed, shrunk.failures.map(({ count }) => count)], [4, [4]]);
  const [whole] = merged([broken()], [broken()]).kernels;
  assert.equal([whole.failed, whole.failures.length], [1, 1]);
});

test('kernels of one name stay apart', () => {
  const { kernels } = merged([kernelOf(), failing()], [kernelOf(), kernelOf()]);
  assert.equal(
    kernels.map(({ status }) => status),
    ['pass', 'fail'],
  );
});

test('a kernel that only some machines ran is no pass', () => {
  const [ran, lacked] = [kernelOf({ name: 'half', optional: true }), unavailable({ optional: true })];
  assert.is(outcomeOf(merged([kernelOf(), ran], [kernelOf(), lacked])), 3);
  assert.is(outcomeOf(merged([kernelOf(), lacked], [kernelOf(), lacked])), 0);
});

test("the gate's rule holds for the merged report", () => {
  const gap = kernelOf({ notChecked: [{ name: 'races', why: 'unknown construct' }] });
  const under = (allow) =>
    outcomeOf(mergeReports([shard(1, undefined, { gate: { allow } }), shard(2, [gap], { gate: { allow } })]));
  assert.equal([under([]), under(['races'])], [3, 0]);
});

test('only the shards of one run, each once, are merged', () => {
  const beside = (more) => () => mergeReports([shard(1), shard(2, undefined, more)]);
  refusesAtOnce(() => mergeReports([shard(2)]), /Shard 1\/2 is missing/);
  refusesAtOnce(() => mergeReports([shard(1), shard(2), shard(1)]), /Shard 1\/2 is repeated/);
  refusesAtOnce(beside({ seed: 8 }), /mixed seeds: 1.json has 7, and 2.json has 8/);
  refusesAtOnce(beside({ shard: { index: 2, count: 3 } }), /mixed numbers of shards/);
  refusesAtOnce(beside({ shard: undefined }), /mixed numbers of shards/);
  refusesAtOnce(beside({ settings: { repeat: 1, suite: ['ops'] } }), /mixed values of --suite/);
  refusesAtOnce(beside({ gate: { allow: [] } }), /mixed commands/);
  refusesAtOnce(beside({ environment: { tilecheck: '0.2.0' } }), /mixed versions/);
});

test('a report that is damaged, foreign or from a later schema is refused', () => {
  const good = reportOf([failing()], { later: 1 });
  const reading = (value) => () => parseReport('r.json', typeof value === 'string' ? value : JSON.stringify(value));
  assert.equal(reading(good)(), good);
  refusesAtOnce(reading(''), /r.json is empty/);
  refusesAtOnce(reading(JSON.stringify(good).slice(0, -9)), /not a whole JSON document/);
  refusesAtOnce(reading(null), /is not a report/);
  refusesAtOnce(reading({ ...good, schema: 2 }), /has schema 2/);
  refusesAtOnce(reading({ ...good, ok: true }), /its kernels contradict/);
  refusesAtOnce(reading({ ...good, kernels: [failing({}, { status: 'pass' })] }), /contradicts its failures/);
  refusesAtOnce(reading({ ...good, kernels: [kernelOf({ cases: '10' })] }), /kernels\[0\].cases/);
});

test.run();
