import { basename } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, variant } from '../../../support/direct-kernels.js';

const STRAY = ['stray-read', 'stray-write', 'mismatch', 'unwritten'];

/** What is wrong, the kernel, its change, the kinds that fit, and which cases of the default plan must find it. */
const BROKEN = [
  ['a stride is cut to 16 bits', 'rotated', { fault: 1 }, STRAY, /lda=(huge|vast)/],
  ['rotated groups are read unrotated', 'rotated', { fault: 2 }, 'mismatch'],
  ['a clamp is skipped on one row, at one width and even k', 'rotated', { fault: 3 }, 'mismatch', /clamp=/],
  ['a clamp also comes between blocks of k', 'rotated', { fault: 4 }, 'mismatch', /k=\d{4},.*clamp=/],
  ['every 256th call does nothing', 'worked', { fault: 6 }, 'state', /before=many/],
  ['a later block of columns ignores ldb', 'plain', { fault: 7 }, STRAY, /ldb=/],
  ['one trailing scale serves every column', 'requantized', { fault: 1 }, 'mismatch'],
  ['ties round up', 'requantized', { fault: 2 }, 'mismatch', /ties/],
  ['an i16 is read as unsigned', 'requantized', { fault: 3 }, 'mismatch'],
  ['the batch stride is taken as dense', 'dgemm', { fault: 1 }, STRAY, /stridea=/],
  ['an alpha of 0 skips beta', 'dgemm', { fault: 2 }, 'mismatch', /x\.alpha=0/],
  ['f64 sums are held in f32', 'dgemm', { fault: 3 }, 'mismatch', /^numbers/],
  ['ldc is ignored when beta is 1 and k is 0', 'dgemm', { fault: 4 }, STRAY, /k=0,.*ldc=.*x\.beta=1/],
  ['a beta of 0 still reads C', 'dgemm', { fault: 5 }, 'mismatch', /x\.beta=0/],
  ['scratch is taken to be zeroed', 'worked', { fault: 1 }, 'mismatch'],
  ['scratch is overrun', 'worked', { fault: 2 }, 'stray-write'],
  ['B is cached by its address', 'worked', { fault: 3 }, 'state', /before=/],
  ['a deeper call spoils the next', 'worked', { fault: 4 }, 'state', /before=larger/],
  ['C is taken to be aligned', 'worked', { fault: 5 }, 'stray-write', /align\.c=/],
  ["a third block takes the second's scale", 'blocks', { fault: 1 }, 'mismatch'],
  ['memory is grown', 'plain', { fault: 2 }, 'limit'],
  ['k is cut to 16 bits', 'plain', { fault: 3 }, 'mismatch', /k=\d{5}/],
  ['a stride is cut to 24 bits', 'plain', { fault: 4 }, STRAY, /ldb=vast/],
  ['a ReLU swallows NaN', 'plain', { fault: 5 }, 'mismatch', /data=nan/],
  ['a baked loop goes a step too far', 'baked_dot', { edit: ['baked_dot.wat', 'lt_u', 'le_u'] }, 'stray-read'],
  ["C's batch stride is A's", 'batched_q4', { edit: ['batched_q4.wgsl', 'strides.w', 'strides.y'] }, STRAY, /batch=/],
  ['an offset is ignored', 'batched_q4', { edit: ['batched_q4.wgsl', 'params.offsetA + ', ''] }, STRAY, /offseta=/],
  ['shared weights are not declared', 'batched_q4', { keys: { shared: [] } }, 'mismatch', /batch=/],
  [
    'an input is written',
    'batched_q4',
    { edit: ['batched_q4.wgsl', 'var acc', 'if (id.x == 0u) { W[0] = W[0]; } var acc'] },
    ['stray-write', 'race'],
  ],
  ['staging as f16 is not declared', 'preprocessed', { keys: { contract: {} } }, 'mismatch', /^numbers/],
  ['a baked k loses its tail', 'embedded', { edit: ['embedded.ts', 'p < K', 'p < max(K & ~1u, 1u)'] }, 'mismatch'],
  [
    'a word of C is cleared whole',
    'narrow_output',
    { edit: ['narrow_output.rs', '~(255u << (cell % 4u * 8u))', '0u'] },
    STRAY,
  ],
  [
    'WGSL scratch is taken to be zeroed',
    'narrow_output',
    { edit: ['narrow_output.rs', 'sums[cell] = 0;', ''] },
    'mismatch',
  ],
];

for (const [what, name, change, kinds, only] of BROKEN) {
  test(`finds that ${what}`, async () => {
    await assertFails(await loadKernel(variant(`forms/${name}`, change)), kinds, { only });
  });
}

const PLACED = [
  ['preprocessed', ['include/staging.wgsl', '+ p]', '+ p + 1u]'], 10],
  ['embedded', ['embedded.ts', 'B[p * columns + col]', 'B[p * columns + col + 1u]'], 18],
  ['narrow_output', ['narrow_output.rs', 'sums[cell] = 0', 'sums[cell + 1u] = 0'], 18],
  ['baked_dot', ['baked_dot.wat', '(local.get $c)', '(local.get $b)'], 12],
];

for (const [name, edit, line] of PLACED) {
  test(`a finding in ${edit[0]} points at its line`, async () => {
    const { fault } = await assertFails(await loadKernel(variant(`forms/${name}`, { edit })), STRAY);
    assert.equal([basename(fault.places[0].file), fault.places[0].line], [basename(edit[0]), line]);
  });
}

test.run();
