// Kernels of two passes on each backend: right, and with a fault in one pass.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadKernel } from '#src/node/load-kernel.js';
import { assertFails, assertPasses, variant } from '../../../support/direct-kernels.js';

for (const name of ['wasm_pack', 'wasm_quantize', 'wgsl_pack', 'wgsl_quantize']) {
  test(`${name} passes`, async () => assertPasses(await loadKernel(variant(`passes/${name}`)), { quick: true }));
}

/** The kernel, what is wrong, the edit, the kinds of failure, and the pass and the line that the finding names. */
const FAULTS = [
  ['wasm_pack', 'a load past B', ['pack_columns.ts', 'j < n ?', 'j <= n ?'], 'stray-read', 'pass 1 (pack)', 5],
  [
    'wasm_pack',
    'a load past the panels',
    ['multiply_panels.ts', '(j * k + p * 4) * 4', '(j * k + p * 4 + 4) * 4'],
    'stray-read',
    'pass 2 (multiply)',
    7,
  ],
  [
    'wasm_quantize',
    'codes stored over A',
    ['wasm_quantize.ts', 'store<i8>(codes + p', 'store<i8>(a + p'],
    ['stray-write', 'input-changed'],
    'pass 1 (quantize)',
    9,
  ],
  ['wasm_quantize', 'codes cut off and not rounded', ['wasm_quantize.ts', 'nearest(', 'trunc('], 'mismatch'],
  ['wgsl_pack', 'a load past B', ['pack_columns.wgsl', 'id.y < size.y', 'true'], 'stray-read', 'pass 1 (pack)', 11],
  [
    'wgsl_pack',
    'a race',
    ['multiply_panels.wgsl', 'C[id.y * size.y + j] =', 'C[j] ='],
    'race',
    'pass 2 (multiply)',
    12,
  ],
  [
    'wgsl_quantize',
    'a step that is not always stored',
    ['wgsl_quantize.wgsl', 'blocks[block].step = step;', 'if (id.x != 1) { blocks[block].step = step; }'],
    'mismatch',
    'pass 2 (multiply)',
    30,
  ],
];

for (const [name, what, edit, kinds, pass, line] of FAULTS) {
  test(`${name} fails with ${what}`, async () => {
    const kernel = await loadKernel(variant(`passes/${name}`, { edit }));
    const only = pass && name.startsWith('wgsl') ? /^sanitized/ : undefined;
    const { fault } = await assertFails(kernel, kinds, { quick: true, only });
    if (!pass) return;
    assert.match(fault.message, `in ${pass}: `);
    assert.equal([fault.places[0].file.endsWith(edit[0]), fault.places[0].line], [true, line]);
  });
}

test.run();
