import { existsSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BaseKernels } from '#harness/gate/node/base-kernels.js';
import { GitBase } from '#harness/gate/node/git.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { scratchFolder } from '../../support/folders.js';
import { createRepository } from '../../support/repository.js';

const manifest = (more) =>
  JSON.stringify({ source: 'k.ts', tile: { mr: 1, nr: 1 }, args: ['m', 'n', 'k', 'a', 'b', 'c'], ...more });
const SOURCE = `import { ZERO } from '../../lib/zero';
export function gemm(m: i32, n: i32, k: i32, a: usize, b: usize, c: usize): void { store<f32>(c, ZERO); }`;
const FILES = {
  '.gitignore': '*.wasm\n',
  'lib/zero.ts': 'export const ZERO: f32 = 0;',
  'my kernels/é/k.ts': SOURCE,
  'my kernels/é/k.kernel.json': manifest(),
};

async function changesIn({ root }) {
  const folder = join(root, 'my kernels');
  const entries = await selectKernels([folder]);
  const kernels = new BaseKernels(new GitBase(folder, 'HEAD'), entries);
  return (await Promise.all(entries.map((entry) => kernels.compare(entry)))).filter(Boolean);
}

test('a kernel whose files are as they were is left out', async () => {
  const repository = createRepository(FILES);
  repository.write({ 'lib/other.ts': '', 'lib/zero.ts': FILES['lib/zero.ts'] });
  assert.equal(await changesIn(repository), []);
});

test('an edited import changes the kernel, and the old one is built from the old import', async () => {
  const repository = createRepository(FILES);
  const before = await loadKernel(join(repository.root, 'my kernels/é/k.kernel.json'), { optimize: true });
  repository.write({ 'lib/zero.ts': 'export const ZERO: f32 = 1;' });
  const [{ change, notes, old }] = await changesIn(repository);
  assert.equal([change, notes, old.module], ['changed', ['changed since the base: lib/zero.ts'], before.module]);
});

test('a removed import, and a link that points elsewhere, change the kernel', async () => {
  const repository = createRepository({ ...FILES, 'lib/one.ts': 'export const ZERO: f32 = 1;' });
  const link = join(repository.root, 'lib/zero.ts');
  rmSync(link);
  assert.is((await changesIn(repository))[0].change, 'changed');
  symlinkSync('one.ts', link);
  assert.is((await changesIn(repository))[0].change, 'changed');
  repository.commit();
  assert.equal(await changesIn(repository), []);
});

test('an untracked kernel is added, and one whose source git ignores has no known base', async () => {
  const repository = createRepository({ ...FILES, 'my kernels/built.kernel.json': manifest({ source: 'k.wasm' }) });
  const { module } = await loadKernel(join(repository.root, 'my kernels/é/k.kernel.json'));
  repository.write({ 'my kernels/k.wasm': module, 'my kernels/é/new.kernel.json': manifest() });
  const changes = await changesIn(repository);
  assert.equal(
    changes.map(({ change, old }) => [change, old]),
    [
      ['unknown', undefined],
      ['added', undefined],
    ],
  );
  assert.match(changes[0].notes[0], /the base is unknown.*my kernels\/k\.wasm/);
});

test('renaming a kernel hides neither its old self nor a loosened manifest', async () => {
  const repository = createRepository(FILES);
  const path = (name) => join(repository.root, 'my kernels', name);
  renameSync(path('é'), path('moved'));
  rmSync(path('moved/k.kernel.json'));
  repository.write({ 'my kernels/moved/other.kernel.json': manifest({ contract: { overread: 16 } }) });
  const [{ old, loosened, notes }] = await changesIn(repository);
  assert.equal([old.name, loosened], ['k', ['contract.overread was 0, and is now 16']]);
  assert.ok(notes.includes('renamed from my kernels/é/k.kernel.json'));
});

test('the work tree and the index are untouched', async () => {
  const repository = createRepository(FILES);
  repository.write({ 'lib/zero.ts': 'export const ZERO: f32 = 1;' });
  utimesSync(join(repository.root, '.gitignore'), 1, 1);
  const index = join(repository.root, '.git/index');
  const state = () => [
    readFileSync(index),
    statSync(index).mtimeMs,
    repository.git('--no-optional-locks', 'status', '--short', '--ignored'),
  ];
  const before = state();
  await changesIn(repository);
  assert.is(new GitBase(repository.root, 'HEAD').anyChangeIn(['.gitignore', 'my kernels']), false);
  assert.is(new GitBase(repository.root, 'HEAD').anyChangeIn(['lib']), true);
  assert.equal(state(), before);
  assert.not.ok(existsSync(join(repository.root, '.git/worktrees')));
});

test('an unknown ref, a shallow clone and a folder outside git are explained', () => {
  const { root, git, write, commit } = createRepository(FILES);
  write({ more: '' });
  commit();
  const clone = join(scratchFolder(), 'clone');
  git('clone', '--depth', '1', pathToFileURL(root).href, clone);
  assert.throws(() => new GitBase(root, 'mian'), /unknown ref "mian".*Check the spelling/);
  assert.throws(() => new GitBase(root, '--all'), /unknown ref "--all"/);
  assert.throws(() => new GitBase(clone, 'HEAD~1'), /shallow clone.*fetch-depth: 0/);
  assert.throws(() => new GitBase(scratchFolder(), 'HEAD'), /needs a git repository/);
});

test.run();
