import { getFloat16 } from '@petamoriken/float16';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { range } from '#src/integers.js';
import { decode, encode, roundTo } from '#src/tensor/index.js';
import { refuses, sameValues } from '../../support/assertions.js';

const viewOf = (...bytes) => new DataView(Uint8Array.from(bytes).buffer);

/** Counts upwards: 16 steps of 2⁻⁹, then 8 steps in each binade, each twice as long as the last. */
function e4m3Value(bits) {
  if ((bits & 0x7f) === 0x7f) return NaN;
  const magnitude = range(bits & 0x7f).reduce((sum, code) => sum + 2 ** (Math.max(code >> 3, 1) - 10), 0);
  return bits & 0x80 ? -magnitude : magnitude;
}

// None of these shares a formula with the library: bf16 is the top of an f32, and e5m2 the top of an f16.
const FORMATS = {
  f16: { bits: 16, value: (bits) => getFloat16(viewOf(bits >> 8, bits), 0), past: 65536, overflow: Infinity },
  bf16: { bits: 16, value: (bits) => viewOf(bits >> 8, bits, 0, 0).getFloat32(0), past: 2 ** 128, overflow: Infinity },
  e5m2: { bits: 8, value: (bits) => getFloat16(viewOf(bits, 0), 0), past: 65536, overflow: Infinity },
  e4m3: { bits: 8, value: e4m3Value, past: 480, overflow: 448 },
  e2m1: {
    bits: 4,
    value: (bits) => [0, 0.5, 1, 1.5, 2, 3, 4, 6][bits & 7] * (bits & 8 ? -1 : 1),
    past: 8,
    overflow: 6,
  },
};

function everyPattern(bits) {
  if (bits === 4) return Uint8Array.of(0x10, 0x32, 0x54, 0x76, 0x98, 0xba, 0xdc, 0xfe);
  return new Uint8Array((bits === 8 ? Uint8Array : Uint16Array).from(range(2 ** bits)).buffer);
}

for (const [type, { bits, value, past, overflow }] of Object.entries(FORMATS)) {
  const values = range(2 ** bits).map(value);

  test(`${type}: every bit pattern decodes, and encodes again`, () => {
    sameValues(decode(type, everyPattern(bits), values.length), values, type, { signedZero: true });
    sameValues(decode(type, encode(type, values), values.length), values, type, { signedZero: true });
  });

  test(`${type}: every tie goes to even, and the doubles beside it go to their own side`, () => {
    const finite = values.slice(0, values.length / 2).filter(Number.isFinite);
    const cases = finite.flatMap((low, code) => {
      const high = finite[code + 1] ?? overflow;
      const tie = (low + (finite[code + 1] ?? past)) / 2;
      return [
        [tie * (1 - 2 ** -52), low],
        [tie, code % 2 === 0 ? low : high],
        [tie * (1 + 2 ** -52), high],
      ];
    });
    cases.push([1e300, overflow], [Infinity, overflow], [1e-300, 0]);
    for (const sign of [1, -1]) {
      const given = cases.map(([from]) => sign * from);
      const expected = cases.map(([, to]) => sign * to);
      sameValues(decode(type, encode(type, given), given.length), expected, type, { signedZero: true });
      sameValues(
        given.map((from) => roundTo(type, from)),
        expected,
        type,
        { signedZero: true },
      );
    }
  });
}

for (const [type, bits, signed] of [
  ['i16', 16, true],
  ['i8', 8, true],
  ['u8', 8, false],
  ['i4', 4, true],
]) {
  test(`${type}: every bit pattern decodes, and encodes again`, () => {
    const values = range(2 ** bits).map((code) => (signed && code >= 2 ** (bits - 1) ? code - 2 ** bits : code));
    sameValues(decode(type, everyPattern(bits), values.length), values);
    sameValues(encode(type, values), everyPattern(bits));
  });
}

test('integers round to even and saturate', () => {
  const given = [-2.5, -0.5, 0.5, 1.5, 0.5000000000000001, NaN, 1e20, -Infinity];
  sameValues(decode('i8', encode('i8', given), 8), [-2, 0, 0, 2, 1, 0, 127, -128]);
  sameValues(decode('i32', encode('i32', given), 8), [-2, 0, 0, 2, 1, 0, 2147483647, -2147483648]);
});

test('bytes may have any alignment, and must be enough', async () => {
  for (const type of ['f64', 'f32', 'f16', 'i32']) {
    sameValues(decode(type, Buffer.from([9, ...encode(type, [1, -2, 3])]).subarray(1), 3), [1, -2, 3]);
  }
  await refuses(() => decode('f32', new Uint8Array(7), 2), 'take 8 bytes');
});

test('q4_0 holds values j and j + 16 in byte j, offset by 8, after the scale', () => {
  const quants = [...range(16).map((lane) => lane - 8), ...range(16).map((lane) => 7 - lane)];
  const bytes = [0x00, 0x38, ...range(16).map((lane) => lane + 16 * (15 - lane))];
  const values = quants.map((quant) => quant / 2);
  sameValues(encode('q4_0', values), bytes);
  sameValues(decode('q4_0', Uint8Array.from([...bytes, ...bytes]), 64), [...values, ...values]);
});

test('q4_0 gives the extreme value −8, whatever its sign, and caps the other side at 7', () => {
  sameValues(decode('q4_0', encode('q4_0', [8, -8, 0.4]), 3), [8, -7, 0]);
});

test('q8_0 scales by the greatest magnitude over 127, and rounds ties away from zero', () => {
  const bytes = encode('q8_0', [-254, 1, -1, 5]);
  sameValues(bytes, [0x00, 0x40, 0x81, 1, 0xff, 3, ...Array(28).fill(0)]);
  sameValues(decode('q8_0', bytes, 4), [-254, 2, -2, 6]);
});

test('a block of zeros stays zero', () => {
  for (const type of ['q4_0', 'q8_0'])
    assert.ok(decode(type, encode(type, Array(32).fill(0)), 32).every((value) => value === 0));
});

test.run();
