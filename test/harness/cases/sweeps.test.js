import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cover, levels, pairs, product } from '#harness/cases/levels.js';
import { pairwise } from '#harness/cases/pairwise.js';
import { everyRemainder, withFewerTiles } from '#harness/cases/sizes.js';
import { caseId, parseCaseId } from '#harness/model/case.js';
import { range } from '#src/integers.js';
import { createRandom } from '#src/tensor/random.js';

test('an id spells its whole case', () => {
  const testCase = {
    suite: 'ops',
    m: 1,
    n: 3,
    k: 0,
    traits: { ops: 'matmul+store:i8', 'x.beta': '-1', data: 'exact' },
  };
  assert.is(caseId(testCase), 'ops/m=1,n=3,k=0,data=exact,ops=matmul+store:i8,x.beta=-1');
  assert.equal(parseCaseId(caseId(testCase)), testCase);
  assert.throws(() => parseCaseId('m=1'), /not a case id/);
});

test('every pair of levels meets', () => {
  const property = fc.property(fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 2, maxLength: 6 }), (sizes) => {
    const rows = pairwise(sizes.map(range), createRandom(1));
    for (const f of sizes.keys()) {
      for (const g of range(f)) assert.is(new Set(rows.map((row) => `${row[f]} ${row[g]}`)).size, sizes[f] * sizes[g]);
    }
  });
  fc.assert(property, { seed: 1 });
});

test('a case cannot be given two values of one key', () => {
  assert.equal(product(levels('m', [1, 2]), [{ data: 'wide' }]), [
    { m: 1, data: 'wide' },
    { m: 2, data: 'wide' },
  ]);
  for (const cross of [pairs, cover, (factors) => product(...factors)])
    assert.throws(() => cross([levels('m', [1, 2]), [{ n: 1, m: 3 }]], createRandom(1)), /set m: \d and 3/);
});

test('the sweep of a width holds every remainder', () => {
  for (const width of [1, 3, 12, 32, 128])
    assert.is(new Set(everyRemainder(width).map((size) => size % width)).size, width);
});

test('a model shape with fewer tiles keeps its k and its remainders', () => {
  const { m, n, k } = withFewerTiles({ m: 3001, n: 51865, k: 384 }, { mr: 6, nr: 8 }, 2 ** 20);
  assert.equal([m % 6, n % 8, k], [1, 1, 384]);
  assert.ok(m > 6 && n > 8 && m * n * k <= 2 ** 20);
});

test.run();
