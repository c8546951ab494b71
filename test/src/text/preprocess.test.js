import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KernelError, UsageError } from '#src/errors.js';
import { confinedReader } from '#src/node/confined-reader.js';
import { describePlace } from '#src/text/code-frame.js';
import { placeOfOffset, plainText } from '#src/text/mapped-text.js';
import { fillPlaceholders, placeholdersIn } from '#src/text/placeholders.js';
import { gatherIncludes, preprocess } from '#src/text/preprocess.js';
import { scratchFolder } from '../../support/folders.js';

function run(text, { files = {}, defines } = {}) {
  const source = plainText('dir/main.wgsl', text);
  const includes = gatherIncludes(source, (path) => {
    if (path in files) return files[path];
    throw new UsageError(`no ${path}`);
  });
  return structuredClone(preprocess(source, { defines, includes }));
}

const words = (text, options) => run(text, options).text.trim().replace(/\s+/g, ' ');
const where = (mapped, word) => describePlace(placeOfOffset(mapped, mapped.text.indexOf(word)));

const EXPANSIONS = [
  ['#define N 4\nN NN N_ 1N "N" // N', '4 NN N_ 1N "N" // N'],
  ['#define AT(r, c) ((r) * LD + (c))\n#define LD 8\nAT(f(1, 2),\n AT(3, 4))', '((f(1, 2)) * 8 + (((3) * 8 + (4))))'],
  ['#define F (x)\nF(1)', '(x)(1)'],
  ['#define F(x) x\nF + F(2)', 'F + 2'],
  ['#define A A + B\n#define B A\nA', 'A + A'],
  ['#define V(n, t) vec ## n<t>\n#define W(n) V(n, f32)\n#define N 4\nW(N) V(N, u32)', 'vec4<f32> vecN<u32>'],
  ['#define J(a, b) [a ## b]\nJ(,x) J(x,) J(,)', '[x] [x] []'],
  ['#define S(x) #x\nS(a  + b)', '"a + b"'],
  ['#define C(f, ...) f(__VA_ARGS__)\nC(g, 1, 2) C(h)', 'g(1, 2) h()'],
  ['#define M -1\n2-M', '2- -1'],
  ['#define TWO a; \\\r\n  b; // note\r\nTWO c', 'a; b; c'],
  ['#define F(x) x;\nF(a // note\n) b', 'a; b'],
  ['#define X 1\n#undef X\nX', 'X'],
  ['/*\n#error no\n*/ a', '/* #error no */ a'],
  ['#if 0\n#if 1/0\n#bogus\n#else\na\n#endif\n#elif 1\nb\n#elif 1\nc\n#else\nd\n#endif', 'b'],
  ['#define A\n#if defined A && !defined(B) // c\nyes\n#endif', 'yes'],
  ['  #  ifndef A\nyes\n  #  endif', 'yes'],
  ['#if 0 && 1 / 0 || 010 == 8 && 0x10u == 16 && (UNSET ? 0 : -7 / 2 == -3)\nyes\n#endif', 'yes'],
];
for (const [text, expected] of EXPANSIONS)
  test(`expands ${JSON.stringify(text)}`, () => assert.is(words(text), expected));

