import { execFileSync } from 'node:child_process';
import { utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { loadKernel } from '#src/node/load-kernel.js';
import { rejection } from '../../support/assertions.js';
import { withJudge, writeFiles } from '../../support/direct-kernels.js';
import { gemmManifest } from '../../support/kernels.js';
import { wat } from '../../support/wat.js';

const moduleOf = (pages) =>
  wat(`(module (memory (export "memory") ${pages}) (func (export "run") (param i32 i32 i32 i32 i32 i32)))`);

function project(keys, more) {
  const files = { 'k.c': 'first', 'k.wasm': moduleOf(1), ...more, 'k.kernel.json': gemmManifest('k.wasm', keys) };
  const manifest = writeFiles(files);
  const path = (name) => join(dirname(manifest), name);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
      cwd: path('.'),
      stdio: 'pipe',
    });
  return {
    manifest,
    git,
    write: (name, contents) => writeFileSync(path(name), contents),
    newest(name) {
      for (const file of ['k.c', 'k.wasm']) utimesSync(path(file), 0, file === name ? 2000 : 1000);
    },
    isStale: async () => 'stale' in (await loadKernel(manifest)),
  };
}

test('outside git the times decide, and the plan warns', async () => {
  const { manifest, newest, isStale } = project({ builtFrom: ['k.c'] });
  newest('k.wasm');
  assert.not.ok(await isStale());
  newest('k.c');
  const kernel = await loadKernel(manifest);
  const { warnings } = await withJudge(kernel, (judge) => judge.ask('plan', { seed: 1, quick: true }));
  assert.match(warnings.find(({ name }) => name === 'stale-build').message, /k\.wasm is older than .*k\.c/);
  assert.ok(kernel.origin.files.some((file) => basename(file) === 'k.c'));
});

test('where git holds both as they stand, the commits decide', async () => {
  const { git, write, newest, isStale } = project({ builtFrom: 'k.c' });
  git('init');
  git('add', '.');
  git('commit', '-m', 'both');
  newest('k.c');
  assert.not.ok(await isStale(), 'one commit');
  write('k.c', 'second');
  assert.ok(await isStale(), 'an edit');
  git('commit', '-am', 'the source');
  newest('k.wasm');
  assert.ok(await isStale(), 'a later commit');
  write('k.wasm', moduleOf(2));
  git('commit', '-am', 'the module');
  newest('k.c');
  assert.not.ok(await isStale(), 'built again');
});

test('a source map supplies the files that exist', async () => {
  const map = { version: 3, sources: ['k.c', 'gone.c', '~lib/rt.ts'], mappings: '' };
  const { manifest, newest } = project({}, { 'k.wasm.map': map });
  newest('k.c');
  const { stale } = await loadKernel(manifest);
  assert.equal(
    stale[0].newer.map((file) => basename(file)),
    ['k.c'],
  );
});

test('a stated file must exist', async () => {
  const { message } = await rejection(loadKernel(project({ builtFrom: ['k.c', 'gone.c'] }).manifest));
  assert.match(message, /k\.kernel\.json:1:\d+: builtFrom\[1\]: .*gone\.c is not a file/);
});

test.run();
