import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { modelShapes, parseShape, parseShapes } from '#harness/files/shapes.js';
import { readShapes } from '#harness/node/shape-file.js';
import { UsageError } from '#src/errors.js';
import { refusesAtOnce } from '../../support/assertions.js';

const parse = (input, order) => parseShapes(input, { file: 'list', order });
const sizes = (input, order) => parse(input, order).shapes.map(({ m, n, k }) => [m, n, k]);

const SAME_LIST = [
  '128,32000,64\n1,2,3',
  'Qwen 2 shapes for batch 1 and 128 tokens\n\n128 32000 64 # first\n// second\n1  2\t3\n',
  'Exported;2026;12\nK;Layer;N (cols);dim_m;GFLOP/s\n64;a;32.000;128;1,5\n;;;;\n3;b;2;1;2,5\nTotal;;32002;129;',
  'sep=,\nname,m,n,k\n"a, ""b""\nc",128,"32,000",64\nname,m,n,k\nb,1.0,2,3,a note',
  ',m,n,k\n0,128,3.2E+04,64\n1,1,2,3',
  '| m | n | k |\n|---|--:|---|\n| 128 | 32 000 | 64 |\n| 1 | 2 | 3 |',
  'name\t\tm\tn\tk\tms\na\t\t128\t32000\t64\t9\nlonger-name\t1\t2\t3\t9',
  '# k n m\n64 32000 128\n3 2 1',
  '# A is m x k, B is k x n\n128 32000 64\n1 2 3',
  'Shapes (MxKxN)\n128x64x32000\nsmall: 1 × 3 × 2',
  '--reset --dt=f32\n128x64:64x32000_n"up"\n8x1x3:8x3x2:8x1x2',
  'K=64, M=128, N=32000\nm1n2k3',
  '[\n  (128, 32000, 64),\n  [1, 2, 3]\n]',
];
for (const text of SAME_LIST) {
  test(`reads ${JSON.stringify(text)}`, () =>
    assert.equal(sizes(text), [
      [128, 32000, 64],
      [1, 2, 3],
    ]));
}

const REFUSALS = [
  ['1,2,3\n4,5', /^list:2: cannot tell/],
  ['1 2 3\n4 five 6', /^list:2: cannot tell/],
  ['1x2x3\n4x5', /^list:2: cannot tell/],
  ['1x2x3\nbig 4x5x6x7', /^list:2: cannot tell/],
  ['1,2,3,4', /^list:1: .* Add a header/],
  ['1x2x3 4x5x6', /several shapes/],
  ['m,n,k\n1,536,384,384', /^list:2: .* do not line up/],
  ['name m n k ms\n1 2 3 9', /^list:2: .* do not line up/],
  ['m,n,k\n1,2,3\n4,,6', /^list:3: this row has no n/],
  ['m,n,k\n1,2,3\n4 5 6', /^list:3: /],
  ['m,n,k\n1,-2,3', /"-2" is not a size/],
  ['m,n,k\n#DIV/0!,2,3\n1,2,3', /^list:2: "#DIV.0!" is not a size/],
  ['m,n,k\n1,2.5,3', /"2.5" is not a size/],
  ['m;n;k\n128,000;2;3', /could be 128 or 128000/],
  ['m,n,k,M\n1,2,3,4', /two columns are titled m/],
  ['m,depth,n\n1,2,3', /has no k/],
  ['2x3:4x5', /A has 3 columns but B has 4 rows/],
  ['0x2x3', /at least 1/],
  ['1x2x99999999999', /largest size/],
  ['m,n,k\n# none', /holds no shapes/],
  ['PK\x03\x04', /save it as CSV/],
];
for (const [text, message] of REFUSALS)
  test(`refuses ${JSON.stringify(text)}`, () => refusesAtOnce(() => parse(text), message));

test('with no header it says which order it took, and --order changes that', () => {
  assert.match(parse('1 2 3').notes[0], /order is m n k/);
  assert.equal(parse('up 1 2 3', 'M,K,N'), { shapes: [{ name: 'up', m: 1, n: 3, k: 2 }], notes: [] });
  assert.equal(sizes('1x2:2x3', 'knm'), [[1, 3, 2]]);
  assert.match(parse('m,n,k\n1,2,3', 'knm').notes[0], /--order is not used/);
  refusesAtOnce(() => parse('1 2 3', 'mmk'), /--order must name/);
});

const ENCODINGS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(text, 'latin1'),
  (text) => Buffer.from(text, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
];

test('any table is read back, however it is saved', () => {
  const size = fc.integer({ min: 1, max: 200_000 });
  const style = fc.record({
    shapes: fc.array(fc.record({ name: fc.stringMatching(/^é[a-z0-9.-]{1,8}$/), m: size, n: size, k: size }), {
      minLength: 1,
    }),
    columns: fc.shuffledSubarray(['name', 'm', 'n', 'k', 'ms'], { minLength: 5 }),
    separator: fc.constantFrom(',', ', ', ';', '\t', ' ', '   ', ' | '),
    newline: fc.constantFrom('\n', '\r\n', '\r', '\n\n', '\n# 1, 2, 3\n'),
    title: fc.constantFrom('', 'Layers; measured, twice', '# m n k'),
    quote: fc.constantFrom('', '"'),
    upper: fc.boolean(),
    save: fc.constantFrom(...ENCODINGS),
  });
  fc.assert(
    fc.property(style, ({ shapes, columns, separator, newline, title, quote, upper, save }) => {
      const header = columns.map((column) => (upper ? column.toUpperCase() : column));
      const rows = [header, ...shapes.map((shape) => columns.map((column) => shape[column] ?? 17))];
      const lines = rows.map((cells) => cells.map((cell) => quote + cell + quote).join(separator));
      assert.equal(parse(save([title, ...lines].join(newline))).shapes, structuredClone(shapes));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('any text gives whole sizes or a plain error', () => {
  const piece = fc.constantFrom(...'mnkx:,;"#.-=(\t\n\n  ', '12', '0', '7', 'e9');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      try {
        return sizes(pieces.join('')).flat().every(Number.isSafeInteger);
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 2, numRuns: 1500 },
  );
});

test('single shapes, the built-in list and files', () => {
  assert.equal(parseShape('128×384X64'), { m: 128, n: 384, k: 64 });
  refusesAtOnce(() => parseShape('128x384'), /Write MxNxK/);
  assert.equal(modelShapes()[0], { name: 'minilm-projection', m: 128, n: 384, k: 384 });
  assert.equal(readShapes('harness/cases/shapes.csv'), { shapes: modelShapes(), notes: [] });
  refusesAtOnce(() => readShapes('absent.csv'), /absent.csv: there is no such file/);
  refusesAtOnce(() => readShapes('harness'), /a folder/);
});

test.run();
