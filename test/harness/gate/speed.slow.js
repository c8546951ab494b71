// The losses here are many times any noise, so the outcome does not hang on the machine's speed or load.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { createRepository } from '../../support/repository.js';

const shape = { m: 8, n: 8, k: 16 };

const KINDS = {
  wasm: {
    manifest: {
      source: 'k.ts',
      tile: { mr: 1, nr: 1 },
      shape: { ...shape, k: 256 },
      args: ['m', 'n', 'k', 'a', 'b', 'c'],
    },
    source: (turns, steps = 'k') => `export function gemm(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void {
      for (let turn = 0; turn < ${turns}; turn++) for (let cell = 0; cell < m * n; cell++) {
        let sum: f32 = 0;
        for (let p = 0; p < ${steps}; p++) sum += load<f32>(a + (cell / n * k + p) * 4) * load<f32>(b + (p * n + cell % n) * 4);
        store<f32>(c + cell * 4, sum);
      }
    }`,
  },
  wgsl: {
    manifest: { source: 'k.wgsl', tile: { mr: 8, nr: 8 }, shape, bindings: { a: 'a', b: 'b', c: 'c' }, dispatch: [1] },
    source: (turns) => `@group(0) @binding(0) var<storage> a: array<f32>;
      @group(0) @binding(1) var<storage> b: array<f32>;
      @group(0) @binding(2) var<storage, read_write> c: array<f32>;
      @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) cell: u32) {
        for (var turn = 0; turn < ${turns * 20}; turn++) {
          c[cell] = 0;
          for (var p = 0u; p < 16; p++) { c[cell] += a[cell / 8 * 16 + p] * b[p * 8 + cell % 8]; }
        }
      }`,
  },
};

async function gate(kind, before, after, ...more) {
  const { manifest, source } = KINDS[kind];
  const { root, write } = createRepository({
    'k.kernel.json': JSON.stringify(manifest),
    [manifest.source]: source(...before),
  });
  write({ [manifest.source]: source(...after) });
  const { code, stdout, stderr } = await tilecheck(['gate', '--base', 'HEAD', '--repeat', '1', '--json', ...more], {
    cwd: root,
  });
  assert.ok(stdout, stderr);
  const [kernel] = JSON.parse(stdout).kernels;
  return { ...kernel, outcome: [code, kernel.failures.map(({ kind }) => kind), kernel.base.timings.length] };
}

for (const kind of Object.keys(KINDS)) {
  test(`a ${kind} kernel that does its work eight times is refused as slower`, async () => {
    assert.equal((await gate(kind, [1], [8])).outcome, [1, ['slower'], 1]);
  });
}

test('a faster kernel is admitted, and so is a loss within --threshold', async () => {
  assert.equal((await gate('wasm', [8], [1])).outcome, [0, [], 1]);
  assert.equal((await gate('wasm', [1], [2], '--threshold', '900')).outcome, [0, [], 1]);
});

test('a wrong kernel is not timed, whether it is the old one or the new', async () => {
  const repaired = await gate('wasm', [1, 1], [1]);
  assert.equal(repaired.outcome, [0, [], 0]);
  assert.ok(repaired.notes.includes('not timed, since at the base it fails with mismatch'));
  assert.equal((await gate('wasm', [1], [1, 1])).outcome, [1, ['mismatch'], 0]);
});

test.run();
