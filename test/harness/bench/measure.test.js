// The measuring core and the scoring, on clocks that the tests control.

import { parse } from 'csv-parse/sync';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Ceilings, Peak } from '#harness/bench/ceilings.js';
import { measureInterleaved, pairedRatio, summarize } from '#harness/bench/measure.js';
import { renderBenchHtml } from '#harness/bench/report/html.js';
import { formatBench, formatCsv } from '#harness/bench/report/text.js';
import { machinesOf, productResults, summaryOf } from '#harness/bench/score.js';

const steady = (ms) => async (repeats) => ms * repeats;

test('timers take turns, on both sets of inputs, in batches past the step of the clock', async () => {
  const calls = [];
  const coarse = (name, ms) => async (repeats, inputs) => {
    calls.push(`${name}${inputs}`);
    return Math.floor(ms * repeats * 16) / 16;
  };
  const [fast, slow] = await measureInterleaved([coarse('f', 0.001), coarse('s', 0.003)], { seconds: 0.1 });
  assert.is(fast.ms.length, slow.ms.length);
  assert.ok(Math.abs(pairedRatio(slow.ms, fast.ms) - 3) < 0.1);
  assert.equal([...new Set(calls.slice(-12))].sort(), ['f0', 'f1', 's0', 's1']);
});

test('a timer that throws, or whose clock stands still, drops out alone', async () => {
  const broken = () => Promise.reject(new Error('lost'));
  const [thrown, still, right] = await measureInterleaved([broken, steady(0), steady(2)], { seconds: 0.01 });
  assert.is(thrown.error.message, 'lost');
  assert.match(still.error.message, 'the clock showed');
  assert.equal(right.ms, [2, 2, 2, 2, 2]);
});

test('the median and spread ignore an outlier', () => {
  assert.equal(summarize([10, 1000, 9, 11, 10]), { median: 10, fastest: 9, spread: 0.1 });
});

test('a peak taken in a busy spell rises once a kernel passes it, and only to what the probe shows', async () => {
  let ms = 2;
  const peak = new Peak([{ work: 1e8, plan: { time: async (repeats) => ms * repeats } }], {});
  assert.is(await peak.rise(), 50);
  ms = 1;
  assert.is(await peak.rise(70), 100);
  assert.is(await peak.rise(500), 100);
});

const types = { a: 'f32', b: 'f32', acc: 'f32', c: 'f32' };
const ceiling = { arithmetic: 'f32', gflops: 50, paired: [], bandwidth: [{ bytes: 2 ** 28, read: 10, copy: 8 }] };

function measurement(name, kind, ms, shape = { m: 100, n: 100, k: 100 }) {
  const entry = {
    name,
    candidate: { kind, kernel: { types } },
    backend: 'wasm',
    threads: 1,
    types,
    shape,
    part: 'product',
  };
  return { entry, outcome: { status: 'timed', ms: [ms, ms, ms], clock: 'host', ceiling } };
}

const score = (comparison) => productResults(comparison, machinesOf(comparison));

test('a rate above the peak gets no time, and is no rival', () => {
  const [own, cheat, peer] = score([
    measurement('k', 'kernel', 0.05),
    measurement('c', 'peer', 0.01),
    measurement('p', 'peer', 0.1),
  ]);
  assert.equal([own.gflops, own.peakFraction, own.versusPeers], [40, 0.8, 2]);
  assert.equal([cheat.gflops, cheat.verified], [null, false]);
  assert.match(cheat.problem, "above this machine's peak");
  assert.is(peer.versusPeers, undefined);
});

test('one row is held to the bandwidth, and the summary compares with the fastest peer on each shape', () => {
  const row = { m: 1, n: 1000, k: 1000 };
  const results = [
    ...score([measurement('k', 'kernel', 0.1), measurement('p', 'peer', 0.8), measurement('q', 'peer', 0.9)]),
    ...score([
      measurement('k', 'kernel', 0.8016, row),
      measurement('p', 'peer', 4, row),
      measurement('q', 'peer', 1.6032, row),
    ]),
  ];
  assert.equal([results[3].rooflineFraction, results[3].bandwidthFraction], [0.5, 0.625]);
  const ratios = summaryOf(results).map(({ shapes, geometricMean, minimum }) => [shapes, geometricMean, minimum]);
  assert.equal(ratios, [
    ['all', 4, 2],
    ['m > 1', 8, 8],
    ['m = 1', 2, 2],
  ]);
});

test('a revectorized row is held to twice the plain peak, whether or not its own probe was widened', () => {
  for (const gflops of [50, 100]) {
    const wide = { ...measurement('k', 'kernel', 0.025), revectorized: true };
    wide.outcome.ceiling = { ...ceiling, gflops };
    assert.is(score([measurement('k', 'kernel', 0.05), wide])[1].peakFraction, 0.8);
  }
});

test("a kernel's name stays text in every format", () => {
  const name = '=cmd("a,b")<script>\u001b[2J';
  const comparison = [measurement(name, 'kernel', 0.1)];
  const lists = { micro: [], summary: [], notes: [], unavailable: [] };
  const report = { seed: 1, environment: {}, machines: machinesOf(comparison), results: score(comparison), ...lists };
  const [row] = parse(formatCsv(report), { columns: true });
  assert.equal([row.kernel, row.gflops], [`'=cmd("a,b")<script>\\u001b[2J`, '20']);
  assert.not.match(formatBench(report), '\u001b');
  assert.not.match(renderBenchHtml(report), '<script');
  assert.match(renderBenchHtml(report), '<svg');
});

test('a recalled bandwidth needs no probe, and only a short run recalls one', async () => {
  const noted = [{ bytes: 1, read: 2, copy: 3 }];
  const backend = { kind: 'wasm', threads: 1, allocate: () => assert.unreachable('probed') };
  const ceilings = () => new Ceilings(backend, { read: () => noted });
  assert.is(await ceilings().bandwidth(true), noted);
  assert.match(await ceilings().bandwidth().catch(String), 'probed');
});

test.run();
