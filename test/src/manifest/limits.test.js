// Each stated limit of a kernel or a list of shapes: input at the limit is taken, and one step more is refused.

import { readFileSync } from 'node:fs';
import { decodedMappings, TraceMap } from '@jridgewell/trace-mapping';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseShapes } from '#harness/files/shapes.js';
import { planFused } from '#harness/subjects/fused/plan.js';
import { range } from '#src/integers.js';
import { loadKernel, readDirectSpec } from '#src/node/load-kernel.js';
import { refuses } from '../../support/assertions.js';
import { KERNELS, SEED, withJudge, writeFiles } from '../../support/direct-kernels.js';

const MIB = 2 ** 20;
const DOT = readFileSync(`${KERNELS}forms/baked_dot.wat`, 'utf8');
const MANIFEST = { source: 'k.wat', tile: { mr: 1, nr: 1 }, args: ['a', 'b', 'c'], defines: { BYTES: 'k * 4' } };

const manifest = (keys, files) =>
  writeFiles({ 'k.wat': DOT, ...files, 'k.kernel.json': JSON.stringify({ ...MANIFEST, ...keys }) });
const read = (keys) => readDirectSpec(manifest(keys));
const load = (keys, files) => loadKernel(manifest(keys, files));
const table = (count, entry) => Object.fromEntries(range(count).map(entry));
const lines = (count, line) => range(count).map(line).join('');

/** Each define names the one before it. */
const chain = (count, first) => table(count, (at) => [`d${at}`, at === 0 ? first : `d${at - 1} + 1`]);

const SHADER = `@group(0) @binding(0) var<storage> A: array<f32>;
@group(0) @binding(1) var<storage> B: array<f32>;
@group(0) @binding(2) var<storage, read_write> C: array<f32>;
@compute @workgroup_size(1) fn main() { C[0] = A[0] * B[0]; }
`;
const WGSL = {
  source: 'k.wgsl',
  args: undefined,
  bindings: { A: 'a', B: 'b', C: 'c' },
  dispatch: [1],
  preprocess: 'c',
};
const preprocess = (text, files) => load(WGSL, { ...files, 'k.wgsl': SHADER + text });

/** The imports are comments that hold `bytes` between them. */
function imports(count, bytes) {
  const entry = `${lines(count, (at) => `import './i${at}';\n`)}export function f(a: usize, b: usize, c: usize): void {}`;
  const files = table(count, (at) => [`i${at}.ts`, '//'.padEnd(Math.floor((bytes + at) / count))]);
  return load({ source: 'k.ts' }, { ...files, 'k.ts': entry });
}

async function plan(keys) {
  const kernel = await load(keys, { 'k.wat': DOT.replace('{{ BYTES }}', '4') });
  return (await withJudge(kernel, (judge) => judge.ask('plan', { seed: SEED, quick: true }))).ids.length;
}

async function planWritten(tile) {
  const source = `${KERNELS}fused/last_step_dropped.wgsl`;
  const kernel = await loadKernel(writeFiles({ 'k.json': { abi: 'fused', source, tile } }));
  return planFused(kernel, {}, { seed: SEED, suites: ['matmul'] }).cases.length;
}

