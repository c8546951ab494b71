// Who is blamed when a worker dies: tilecheck before a kernel has run, and the kernel after.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

const CASE = ['--case', 'matmul/m=2,n=3,k=4'];

/** Runs a command whose workers first run `code`. */
function withWorkersThat(code, args) {
  const file = join(scratchFolder(), 'preload.mjs');
  writeFileSync(file, `if (process.argv[1]?.endsWith('worker-process.js')) { ${code} }`);
  return tilecheck(args, { env: { NODE_OPTIONS: `--import=${pathToFileURL(file)}` } });
}

const DIE = 'process.exit(9)';
const DIE_COMPILING = `WebAssembly.compile = WebAssembly.instantiate = WebAssembly.Module = function () { ${DIE} }`;
const DIE_RUNNING = `const send = process.send.bind(process);
  process.send = (message, sent) => send(message, message.seconds ? () => ${DIE} : sent)`;

for (const [when, code, args] of [
  ['starts', DIE, ['test', 'wasm_f32_4x8', ...CASE]],
  ['first compiles wasm', DIE_COMPILING, ['test', 'wasm_f32_4x8', ...CASE]],
  ['starts', DIE, ['bench', 'wasm_f32_4x8', '--shape', '8x8x8']],
  ['starts', DIE, ['audit', 'wasm_f32_4x8', '--jobs', '1']],
]) {
  test(`${args[0]} exits 70 and blames no kernel if its worker dies as it ${when}`, async () => {
    const { code: exitCode, stdout, stderr } = await withWorkersThat(code, args);
    assert.is(exitCode, 70, stdout + stderr);
    assert.match(stderr, /before it ran any kernel.*exit code 9/);
    assert.not.match(stdout, /FAIL|trap/);
  });
}

for (const kernel of ['wasm_f32_4x8', 'wgsl_f32_32x32_written']) {
  test(`a death in the first case of ${kernel} is its trap`, async () => {
    const { code, stdout } = await withWorkersThat(DIE_RUNNING, ['test', kernel, ...CASE, '--json']);
    assert.equal([code, JSON.parse(stdout).kernels[0].failures[0].kind], [1, 'trap']);
  });
}

test('doctor says that neither backend works if no worker lives', async () => {
  const { code, stdout } = await withWorkersThat(DIE, ['doctor', '--json']);
  const { ok, wasm, wgsl } = JSON.parse(stdout);
  assert.equal([code, ok], [3, false]);
  for (const { problem } of [wasm, wgsl]) assert.match(problem, 'exit code 9');
});

test.run();
