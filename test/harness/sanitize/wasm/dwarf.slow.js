import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ownMemory } from '#harness/model/regions.js';
import { WasmSanitizer } from '#harness/sanitize/wasm/sanitizer.js';
import { PAGE_BYTES, readWasm } from '#src/wasm/binary/module.js';
import { scratchFolder } from '../../../support/folders.js';

const SOURCE = 'test/kernels/sanitizer/sum.c';
/** Not a pipe: under npm, clang finds binaryen's wasm-opt on the path, and runs it on the file. */
const OUTPUT = join(scratchFolder(), 'sum.wasm');

for (const debugging of ['-gdwarf-4', '-gdwarf-5', '-g -O1']) {
  test(`a stray read in C built with ${debugging} has its line and its caller's`, () => {
    const flags = ['--target=wasm32', '-nostdlib', '-Wl,--no-entry', ...debugging.split(' '), SOURCE, '-o', OUTPUT];
    execFileSync('clang', flags);
    const module = readWasm(readFileSync(OUTPUT));
    const { exports, call } = new WasmSanitizer(module, { memory: true }).instantiate({});
    const own = exports.memory.grow(1) * PAGE_BYTES;
    const values = { name: 'values', address: own + 64, bytes: 12, writable: false };
    const { kind, places } = call('sum', [values.address, 3], [ownMemory(own), values]);
    assert.is(kind, 'stray-read');
    assert.equal(
      places.map(({ file, line }) => `${file}:${line}`),
      [`${SOURCE}:3`, `${SOURCE}:8`],
    );
  });
}

test.run();
