// A direct kernel passes as the activation that it computes, and fails as a near neighbour.

import { test } from 'uvu';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, assertPasses, writeFiles } from '../../../support/direct-kernels.js';

const X = '(local.get $x)';
const term = (value) => (typeof value === 'number' ? `(f64.const ${value})` : value);
const [add, mul, div, max] = ['add', 'mul', 'div', 'max'].map(
  (name) => (left, right) => `(f64.${name} ${term(left)} ${term(right)})`,
);

/** e^z, as (1 + z/2³⁰) squared 30 times. */
const EXP = `(func $exp (param $x f64) (result f64)
  (local.set $x ${add(1, div(max(X, -800), 2 ** 30))})
  ${`(local.set $x ${mul(X, X)})`.repeat(30)} ${X})`;

/** Φ(−|x|), by formula 26.2.17 of Abramowitz and Stegun. */
const TAIL = mul(
  mul(1 / Math.sqrt(2 * Math.PI), `(call $exp ${mul(-0.5, mul(X, X))})`),
  [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153].reduce(
    (sum, coefficient) => div(add(sum, coefficient), add(1, mul(0.2316419, `(f64.abs ${X})`))),
    0,
  ),
);

const CODE = {
  relu: max(X, 0),
  'a relu that leaks a millionth': max(X, mul(X, 2 ** -20)),
  gelu: div(X, add(1, `(call $exp ${mul(mul(X, -2 * Math.sqrt(2 / Math.PI)), add(1, mul(0.044715, mul(X, X))))})`)),
  'gelu-erf': add(max(X, 0), mul(`(f64.neg (f64.abs ${X}))`, TAIL)),
};

function kernel(computed, declared) {
  const wat = `(module (memory (export "memory") 1) ${EXP}
    (func (export "run") (param i32 i32 i32) (local $x f64)
      (local.set $x (f64.promote_f32 (f32.mul (f32.load (local.get 0)) (f32.load (local.get 1)))))
      (f32.store (local.get 2) (f32.demote_f64 ${CODE[computed]}))))`;
  const manifest = {
    source: 'k.wat',
    entry: 'run',
    tile: { mr: 1, nr: 1 },
    shape: { m: 1, n: 1, k: 1 },
    epilogue: [{ op: declared }],
    args: ['a', 'b', 'c'],
  };
  return loadKernel(writeFiles({ 'k.wat': wat, 'k.kernel.json': manifest }));
}

for (const op of ['relu', 'gelu', 'gelu-erf']) {
  test(`${op} passes`, async () => assertPasses(await kernel(op, op)));
}

for (const [computed, declared] of [
  ['a relu that leaks a millionth', 'relu'],
  ['gelu', 'gelu-erf'],
  ['gelu-erf', 'gelu'],
]) {
  test(`${computed} fails as ${declared}`, async () => {
    await assertFails(await kernel(computed, declared), 'mismatch');
  });
}

test.run();
