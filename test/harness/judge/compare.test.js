import { compareTensors } from 'tilecheck/harness';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { GuardedBuffer, OUTPUT_GUARD, poisonFor } from '#harness/subjects/staging/guarded-buffer.js';
import { range } from '#src/integers.js';
import { decode } from '#src/tensor/codec.js';

const tensor = (lengths, values) => ({ lengths, values });

test('a small grid shows found beside expected, with the wrong cell in brackets', () => {
  const { text } = compareTensors(tensor([1, 3], [2, -6, 2]), tensor([1, 3], [2, -6, 8]));
  const lines = [
    '1 of 3 cells wrong',
    '',
    '       found               expected',
    '     0    1    2          0    1    2',
    ' 0   2   -6   [2]     0   2   -6    8',
  ];
  assert.is(text, lines.join('\n'));
});

test('marks follow the verdict, not inequality', () => {
  const { wrong, text } = compareTensors(tensor([3], [1.05, 2.5, -0]), tensor([3], [1, 2, 0]), { bound: 0.1 });
  assert.equal(wrong, [[1]]);
  assert.equal(text.match(/\[.*?\]/g), ['[2.5]']);
});

test('a NaN matches only a NaN, and an infinity only itself', () => {
  const [nan, inf] = [Number.NaN, Infinity];
  assert.equal(
    compareTensors(tensor([5], [nan, nan, 1, inf, 1]), tensor([5], [nan, 1, nan, inf, inf]), { bound: 1 }).wrong,
    [[1], [2], [4]],
  );
});

test('it works at any rank, within index ranges', () => {
  const right = tensor([2, 2, 2, 3], range(24));
  const found = tensor([2, 2, 2, 3], range(24).with(1, -1).with(22, -1));
  assert.equal(compareTensors(found, right).wrong, [
    [0, 0, 0, 1],
    [1, 1, 1, 1],
  ]);
  const part = compareTensors(found, right, { ranges: [[1, 2], undefined, undefined, [1, 3]] });
  assert.equal([part.cells, part.wrong, part.grid.outer], [8, [[1, 1, 1, 1]], [1, 1]]);
  assert.equal(compareTensors(tensor([], [1]), tensor([], [2])).wrong, [[]]);
  assert.throws(() => compareTensors(found, right, { ranges: [[1, 1]] }), /empty or lies outside axis 0/);
  assert.throws(() => compareTensors(tensor([2], [1, 2]), tensor([1, 2], [1, 2])), /lengths \[2\]/);
});

test('a large grid fits its width, with a map, tile lines and the first wrong cell', () => {
  const right = tensor([40, 50], range(2000));
  for (const width of [40, 80, 200]) {
    const { text } = compareTensors(tensor([40, 50], range(2000).with(1234, 0.5)), right, {
      width,
      tile: { mr: 12, nr: 8 },
    });
    assert.ok(
      text.split('\n').every((line) => line.length <= Math.max(width, 50)),
      text,
    );
    for (const part of [/\.X|X\./, /-\+-/, /^ 24 .*\[0\.5\]/m, / 1234/]) assert.match(text, part);
  }
});

test('digits are added until a wrong cell looks wrong', () => {
  assert.match(compareTensors(tensor([1], [1.0000001]), tensor([1], [1.0000002])).text, /\[1\.0000001\].* 1\.0000002/);
});

test('a poison differs from every expected value', () => {
  for (const [type, values] of [
    ['i8', range(256).map((value) => value - 128)],
    ['f16', [65504, -65504, 0, Number.NaN]],
    ['e4m3', [448, -448]],
  ]) {
    for (const old of ['nan', 'finite']) {
      const poison = decode(type, poisonFor(type, values.length, { value: values }, old), values.length);
      assert.ok(
        values.every((value, cell) => !Object.is(value, poison[cell])),
        `${type} ${old}`,
      );
    }
  }
});

test('a write to a gap is seen, and one to a cell is not', () => {
  const cells = { type: 'i16', byteOffset: 4, count: 4, cols: 2, offsetOf: (row, col) => 3 * row + col };
  const image = new GuardedBuffer(20, OUTPUT_GUARD);
  image.placeOperand(cells, { problem: { values: { c: Float64Array.of(1, 2, 3, 4) } } }, 'c');
  assert.is(image.readOutput(image.bytes.with(9, 9), cells).changed, 9);
  const { output, changed } = image.readOutput(image.bytes.with(6, 9), cells);
  const { values, untouched } = output;
  assert.is(changed, undefined);
  assert.equal(
    [[...values], [...untouched]],
    [
      [1, 9, 3, 4],
      [1, 0, 1, 1],
    ],
  );
});

test.run();