/** What is limited, the limit, how to try a given amount of it, and the refusal. */
const LIMITS = [
  [
    'bytes of a manifest',
    MIB,
    (bytes) => readDirectSpec(writeFiles({ 'k.json': JSON.stringify(MANIFEST).padEnd(bytes) })),
    /limit of 1 MiB/,
  ],
  ['levels of a manifest', 32, (n) => read({ args: range(n - 1).reduce((inner) => [inner], 0) }), /32 levels/],
  ['characters of an expression', 1000, (n) => read({ args: ['1+'.repeat(499).padEnd(n, '1')] }), /1000 characters/],
  ['levels of an expression', 64, (n) => read({ args: [`${'ceil('.repeat(n)}k${')'.repeat(n)}`] }), /64 levels/],
  ['defines in a chain', 4096, (n) => read({ defines: chain(n, 'k'), args: [`d${n - 1}`] }), /limit of 4096 defines/],
  [
    'defines in a chain that ends in a number',
    4096,
    (n) => read({ defines: chain(n, 1), args: [`d${n - 1}`] }),
    /limit of 4096 defines/,
  ],
  ['ops', 64, (n) => read({ epilogue: Array(n).fill({ op: 'scalar-add', operand: 1 }) }), /at most 64/],
  ['rows of a tile', 4096, (mr) => plan({ tile: { mr, nr: 1 } }), /at most 4096/],
  ['depth of a wide tile', 64, (kr) => plan({ tile: { mr: 512, nr: 512, kr } }), /512×512×65 is too large/],
  ['depth of a fused tile', 512, (kr) => planWritten({ mr: 128, nr: 256, kr }), /128×256×513 is too large/],
  [
    'admitted depth of the largest tile',
    64,
    (max) => plan({ tile: { mr: 4096, nr: 4096, kr: 4096 }, shape: { m: { max: 512 }, n: { max: 512 }, k: { max } } }),
    /512×512×65 is too large/,
  ],
  [
    'packed groups',
    32,
    (shuffle) => plan({ tile: { mr: 512, nr: 512 }, layout: { b: { order: 'packed', group: 2, shuffle } } }),
    /512×512×66 is too large/,
  ],
  ['bytes of overread', 4096, (overread) => plan({ contract: { overread, align: 4096 } }), /at most 4096/],
  ['bytes of a source', 4 * MIB, (n) => preprocess('//'.padEnd(n - SHADER.length)), /limit of 4 MiB/],
  ['bytes of an import', 4 * MIB, (bytes) => imports(1, bytes), /i0\.ts, the imports pass the limit of 4 MiB/],
  ['bytes of all imports', 4 * MIB, (bytes) => imports(3, bytes), /the imports pass the limit of 4 MiB/],
  [
    'included files',
    256,
    (n) =>
      preprocess(
        lines(n, (at) => `#include "${at}.h"\n`),
        table(n, (at) => [`${at}.h`, '']),
      ),
    /limit of 256 files/,
  ],
  [
    'levels of includes',
    32,
    (n) =>
      preprocess(
        `#include "${n - 1}.h"`,
        table(n, (at) => [`${at}.h`, at ? `#include "${at - 1}.h"` : '']),
      ),
    /deeper than the limit of 32/,
  ],
  [
    'levels of macros',
    64,
    (n) => preprocess(`${lines(n, (at) => `#define M${at} ${at ? `M${at - 1}` : ''}\n`)}M${n - 1}`),
    /deeper than the limit of 64/,
  ],
  [
    'thousands of tokens from macros',
    1000,
    (n) => preprocess(`#define NONE(x)\n#define M NONE(${';'.repeat(997)})\n${'M '.repeat(n)}`),
    /limit of 1000000 tokens/,
  ],
  ['lines of shapes', 20_000, (n) => parseShapes('1x2x3\n'.repeat(n), { file: 'f' }), /limit of 20000 lines/],
];

for (const [what, limit, attempt, refusal] of LIMITS) {
  test(`${limit} ${what} are taken, and more are refused`, async () => {
    assert.ok(await attempt(limit));
    await refuses(() => attempt(limit + 1), refusal);
  });
}

test('a long chain of defines that no value uses is no error, whether it holds numbers or macro text', () => {
  const values = (first, keys) => Object.keys(read({ defines: chain(20_000, first), ...keys }).defines).length;
  assert.equal([values('k'), values('f32', { preprocess: 'c' })], [20_000, 0]);
});

test('each line of a long .wat file keeps its place', async () => {
  const kernel = await load({}, { 'k.wat': DOT.replace('(loop', `${'nop\n'.repeat(10_000)}  (loop`) });
  const places = decodedMappings(new TraceMap(kernel.sourceMap)).flat();
  assert.ok(places.some(([, , line, column]) => line === 10_005 && column === 2));
});

test.run();