test('conditions agree with JavaScript on operators that both have', () => {
  const operator = fc.constantFrom('+', '-', '*', '&', '|', '^', '<', '>=', '==', '!=');
  const chain = fc.array(fc.tuple(operator, fc.nat(9)), { maxLength: 7 });
  fc.assert(
    fc.property(fc.nat(9), chain, (first, rest) => {
      const expression = [first, ...rest.flat()].join(' ');
      const value = Number(new Function(`return ${expression}`)());
      return words(`#if (${expression}) == ${value}\nsame\n#endif`) === 'same';
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('defines are literal text, and placeholders keep their names', () => {
  const defines = { T: 'vec4<f32>', N: 8 };
  assert.is(words('#if {{ N }} > 4\narray<T, N> {{ N * 2 }}\n#endif', { defines }), 'array<vec4<f32>, 8> {{ N * 2 }}');
  assert.is(words('#define N 8u\nN', { defines }), '8u');
});

test('places lead back through includes, macros and placeholders', () => {
  const files = { 'dir/lib/a.h': '#pragma once\n#include "../b.h"\n  inA', 'dir/b.h': '#define USE(x) made + x\n' };
  const text = '#include "lib/a.h"\n#include "lib/a.h"\n{{ n }} USE(given) last';
  const mapped = fillPlaceholders(run(text, { files }), () => 123456);
  assert.is(mapped.text.match(/inA/g).length, 1);
  assert.equal(
    ['inA', '123456', 'made', 'given', 'last'].map((word) => where(mapped, word)),
    ['dir/lib/a.h:3:3', 'dir/main.wgsl:3:1', 'dir/main.wgsl:3:9', 'dir/main.wgsl:3:13', 'dir/main.wgsl:3:20'],
  );
  assert.is(placeOfOffset(mapped, mapped.text.indexOf('inA')).frame, '  2 | #include "../b.h"\n> 3 |   inA\n    |   ^');
});

test('places point into the body of a macro of several lines', () => {
  const mapped = run('#define STEP(x) \\\n  first(x); \\\n  second(x);\nSTEP(given)');
  assert.equal([where(mapped, 'second'), where(mapped, 'given')], ['dir/main.wgsl:3:3', 'dir/main.wgsl:4:6']);
});

test('placeholders in comments, and nested blocks, are left alone', () => {
  const source = plainText('f', '// {{ a }}\n/* {{ b }} */ {{ x = 1; }} {{}} {{{ c }}} {{c}}');
  assert.equal(placeholdersIn(source), ['c']);
  assert.is(fillPlaceholders(source, () => 7).text, '// {{ a }}\n/* {{ b }} */ {{ x = 1; }} {{}} {7} 7');
});

const doubling = Array.from({ length: 40 }, (_, level) => `#define M${level} M${level + 1} M${level + 1}\n`).join('');
const REFUSALS = [
  ['\n#error no f16', KernelError, /no f16/],
  ['#if 1\n', KernelError, /no #endif/],
  ['#endif', KernelError, /no #if/],
  ['#if 0\n#else\n#elif 1\n#endif', KernelError, /follows #else/],
  ['#if 1 +\n#endif', KernelError, /incomplete/],
  ['#if 1 % 0\n#endif', KernelError, /zero/],
  ['#import a::b', KernelError, /not a directive/],
  ['#define F(a) a\nF(1, 2)', KernelError, /takes 1 arguments, but is given 2/],
  ['\n#include "gone.h"', UsageError, /^dir\/main.wgsl:2:2: no dir\/gone.h/],
  ['#include "self.h"', UsageError, /deeper than the limit of 32/],
  ['#define N 16', UsageError, /N is 16 here, but 8 in the manifest/],
  [`${doubling}M0`, UsageError, /expand past the limit/],
  [`#define F(x) x\n${'F('.repeat(500)}${')'.repeat(500)}`, UsageError, /deeper than the limit of 64/],
  [`#if ${'('.repeat(5000)}\n#endif`, UsageError, /deeper than 64/],
];
for (const [text, type, message] of REFUSALS) {
  test(`refuses ${message}`, () => {
    const options = { files: { 'dir/self.h': '#include "self.h"' }, defines: { N: 8 } };
    assert.throws(
      () => run(text, options),
      (error) => error instanceof type && message.test(error.message),
    );
  });
}

test('a missing include under a false condition does no harm', () => {
  assert.is(words('#ifdef X\n#include "gone.h"\n#endif\na'), 'a');
});

test('any text gives a result or a plain error', () => {
  const pieces = '#if ,#define ,#else,#endif,#undef ,#include ,\n,\n, ,A,B,A(,(,),##,#,1,",\\,/*,...,defined'.split(
    ',',
  );
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, ','), { maxLength: 30, size: 'max' }), (parts) => {
      try {
        return typeof run(`#define A(x, y) ${parts.join('')}\nA(B, 1)`).text === 'string';
      } catch (error) {
        return error instanceof UsageError || error instanceof KernelError;
      }
    }),
    { seed: 2, numRuns: 1500 },
  );
});

test('the reader stays inside its folder', () => {
  const top = scratchFolder();
  const folder = join(top, 'kernels');
  mkdirSync(folder);
  writeFileSync(join(top, 'kernels.h'), 'outside');
  writeFileSync(join(folder, '..in.h'), '\ufeffinside');
  symlinkSync(join(top, 'kernels.h'), join(folder, 'link.h'));
  symlinkSync(top, join(folder, 'up'));
  const read = confinedReader(folder);
  assert.is(read(join(folder, '..in.h')), 'inside');
  for (const name of ['../kernels.h', '../absent.h', 'link.h', 'up/kernels.h']) {
    assert.throws(() => read(join(folder, name)), /outside the manifest's folder/);
  }
});

test.run();
