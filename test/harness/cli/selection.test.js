// What the commands say of kernels that they leave out, cannot run or could confuse.

import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { manifestsIn } from '#harness/node/find-manifests.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { tilecheck } from '../../support/cli.js';
import { folderWith, gemmManifest, gemmSource, OK_AND_BAD } from '../../support/kernels.js';
import { createRepository } from '../../support/repository.js';

const cwd = folderWith({
  ...OK_AND_BAD,
  'large.txt': '9x9x9\n',
  'small.kernel.json': gemmManifest('ok.ts', { shape: { m: 2, n: 2, k: 2 } }),
  'twin.kernel.json': gemmManifest('bad.ts', { name: 'ok' }),
  'wasm_f32_4x4.kernel.json': gemmManifest('bad.ts'),
});
const ONE_CASE = ['--case', 'matmul/m=2,n=2,k=2'];
const BRIEFLY = ['--time', '0.01'];

async function json(args, options = { cwd }) {
  const { code, stdout, stderr } = await tilecheck([...args, '--json'], options);
  return { code, stderr, ...JSON.parse(stdout) };
}

test('a kernel that takes none of the cases is unavailable, and the run exits 3', async () => {
  for (const flags of [
    ['--case', 'matmul/m=9,n=1,k=1'],
    ['--suite', 'models', '--shapes', 'large.txt'],
  ]) {
    const { code, kernels } = await json(['test', 'ok', 'bad', ...flags]);
    assert.equal([code, kernels.map(({ status }) => status)], [3, ['pass', 'unavailable']]);
  }
});

test('a misspelt suite is refused, in a list too', async () => {
  const { code, error } = await json(['test', 'ok', '--suite', 'matmul,numbres']);
  assert.is(code, 2);
  assert.match(error.message, 'Did you mean "numbers"?');
});

test('the gate refuses a kernel that takes none of the listed shapes', async () => {
  const { code, kernels } = await json(['gate', 'small', '--shapes', 'large.txt', '--repeat', '1']);
  assert.equal([code, kernels[0].notChecked.map(({ name }) => name)], [3, ['shapes']]);
});

test('bench exits 3 if it never timed a named kernel, and warns of one that --type drops', async () => {
  const args = ['bench', 'wasm_f32_4x8', 'wasm_i8_4x8', 'small', '--type', 'f32', '--shape', '9x9x9', ...BRIEFLY];
  const { code, unavailable, stderr } = await json(args);
  assert.is(code, 3);
  assert.match(unavailable.join('\n'), /^small was never timed/);
  assert.match(stderr, 'warning: --type f32 leaves out wasm_i8_4x8.');
});

test('a kernel that --backend drops, or that a shipped name hides, gets a warning', async () => {
  const { stderr, notes } = await json([
    'test',
    'wasm_f32_4x4',
    'wgsl_f32_32x32_register',
    '--backend',
    'wasm',
    ...ONE_CASE,
  ]);
  assert.equal(notes, [
    'wasm_f32_4x4 names a shipped kernel. To select your own, write ./wasm_f32_4x4.kernel.json.',
    '--backend wasm leaves out wgsl_f32_32x32_register.',
  ]);
  for (const note of notes) assert.match(stderr, `warning: ${note}`);
});

test('a bare gate warns of the manifests that it ignores', async () => {
  const { stderr } = await json(['gate', '--backend', 'wgsl'], { cwd, env: { TILECHECK_DRIVER: 'none' } });
  assert.match(stderr, 'only the shipped kernels are selected, and not bad.kernel.json');
});

test('two kernels of one name are told apart in every report', async () => {
  const labels = ['ok (ok.kernel.json)', 'ok (twin.kernel.json)'];
  const files = ['twins.xml', 'twins.html', 'twins.md'];
  const env = { GITHUB_STEP_SUMMARY: files[2] };
  const { stdout } = await tilecheck(['test', 'ok', 'twin', ...ONE_CASE, '--junit', files[0], '--html', files[1]], {
    cwd,
    env,
  });
  const listed = await tilecheck(['list', 'ok', 'twin'], { cwd });
  for (const text of [stdout, listed.stdout, ...files.map((file) => readFileSync(join(cwd, file), 'utf8'))])
    for (const label of labels) assert.match(text, label);
  const { results } = await json(['bench', 'small', 'twin', 'ok', '--shape', '2x2x2', ...BRIEFLY]);
  assert.equal(results.map(({ kernel }) => kernel).sort(), [...labels, 'small']);
});

test('merge refuses shards that ran different versions of a kernel, but not other line endings', async () => {
  const own = { cwd: folderWith(OK_AND_BAD) };
  const shard = async (index, source, file) => {
    writeFileSync(join(own.cwd, 'ok.ts'), source);
    const { stdout } = await tilecheck(
      ['test', 'ok', ...ONE_CASE, '--seed', '1', '--shard', `${index}/2`, '--json'],
      own,
    );
    writeFileSync(join(own.cwd, file), stdout);
  };
  await shard(1, gemmSource(), 'first.json');
  await shard(2, gemmSource().replaceAll('\n', '\r\n'), 'same.json');
  await shard(2, gemmSource('sum + 1'), 'other.json');
  assert.is((await json(['merge', 'first.json', 'same.json'], own)).code, 0);
  const { code, error } = await json(['merge', 'first.json', 'other.json'], own);
  assert.is(code, 2);
  assert.match(error.message, 'first.json and other.json ran different versions of ok.');
});

test('a folder selects the manifests behind its links, once each, and none above it', async () => {
  const [root, elsewhere] = [folderWith(OK_AND_BAD), folderWith(OK_AND_BAD)];
  const inner = join(root, 'inner');
  mkdirSync(join(inner, 'real'), { recursive: true });
  writeFileSync(join(inner, 'real/own.kernel.json'), gemmManifest('ok.ts'));
  const links = { alias: join(inner, 'real'), far: elsewhere, gone: join(root, 'gone'), up: root };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(inner, name), 'junction');
  const expected = ['real/own', 'far/bad', 'far/ok'].map((name) => join(inner, `${name}.kernel.json`));
  assert.equal(manifestsIn(inner), expected);
  assert.is((await selectKernels([inner, elsewhere])).length, 3);
});

const FIXED = { 'k.ts': gemmSource(), 'k.kernel.json': gemmManifest('k.ts', { shape: { m: 2, n: 2, k: 2 } }) };

test('gate --base means the ref in the repository above a submodule or a link', async () => {
  const inner = createRepository(FIXED);
  const { root, git, commit } = createRepository({ 'README.md': '' });
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', inner.root, 'vendor');
  symlinkSync(inner.root, join(root, 'linked'), 'junction');
  commit();
  inner.write({ 'k.ts': gemmSource('sum + 1') });
  inner.commit();
  git('-C', 'vendor', 'pull', '--quiet');
  const gated = async (argument) => {
    const { code, kernels } = await json(['gate', argument, '--base', 'HEAD', '--repeat', '1'], { cwd: root });
    return [code, kernels.map(({ status }) => status)];
  };
  assert.equal(await gated('.'), [1, ['fail', 'fail']]);
  for (const argument of ['vendor/k', 'linked']) assert.equal(await gated(argument), [1, ['fail']]);
});

test.run();
