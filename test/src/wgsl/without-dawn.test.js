// A machine on which Dawn does not load.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { dawnRequirement } from '#src/node/load-dawn.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

const env = { NODE_OPTIONS: `--import=${new URL('../../support/old-glibc.js', import.meta.url)}` };
const requirement = dawnRequirement({}, process);
const ONE_CASE = ['--case', 'matmul/m=3,n=5,k=7', '--jobs', '1', '--json'];

test('each system is told its own requirement', () => {
  const cases = [
    ['linux', 'x64', 'ERR_DLOPEN_FAILED', /glibc 2\.34 and GLIBCXX 3\.4\.30/],
    ['darwin', 'arm64', 'ERR_DLOPEN_FAILED', /macOS 26.*install script/],
    ['win32', 'x64', 'ERR_DLOPEN_FAILED', /Visual C\+\+/],
    ['linux', 'arm64', 'MODULE_NOT_FOUND', /binary is missing/],
    ['darwin', 'x64', 'ERR_MODULE_NOT_FOUND', /binary is missing/],
    ['linux', 'riscv64', 'MODULE_NOT_FOUND', /this is linux on riscv64/],
    ['freebsd', 'x64', 'MODULE_NOT_FOUND', /this is freebsd on x64/],
  ];
  for (const [platform, arch, code, told] of cases) assert.match(dawnRequirement({ code }, { platform, arch }), told);
});

test('a WGSL kernel is unavailable for that reason, and a wasm kernel passes', async () => {
  const both = await tilecheck(['test', 'wasm_f32_4x8', 'wgsl_f32_32x32_register', ...ONE_CASE], { env });
  const [wasm, wgsl] = JSON.parse(both.stdout).kernels;
  assert.equal([both.code, wasm.status, wgsl.status], [3, 'pass', 'unavailable']);
  assert.match(JSON.stringify(wgsl), requirement);
  assert.is((await tilecheck(['test', 'wasm_f32_4x8', ...ONE_CASE], { env })).code, 0);
});

test('doctor names the requirement even if there is no driver', async () => {
  const { code, stdout } = await tilecheck(['doctor'], { env: { ...env, TILECHECK_DRIVER: 'none' } });
  assert.is(code, 3);
  assert.match(stdout, requirement);
  assert.match(stdout, /^wasm +works/m);
});

test('doctor --install-driver fetches nothing, since no driver would help', async () => {
  const cache = scratchFolder();
  const machine = { ...env, TILECHECK_CACHE: cache, PATH: cache };
  const { code, stdout } = await tilecheck(['doctor', '--install-driver'], { env: machine });
  assert.is(code, 3);
  assert.match(stdout, requirement);
  assert.not(existsSync(join(cache, 'drivers')));
});

test.run();
