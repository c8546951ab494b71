// Faults in the reading of stored fields, planted in plain functions, are named in the manifest's own words.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findingsOf } from '#harness/explain/findings.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { decode } from '#src/tensor/codec.js';
import { SEED, withJudge } from '../../support/direct-kernels.js';

const half = (bytes, at) => decode('f16', bytes.subarray(at, at + 2), 1)[0];
const bits = (bytes, at, width) => (bytes[at >> 3] >> (at & 7)) & (2 ** width - 1);

/** `weight` gets the buffers of B, and gives one of its values. */
async function findingOf(keys, buffers, weight, depths) {
  function run(m, n, k, a, c, ...given) {
    const bytes = given.map(({ buffer, byteLength }) => new Uint8Array(buffer, 0, byteLength));
    for (let cell = 0; cell < m * n; cell++) {
      const [i, j] = [Math.floor(cell / n), cell % n];
      let sum = 0;
      for (let p = 0; p < k; p++) sum += a[i * k + p] * weight(bytes, { j, p, n, k });
      c[cell] = sum;
    }
  }
  const { kernel, subject } = openFunctionSubject({ ...keys, args: ['m', 'n', 'k', 'a', 'c', ...buffers], run });
  const ids = ['exact', 'fractional', 'small'].flatMap((data) =>
    depths.flatMap((depth) => [1, 3, 4].map((n) => `numbers/m=2,n=${n},${depth},data=${data}`)),
  );
  const work = async (judge) => {
    const verdicts = await judge.judge(ids, { seed: SEED });
    return (await findingsOf(judge, kernel, verdicts, { seed: SEED }, { shrink: true, hints: false }))[0];
  };
  return withJudge(kernel, work, async () => subject);
}

const GROUPS = {
  vary: { G: [16, 48] },
  shape: { k: { multipleOf: 'G' } },
  fields: {
    q: { type: 'u4', over: { j: 'n', p: 'k' } },
    scale: { type: 'f16', over: { j: 'n', g: 'k / G' } },
    zero: { type: 'i8', over: { j: 'n', g: 'k / G' }, range: [-20, 20] },
  },
  decode: { b: '(q[j, p] - zero[j, floor(p / G)]) * scale[j, floor(p / G)]' },
};

const RIGHT = {
  group: (length) => length,
  code: (q, at) => bits(q, 4 * at, 4),
  scaleAt: ({ j, g, groups }) => j * groups + g,
  scale: (value) => value,
  zero: (byte) => (byte << 24) >> 24,
};

function ofGroups(fault) {
  const parts = { ...RIGHT, ...fault };
  const weight = ([q, scale, zero], { j, p, n, k }) => {
    const groups = zero.length / n;
    const g = Math.min(Math.floor(p / parts.group(k / groups)), groups - 1);
    const factor = parts.scale(half(scale, 2 * parts.scaleAt({ j, g, groups })));
    return (parts.code(q, j * k + p) - parts.zero(zero[j * groups + g])) * factor;
  };
  return findingOf(GROUPS, ['q', 'scale', 'zero'], weight, ['k=16', 'k=48', 'k=80', 'k=144,vary.G=48']);
}

const FAULTS = {
  'The field scale is read from the previous block: the index g is off by one.': {
    scaleAt: ({ j, g, groups }) => j * groups + Math.max(g - 1, 0),
  },
  'The field scale is read from the first column for every column: the index j stays 0.': { scaleAt: ({ g }) => g },
  'The field q is read with the two nibbles of each byte swapped.': { code: (q, at) => bits(q, 4 * (at ^ 1), 4) },
  'The field q is read as if each byte held codes 8 apart, in blocks of 16, but it holds neighbouring codes.': {
    code: (q, at) => bits(q, 64 * (at >> 4) + 8 * (at & 7) + (at & 8) / 2, 4),
  },
  'The field zero is left out, as if 0.': { zero: () => 0 },
  'The field zero is used with the wrong sign.': { zero: (byte) => -RIGHT.zero(byte) },
  'The field scale is left out, as if 1.': { scale: () => 1 },
  'The field zero is signed, and is read as unsigned.': { zero: (byte) => byte },
  'The field q is unsigned, and is read as signed.': { code: (q, at) => (RIGHT.code(q, at) << 28) >> 28 },
  'The field q is cut to its low 3 bits, of 4: the high bits are lost.': { code: (q, at) => bits(q, 4 * at, 3) },
  'The field scale is read as 0 where it is subnormal.': { scale: (value) => (Math.abs(value) < 2 ** -14 ? 0 : value) },
};

for (const [says, fault] of Object.entries(FAULTS))
  test(says, async () => assert.match((await ofGroups(fault)).diagnosis, says));

test('a fault of one setting shrinks in its multiples, and is told of no field', async () => {
  const finding = await ofGroups({ group: () => 16 });
  assert.equal([finding.m, finding.n, finding.k], [1, 1, 96]);
  assert.match(finding.diagnosis, /Fails only when .*G = 48/);
  assert.not.match(finding.diagnosis, 'The field');
});

const blocks = (type, length, size, value) =>
  findingOf(
    { types: { b: type }, layout: { b: 'col-major' } },
    ['b'],
    ([b], { j, p, k }) => value(b.subarray(Math.floor((j * k + p) / length) * size), p % length, b),
    [`k=${length}`, `k=${3 * length}`],
  );

const splitCode = (block, t) => bits(block, 16 + 8 * (t % 16) + 4 * (t >> 4), 4);

/** The 6-bit scales and minima lose their top two bits. */
function q4kWithoutHighBits(block, t) {
  const g = t >> 5;
  const [scale, min] = g < 4 ? [block[4 + g], block[8 + g]] : [block[8 + g], block[8 + g] >> 4];
  const code = bits(block, 128 + 256 * (t >> 6) + 8 * (t % 32) + 4 * (g % 2), 4);
  return half(block, 0) * (scale & 15) * code - half(block, 2) * (min & 15);
}

const BLOCK_FAULTS = {
  'The field b.q is used without its offset: 8 is not subtracted.': [
    'q4_0',
    32,
    18,
    (block, t) => half(block, 0) * splitCode(block, t),
  ],
  'The field b.q is read as if each byte held neighbouring codes, but it holds codes 16 apart, in blocks of 32.': [
    'q4_0',
    32,
    18,
    (block, t) => half(block, 0) * (bits(block, 16 + 4 * t, 4) - 8),
  ],
  'The field b.q is signed, and is read as unsigned.': ['q8_0', 32, 34, (block, t) => half(block, 0) * block[2 + t]],
  'The fields b.scale_high and b.min_high are left out, as if 0.': ['q4_k', 256, 144, q4kWithoutHighBits],
};

for (const [says, kernel] of Object.entries(BLOCK_FAULTS))
  test(`${kernel[0]}: ${says}`, async () => assert.match((await blocks(...kernel)).diagnosis, says));

test.run();
