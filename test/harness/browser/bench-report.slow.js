// The page of a benchmark in a real Chromium. Its figures are made up, so that the winner of each shape is known.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { renderBenchHtml } from '#harness/bench/report/html.js';
import { range } from '#src/integers.js';
import { launch, legibilityOf, PHONE } from './chromium.js';

const browser = await launch();
test.after(() => browser.close());

const NAMES = [...range(9).map((index) => `kernel_${index}`), '<img src=x>'];
const WINNERS = [9, 8, 5, 0];

const results = WINNERS.flatMap((winner, shape) => {
  const rateOf = (index) => (index === winner ? 40 : 10 + index);
  return NAMES.map((kernel, index) => {
    const ratio = rateOf(index) / rateOf(0);
    const versus = {
      versusBaseline: { ratio, least: ratio - 0.05, greatest: ratio + 0.05 },
      baselineVerdict: ratio > 1 ? 'faster' : 'slower',
    };
    const product = { backend: 'wasm', type: 'f32', threads: 1, m: 1 + shape, n: 64, k: 64 };
    return { kernel, ...product, peer: false, verified: true, gflops: rateOf(index), ...(index > 0 && versus) };
  });
});

const place = { file: 'loop.ts', line: 7, frame: '> 7 | sum += a < b;' };
const advice = {
  name: 'scalar-arithmetic',
  place,
  count: 'loads',
  value: 2,
  message: 'It is <i>scalar</i>.',
  change: 'Use vectors.',
};

async function open(options) {
  const environment = { engine: 'Node 20', processor: 'x64' };
  const profiles = [
    { kernel: NAMES[0], backend: 'wasm', counts: { loads: 2 }, advice: [advice] },
    { kernel: NAMES[1], backend: 'wasm', counts: {}, advice: [], reason: 'it has no loop' },
  ];
  const empty = { machines: [], micro: [], summary: [], notes: [], unavailable: [] };
  const page = await browser.newPage(options);
  await page.setContent(
    renderBenchHtml({ seed: 1, ok: true, environment, baseline: NAMES[0], results, profiles, ...empty }),
  );
  return page;
}

test('every series is drawn with a mark of its own, and each shape has its fastest and its ratios', async () => {
  const page = await open();
  const marks = await page
    .locator('.chart path:has(title)')
    .evaluateAll((paths) =>
      paths.map((path) => getComputedStyle(path).fill + path.getAttribute('d').replace(/^[^m]*/, '')),
    );
  assert.equal([marks.length, new Set(marks).size], [NAMES.length * (1 + WINNERS.length), NAMES.length]);
  assert.is(await page.locator('.bar').count(), results.length);
  const fastest = await page.locator('.name:has(.fastest)').allInnerTexts();
  assert.equal(
    fastest.map((text) => text.trim()),
    WINNERS.map((index) => `${NAMES[index]} fastest`),
  );
  const ratios = await page.locator('.ranking').first().locator('.versus').allInnerTexts();
  assert.equal([ratios[0], ratios.at(-1)], ['4.00× the baseline (3.95 to 4.05)', 'the baseline']);
  assert.is(await page.locator('img').count(), 0);
});

test('advice is shown at its line, and on a phone all text can be read', async () => {
  const page = await open(PHONE);
  assert.match(
    await page.locator('.advice').innerText(),
    /It is <i>scalar<\/i>\.\s+Use vectors\.\s+loop.ts:7\s+> 7 \| sum \+= a < b;/,
  );
  assert.match(
    await page.locator('main').innerText(),
    /loads for each multiply-add\s+2[\s\S]*not counted: it has no loop/,
  );
  assert.equal(await legibilityOf(page), { smallest: 13, overflows: false });
});

test.run();
