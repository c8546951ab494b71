import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loosenings } from '#harness/gate/loosened.js';
import { measureSlowdown } from '#harness/gate/slowdown.js';
import { timingCases } from '#harness/gate/timing-cases.js';
import { range } from '#src/integers.js';
import { readDirectSpec } from '#src/node/load-kernel.js';
import { createRandom } from '#src/tensor/random.js';
import { scratchFolder } from '../../support/folders.js';

const file = join(scratchFolder(), 'tile.kernel.json');
const ARGS = ['m', 'n', 'k', 'a', 'b', 'c'];
const WGSL = { source: 'k.wgsl', args: undefined, bindings: { A: 'a', B: 'b', C: 'c' }, dispatch: ['m'] };

function specOf(more) {
  writeFileSync(file, JSON.stringify({ source: 'k.ts', tile: { mr: 5, nr: 4 }, args: ARGS, ...more }));
  return readDirectSpec(file);
}

const stored = (field, more) => ({
  fields: { q: { type: 'u4', over: { j: 'n', p: 'k' }, ...field } },
  decode: { b: 'q[j, p]' },
  args: ARGS.with(4, 'q'),
  ...more,
});
const grouped = (G, multipleOf = 'G') => ({ vary: { G }, shape: { k: { multipleOf } } });
const quantized = (block) => ({ contract: { precision: { a: { type: 'i8', block } } } });

const STRICT_AND_LOOSE = {
  'contract.activationError was unset, and is now 0.001': [{}, { contract: { activationError: 0.001 } }],
  'contract.heap was unset, and is now 0': [{}, { contract: { heap: 0 } }],
  'contract.heap was "k", and is now "k * m"': [{ contract: { heap: 'k' } }, { contract: { heap: 'k * m' } }],
  'contract.relaxed was unset, and is now ["arm"]': [{}, { contract: { relaxed: ['arm'] } }],
  'contract.relaxed was ["arm","x86-sse"], and is now ["arm"]': [
    { contract: { relaxed: ['arm', 'x86-sse'] } },
    { contract: { relaxed: ['arm'] } },
  ],
  'scratch.z.zeroed was unset, and is now true': [
    { scratch: { z: 4 } },
    { scratch: { z: { bytes: 4, zeroed: true } } },
  ],
  'the block of contract.precision.a was unset, and is now 32': [{}, quantized(32)],
  'the block of contract.precision.a was 32, and is now "row"': [quantized(32), quantized('row')],
  'contract.range.b.d was unset, and is now [0,1]': [
    { types: { b: 'q4_0' } },
    { types: { b: 'q4_0' }, contract: { range: { 'b.d': [0, 1] } } },
  ],
  'vary.G was [4,8], and is now [4]': [grouped([4, 8]), grouped([4])],
  'shape.k.multipleOf at G = 8 was 8, and is now 16': [grouped([4, 8]), grouped([4, 8], 'G * G / 4')],
  'the range of q was unset, and is now [1,15]': [stored(), stored({ range: [1, 15] })],
  'contract.align of q was 1, and is now 16': [stored(), stored({}, { contract: { align: { q: 16 } } })],
  'buffers.q.fill was unset, and is now 0': [stored(), stored({}, { buffers: { q: { fill: 0 } } })],
  'shape.k.min was 0, and is now 1': [{ shape: { k: { min: 0 } } }, {}],
  'shape.k.max was unset, and is now 64': [{}, { shape: { k: { max: 64 } } }],
  'shape.n.multipleOf was 1, and is now 4': [{}, { shape: { n: { multipleOf: 4 } } }],
  'contract.overread was 0, and is now 16': [{}, { contract: { overread: 16 } }],
  'contract.align of b was 4, and is now 16': [{}, { contract: { align: { b: 16 } } }],
  'contract.range.a was unset, and is now [0,1]': [{}, { contract: { range: { a: [0, 1] } } }],
  'contract.precision.a was unset, and is now "f16"': [{}, { contract: { precision: { a: 'f16' } } }],
  'contract.nan was "propagate", and is now "unspecified"': [{ contract: { nan: 'propagate' } }, {}],
  'contract.repeatable was true, and is now false': [{}, { contract: { repeatable: false } }],
  'contract.subgroups was unset, and is now [16,128]': [WGSL, { ...WGSL, contract: { subgroups: [16, 128] } }],
  'contract.subgroups was [16,64], and is now [16,32]': [64, 32].map((size) => ({
    ...WGSL,
    contract: { subgroups: [16, size] },
  })),
  'contract.races was "none", and is now "same-value"': [WGSL, { ...WGSL, contract: { races: 'same-value' } }],
  'contract.limits.maxBindGroups was unset, and is now 8': [
    WGSL,
    { ...WGSL, contract: { limits: { maxBindGroups: 8 } } },
  ],
  'types.acc was "f32", and is now "f16"': [{}, { types: { acc: 'f16' } }],
  'the call no longer passes lda, so no case varies it': [{ args: [...ARGS, 'lda'] }, {}],
  'the epilogue no longer has tanh': [{ epilogue: [{ op: 'tanh' }] }, {}],
};

for (const [sentence, manifests] of Object.entries(STRICT_AND_LOOSE)) {
  test(`loosened one way only: ${sentence}`, () => {
    const [strict, loose] = manifests.map(specOf);
    assert.equal([loosenings(strict, loose), loosenings(loose, strict)], [[sentence], []]);
  });
}

test('both versions are timed on shapes that both take', () => {
  const [old, now] = [{ shape: { n: { multipleOf: 4 } } }, { shape: { n: { multipleOf: 10 }, k: { max: 100 } } }].map(
    specOf,
  );
  assert.equal(timingCases(old, now), ['speed/m=50,n=60,k=100,data=exact', 'speed/m=37,n=60,k=61,data=exact']);
  assert.equal(timingCases(specOf({ shape: { k: 8 } }), specOf({ shape: { k: 16 } })), []);
});

async function simulate(ratio, noise, seed) {
  const random = createRandom(seed);
  let runs = 0;
  const measure = async () => {
    runs++;
    return [ratio, 1].map((truth) => truth * Math.exp(noise * random.normal()));
  };
  const intervals = await measureSlowdown(measure, 1.05);
  return { runs, refused: intervals.some(({ least }) => least > 1.05) };
}

const refusals = async (ratio, noise) =>
  (await Promise.all(range(200).map((seed) => simulate(ratio, noise, seed)))).filter(({ refused }) => refused).length;

test('under simulated noise of 10%, at most 1% of equal kernels are refused, and 95% of those a fifth slower', async () => {
  assert.ok((await refusals(1, 0.1)) <= 2);
  assert.ok((await refusals(1.2, 0.1)) >= 190);
});

test('sampling goes on only while the answer is open', async () => {
  assert.equal(await simulate(1, 0.001, 1), { runs: 4, refused: false });
  assert.equal(await simulate(1.06, 0.001, 1), { runs: 4, refused: true });
  assert.equal(await simulate(1.05, 0.02, 1), { runs: 20, refused: false });
});

test.run();
