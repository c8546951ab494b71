import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { UsageError } from '#src/errors.js';
import { namesIn, Scope } from '#src/manifest/expression.js';

const scope = new Scope({ m: 7, n: 49, lo: -Infinity, x: 0.1, third: 'm / 3', loop: 'loop + 1' });

test('division is exact, so a quotient multiplied back is whole', () => {
  assert.is(scope.evaluate('1 / n * n'), 1);
  assert.is(scope.evaluate('ceil(0.1 * 3 * 10)'), 3);
  assert.is(scope.evaluate('third * 3'), 7);
  assert.is(scope.evaluate('m / 2'), 3.5);
});

test('operators and functions mean what they do in C', () => {
  const expected = {
    '2 + 3 * 4 - 10 / 5': 12,
    '(2 + 3) * -m': -35,
    '-m % 4': -3,
    '7.5 % 2': 1.5,
    'floor(-m / 2)': -4,
    'ceil(-m / 2)': -3,
    'min(n, m, 9)': 7,
    'max(lo, -1e3)': -1000,
    '-lo': Infinity,
    'x + 0': 0.1,
  };
  for (const [text, value] of Object.entries(expected)) assert.is(scope.evaluate(text), value, text);
});

test('namesIn leaves out functions and repeats', () => {
  assert.equal(namesIn('ceil(m / 8) * m + lda'), ['m', 'lda']);
});

test('all else is refused with its cause', () => {
  const causes = {
    'm / (n - 49)': /divides by zero/,
    'm % 0': /remainder by zero/,
    mm: /"mm" is unknown. Did you mean "m"/,
    'cel(m)': /Did you mean "ceil"/,
    'ceil(m, n)': /takes one value, not 2/,
    'm << 2': /no operator <</,
    'process.exit(0)': /unknown function/,
    constructor: /is unknown/,
    '"m"': /not one expression/,
    'm n': /not one expression/,
    '': /not one expression/,
    '(m': /Unclosed/,
    '1e999': /out of range/,
    loop: /in terms of itself/,
    [`${'-'.repeat(100)}1`]: /limit of 64 levels/,
    ['('.repeat(100_000)]: /limit of 1000 characters/,
  };
  for (const [text, cause] of Object.entries(causes)) {
    assert.throws(
      () => scope.evaluate(text),
      (error) => error instanceof UsageError && cause.test(error.message),
      text.slice(0, 20),
    );
  }
});

test('defines that square each other are stopped', () => {
  const squares = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`d${at + 1}`, `d${at} * d${at}`]));
  assert.throws(() => new Scope({ d0: 3, ...squares }).evaluate('d60'), /grows too large/);
});

test('random expressions agree with integer arithmetic', () => {
  const { term } = fc.letrec((tie) => ({
    term: fc.oneof({ maxDepth: 3 }, fc.constant({ text: 'm', value: 7 }), tie('number'), tie('pair')),
    number: fc.integer({ min: -20, max: 20 }).map((value) => ({ text: `(${value})`, value })),
    pair: fc.tuple(tie('term'), tie('term'), fc.integer({ min: 1, max: 9 }), fc.nat(5)).map(([a, b, by, form]) => {
      const forms = [
        [`(${a.text} + ${b.text})`, a.value + b.value],
        [`(${a.text} - ${b.text} * ${by})`, a.value - b.value * by],
        [`(${a.text} / ${by} * ${b.text} * ${by})`, a.value * b.value],
        [`(${a.text} % ${by})`, a.value % by],
        [`ceil(${a.text} / ${by})`, Math.ceil(a.value / by)],
        [`max(${a.text}, floor(${b.text} / ${by}))`, Math.max(a.value, Math.floor(b.value / by))],
      ];
      return { text: forms[form][0], value: forms[form][1] };
    }),
  }));
  fc.assert(
    fc.property(term, ({ text, value }) => scope.evaluate(text) === value),
    { seed: 1, numRuns: 500 },
  );
});

test('any text gives a number or a UsageError', () => {
  const pieces = fc.constantFrom(...'m n 0 1 .5 e + - * / % ( ) , ceil min [ ] ? : . " ! this'.split(' '), ' ');
  const settles = (parts) => {
    try {
      return typeof scope.evaluate(parts.join('')) === 'number';
    } catch (error) {
      return error instanceof UsageError;
    }
  };
  fc.assert(fc.property(fc.array(pieces, { maxLength: 12 }), settles), { seed: 1, numRuns: 2000 });
});

test.run();
