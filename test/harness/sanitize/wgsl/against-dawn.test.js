import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compareRandomExpressions, counting, OUTPUT, resultsOf } from './both.js';

for (const seed of [1, 2]) test(`random expressions, seed ${seed}`, () => compareRandomExpressions(seed));

test('inexact functions', async () => {
  const unary =
    'acos asin asinh atan atanh cos cosh degrees exp exp2 inverseSqrt log log2 radians sin sinh sqrt tan tanh quantizeToF16';
  const calls = [
    ...unary.split(' ').map((name) => `${name}(x)`),
    ...[
      'acosh(x + 1)',
      'atan2(x, -2)',
      'pow(x, 2.5)',
      '1 / x',
      '(x + 3) % 2',
      'mix(2, 5, x)',
      'smoothstep(0.2, 0.7, x)',
      'frexp(x).fract',
    ],
    ...[
      'length(vec2(x, 2))',
      'distance(vec2(x, 2), vec2(1))',
      'normalize(vec3(x, 1, 2)).y',
      'determinant(mat2x2(x, 2, 3, 4))',
    ],
    ...[
      'determinant(mat4x4(x, 2, 3, 4, 1, 0, x, 2, 5, 1, 1, 0, 2, 2, x, 7))',
      'reflect(vec2(x, 1), vec2(0.6, 0.8)).x',
      'faceForward(vec2(x), vec2(x - 0.5), vec2(1)).x',
    ],
    'refract(vec2(0.6, -0.8), vec2(0, 1), 2 * x).y',
  ];
  const source = `${OUTPUT}: array<array<f32, 8>>;
    @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) lane: u32) {
      let x = 0.1 + f32(lane) / 9;
      ${calls.map((call, row) => `results[${row}][lane] = ${call};`).join('\n')}
    }`;
  const [mine, dawns] = await resultsOf(source, { results: new Float32Array(8 * calls.length) });
  // WGSL allows its trigonometric functions an absolute error of 2⁻¹¹, and more where they are divided.
  const close = (at) => Math.abs(mine[at] - dawns[at]) <= 2 ** -8 * Math.max(Math.abs(mine[at]), 1);
  assert.equal(
    calls.filter((_, row) => !counting(8, (lane) => 8 * row + lane).every(close)),
    [],
  );
});

test('control flow, pointers, structs and atomics', async () => {
  const source = `${OUTPUT}: array<i32>;
    struct Pair { list: array<vec2i, 3>, turns: i32 }
    const START = Pair(array(vec2(1, 2), vec2(3, 4), vec2(5, 6)), 7);
    var<private> calls = 100;
    var<workgroup> totals: array<atomic<i32>, 8>;
    fn next() -> i32 { calls++; return calls; }
    fn grow(pair: ptr<function, Pair>, by: i32) -> bool {
      for (var at = 0; at < 3; at++) { if at == by % 5 { return true; } pair.list[at] = pair.list[at].yx * by; }
      return false;
    }
    @compute @workgroup_size(32) fn main(@builtin(local_invocation_index) index: u32) {
      let lane = i32(index);
      var pair = START;
      let before = pair;
      loop {
        // Dawn does not zero again a variable that has no initializer and that the continuing block uses.
        var fresh = 0;
        fresh += lane;
        switch (lane + pair.turns) % 5 {
          case 0, 3 { if lane > 9 { break; } pair.list[next() % 3].x += next(); }
          case 1: { if grow(&pair, fresh) || next() > 102 { continue; } }
          case default, 4 { while fresh > 3 { fresh /= 2; if fresh == 5 { break; } } }
        }
        let lane = lane + 1;
        pair.list[1].y -= lane;
        pair.list[next() % 3].yx += vec2(lane, 2);
        continuing { pair.turns += 1 + fresh % 3; break if pair.turns > 20; }
      }
      atomicAdd(&totals[0], lane); atomicSub(&totals[1], lane); atomicMin(&totals[2], -lane); atomicMax(&totals[3], lane);
      atomicOr(&totals[4], lane); atomicXor(&totals[5], lane * lane); atomicAnd(&totals[6], lane);
      loop { let old = atomicLoad(&totals[7]); if atomicCompareExchangeWeak(&totals[7], old, old + 3).exchanged { break; } }
      workgroupBarrier();
      results[lane] = dot(pair.list[0] + 3 * pair.list[1] + 7 * pair.list[2], before.list[lane % 3]) + calls + pair.turns;
      results[32 + lane] = atomicLoad(&totals[lane % 8]);
    }`;
  assert.equal(...(await resultsOf(source, { results: new Int32Array(64) })));
});

test('subgroup operations, together and in a branch', async () => {
  const reductions = [
    'Add',
    'Mul',
    'And',
    'Or',
    'Xor',
    'Min',
    'Max',
    'InclusiveAdd',
    'ExclusiveAdd',
    'InclusiveMul',
    'ExclusiveMul',
    'BroadcastFirst',
  ];
  const anywhere = [
    ...reductions.map((name) => `subgroup${name}(x)`),
    'subgroupBallot(x > 9).x',
    'u32(subgroupElect())',
    'u32(subgroupAll(x > 3))',
    'u32(subgroupAny(x > 20))',
    'subgroupAdd(vec2(x, 2)).y',
  ];
  const together = [
    ...[
      'subgroupBroadcast(x, 2)',
      'subgroupShuffle(x, 3 - lane % 4)',
      'subgroupShuffleXor(x, 3)',
      'select(0, subgroupShuffleUp(x, 1), lane > 0)',
    ],
    ...[
      'select(0, subgroupShuffleDown(x, 2), lane < 2)',
      'quadBroadcast(x, 1)',
      'quadSwapX(x)',
      'quadSwapY(x)',
      'quadSwapDiagonal(x)',
    ],
  ];
  const rows = [...anywhere, ...together]
    .map((call) => ['true', call])
    .concat(anywhere.map((call) => ['index % 3 != 0', call]));
  const source = `enable subgroups; diagnostic(off, subgroup_uniformity); ${OUTPUT}: array<array<u32, 64>>;
    @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) index: u32, @builtin(subgroup_invocation_id) lane: u32) {
      let x = index * 7 % 23 + 1;
      ${rows.map(([condition, call], row) => `if ${condition} { results[${row}][index] = ${call}; }`).join('\n')}
    }`;
  assert.equal(...(await resultsOf(source, { results: new Uint32Array(64 * rows.length) }, ['subgroups'])));
});

test.run();
