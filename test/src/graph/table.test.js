import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { graph } from '#src/graph/index.js';
import { GRAPH_TYPES } from '#src/graph/node.js';
import { range } from '#src/integers.js';
import { sameValues } from '../../support/assertions.js';
import { openBackends } from '../../support/backends.js';
import { evaluate } from './helpers.js';

const { arange, fill, ones, rand, randn } = graph;
const backends = await openBackends();
const floats = (values) => ({ f32: values, f16: values, bf16: values });
const threes = (type) => [ones(type, [1, 2, 3]), ones(type, [1, 3, 2])];

/** A name, a graph, and its nested values: for every type, or by type. */
const TABLE = [
  ['fill', (type) => fill(type, [2, 1], 3), [[3], [3]]],
  [
    '4/(1+2)',
    (type) => fill(type, [], 4).div(ones(type, []).add(2)),
    { f32: Math.fround(1.3333334), i32: 1, f16: 1365 / 1024, bf16: 1.3359375 },
  ],
  ['4/(1 + −2)', (type) => fill(type, [], 4).div(ones(type, []).add(fill(type, [], 2).neg())), -4],
  ['1 + arange(0, 1)', (type) => ones(type, [4]).add(arange(type, [4], 0, 1)), floats([1, 1.25, 1.5, 1.75])],
  ['1 + arange(0, 4)', (type) => ones(type, [4]).add(arange(type, [4], 0, 4)), [1, 2, 3, 4]],
  [
    'a falling arange',
    (type) => arange(type, [2, 2], 4, -4),
    [
      [4, 2],
      [0, -2],
    ],
  ],
  ['sub and mul', (type) => arange(type, [5], 0, 5).sub(1).mul(3), [-3, 0, 3, 6, 9]],
  ['min and max', (type) => arange(type, [5], -2, 3).min(1).max(-1), [-1, -1, 0, 1, 1]],
  [
    'broadcasting',
    (type) => arange(type, [2, 1], 10, 30).add(arange(type, [3], 0, 3)),
    [
      [10, 11, 12],
      [20, 21, 22],
    ],
  ],
  ['sqrt(4)', (type) => fill(type, [], 4).sqrt(), 2],
  ['sqrt(5)', (type) => fill(type, [], 5).sqrt(), { i32: 2, f16: 2.236328125, bf16: 2.234375 }],
  [
    'matmul',
    (type) => threes(type)[0].matmul(threes(type)[1]),
    [
      [
        [3, 3],
        [3, 3],
      ],
    ],
  ],
  [
    'matmul of aranges',
    (type) => arange(type, [2, 3], 0, 6).matmul(arange(type, [3, 2], 0, 6)),
    [
      [10, 13],
      [28, 40],
    ],
  ],
  [
    'matmul with k = 0',
    (type) => ones(type, [2, 0]).matmul(ones(type, [0, 2])),
    [
      [0, 0],
      [0, 0],
    ],
  ],
  [
    'an empty batch',
    (type) =>
      ones(type, [0, 2, 3])
        .matmul(ones(type, [3, 2]))
        .sqrt(),
    [],
  ],
  [
    'axpby',
    (type) => threes(type)[0].axpby(threes(type)[1], ones(type, [1, 2, 2])),
    [
      [
        [4, 4],
        [4, 4],
      ],
    ],
  ],
  [
    'axpby with scales',
    (type) =>
      threes(type)[0].axpby(threes(type)[1], arange(type, [2, 2], 0, 4), { productScale: 2, existingScale: -3 }),
    [
      [
        [6, 3],
        [0, -3],
      ],
    ],
  ],
  [
    'randn(π, 0)',
    (type) => randn(type, [], Math.PI, 0),
    { f32: Math.fround(Math.PI), i32: 3, f16: 3.140625, bf16: 3.140625 },
  ],
];

for (const backend of backends) {
  const i32 = async (build, ...columns) => {
    const nodes = columns.map((values, at) => graph.input(`x${at}`, 'i32', [values.length]));
    return (
      await evaluate(backend, build(...nodes), Object.fromEntries(columns.map((values, at) => [`x${at}`, values])))
    ).values;
  };

  for (const type of GRAPH_TYPES) {
    for (const [name, build, values] of TABLE) {
      const expected = values.constructor === Object ? values[type] : values;
      if (expected === undefined) continue;
      test(`${backend.kind} ${type}: ${name}`, async () => {
        for (const fuse of [true, false]) {
          const found = (await evaluate(backend, build(type), {}, { fuse })).nested();
          const wgslDivision = backend.kind === 'wgsl' && type === 'f32' && name.includes('/');
          if (wgslDivision)
            assert.ok(Math.abs(found - expected) <= 2.5 * 2 ** (Math.floor(Math.log2(Math.abs(expected))) - 23));
          else assert.equal(found, expected);
        }
      });
    }
  }

  test(`${backend.kind}: the i32 root is the floor on both sides of every square`, async () => {
    const roots = range(46340).map((below) => below + 1);
    const squares = [...roots.flatMap((root) => [root * root - 1, root * root]), 2 ** 31 - 1, -1, -(2 ** 31)];
    sameValues(await i32((x) => x.sqrt(), squares), [...roots.flatMap((root) => [root - 1, root]), 46340, 0, 0]);
  });

  test(`${backend.kind}: i32 division truncates, wraps, and gives 0 for a divisor of 0`, async () => {
    const values = [0, 1, -1, 2, -7, 7, 46341, 2 ** 31 - 2, 2 ** 31 - 1, -(2 ** 31)];
    const [left, right] = [values.flatMap((x) => values.map(() => x)), values.flatMap(() => values)];
    const expected = left.map((x, at) =>
      right[at] === 0 ? 0 : Number(BigInt.asIntN(32, BigInt(x) / BigInt(right[at]))),
    );
    sameValues(await i32((x, y) => x.div(y), left, right), expected);
    sameValues(await i32((x) => x.add(1).neg(), [2 ** 31 - 1]), [-(2 ** 31)]);
  });
}

test('random nodes differ from each other, not between backends, and rand stays below 1', async () => {
  for (const type of ['f32', 'f16', 'bf16']) {
    const nodes = [rand(type, [9000]), rand(type, [9000]), randn(type, [9], 0, 1, 5)];
    const [wasm, wgsl] = await Promise.all(backends.map((backend) => evaluate(backend, nodes)));
    assert.equal(wasm, wgsl);
    assert.not.equal(wasm[0].values, wasm[1].values);
    assert.ok(wasm[0].values.every((value) => value >= 0 && value < 1));
  }
});

test.after(() => {
  for (const backend of backends) backend.dispose();
});

test.run();
