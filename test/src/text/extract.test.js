// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are JavaScript sources

import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { UsageError } from '#src/errors.js';
import { describePlace } from '#src/text/code-frame.js';
import { extractString } from '#src/text/extract.js';
import { placeOf, plainText } from '#src/text/mapped-text.js';
import { refusesAtOnce } from '../../support/assertions.js';

const extract = (file, text) => extractString(plainText(file, text), 'S');

const SOURCES = [
  ['a.ts', 'export const S: string = /* wgsl */ `a\\`b\\u{41}\\n`;', 'a`bA\n'],
  ['a.js', '// const S = "no"\nconst r = /["`]/; const t = "const S = `no`"; const S = wgsl`yes`\nrun(S)', 'yes'],
  ['a.js', 'const S = String.raw`a\\n`', 'a\\n'],
  ['a.js', 'const H = \'h;\'; const S = H + "a\\\n b" + `c`.trim();', 'h;a bc'],
  ['a.js', 'const S = ["a", "b"].join("\\n");', 'a\nb'],
  ['a.js', 'device.createShaderModule({ label: "x", S: `code` });', 'code'],
  [
    'a.ts',
    'const T = 8, U = T * 2; const S = `${T}u ${U + 1} ${Math.ceil(N / T)}` as const;',
    '8u {{ (8*2)+1 }} {{ ceil(N/8) }}',
  ],
  ['a.ts', 'const T = 8; const S = (T: number, o: O): string => `${T} ${o.tile}`;', '{{ T }} {{ o_tile }}'],
  ['a.js', 'const ty = "f32"; function S(M) { const W = 4; return `${ty} ${W} ${M}`; }', 'f32 4 {{ M }}'],
  [
    'a.js',
    'let T = 8; T = 16; let U = 1; U *= 2; const V = pick(); const S = `${T} ${U} ${V}`;',
    '{{ T }} {{ U }} {{ V }}',
  ],
  [
    'a.rs',
    'fn f<\'a>(c: char) { \'"\'; } /* /* */ const S: &str = "no"; */ pub const S: &\'static str = r##"a"#\\n"##;',
    'a"#\\n',
  ],
  ['a.rs', 'static S: &str = concat!("a\\\n    b\\x41", "\n${c}");', 'abA\n${c}'],
  [
    'a.rs',
    'const T: u32 = 8u32; fn S(n: u32) -> String { format!(r"f() {{ {T} {} {x} }}", n, x = 2) }',
    'f() { 8 {{ n }} 2 }',
  ],
];
for (const [file, text, expected] of SOURCES) test(text, () => assert.is(extract(file, text).text, expected));

test('any string survives being written as a JavaScript literal', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary-ascii' }),
      (text) => extract('a.js', `const S = ${JSON.stringify(text)};`).text === text,
    ),
    { seed: 3, numRuns: 300 },
  );
});

test('places are those of the host file', () => {
  const mapped = extract('a.ts', 'const H = `head\n`;\n\nconst S = `${H}one\\ntwo\n  three`;');
  const places = [1, 2, 3, 4].map((line) => describePlace(placeOf(mapped, line)));
  assert.equal(places, ['a.ts:1:12', 'a.ts:4:16', 'a.ts:4:21', 'a.ts:5:3']);
});

const REFUSALS = [
  ['a.js', 'const SS = "a";', /no string constant named S .* Did you mean SS/],
  ['a.js', '\nconst S = `a ${f(1)}`;', /^a.js:2:16: .* only by running/],
  ['a.js', 'const S = `a ${x ? "b" : "c"}`;', /only by running/],
  ['a.js', 'const S = `a`.replace("a", "b");', /only by running/],
  ['a.js', 'let S = `a`; S += "b";', /changed later/],
  ['a.js', 'let S = `a`;\nS = `b`;', /here and on line 2/],
  ['a.js', 'const S = `a', /never ends/],
  ['a.js', 'const S = `${T}`; const T = `${S}`;', /nest deeper/],
  ['a.rs', 'const S: &str = include_str!("a.wgsl");', /read from another file/],
];
for (const [file, text, message] of REFUSALS) {
  test(`refuses ${text}`, () => {
    refusesAtOnce(() => extract(file, text), message);
  });
}

test('any text gives a result or a plain error', () => {
  const pieces = '` ${ } { ( ) [ ] " \' + . , ; = => S T min Math format! concat! r#" \\ 1 .join( .trim()'.split(' ');
  const parts = fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' });
  fc.assert(
    fc.property(fc.constantFrom('a.js', 'a.rs'), parts, (file, tail) => {
      try {
        return typeof extract(file, `const T = 2; const S = ${tail.join('')} + "a"`).text === 'string';
      } catch (error) {
        return error instanceof UsageError;
      }
    }),
    { seed: 4, numRuns: 3000 },
  );
});

test.run();
