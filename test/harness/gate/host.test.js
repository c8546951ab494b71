// Which files a host kernel depends on, and when the gate and the other commands may run its code.

import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BaseKernels } from '#harness/gate/node/base-kernels.js';
import { GitBase } from '#harness/gate/node/git.js';
import { selectKernels } from '#harness/node/select-kernels.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { tilecheck } from '../../support/cli.js';
import { createRepository } from '../../support/repository.js';

const HOST = JSON.stringify({ abi: 'host', source: 'k.mjs' });
const TELLTALE = `import { writeFileSync } from 'node:fs';
writeFileSync(new URL('ran', import.meta.url), '');
export default () => {};`;

const IMPORTING = {
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ type: 'module', imports: { '#alias': './lib/aliased.js' } }),
  'node_modules/installed/index.js': 'module.exports = 7;',
  'packages/own/package.json': JSON.stringify({ type: 'module', exports: { import: './main.js' } }),
  'packages/own/main.js': 'export default 1;',
  'k/k.kernel.json': HOST,
  'k/k.mjs': `import seven from 'installed'; import own from 'own'; import '#alias'; export * from '../lib/all.js';
    // import './commented.js' + 'x';
    export const later = () => import('../lib/late.js');
    export default () => [seven, own];`,
  'lib/aliased.js': '',
  'lib/all.js': `export { default as old } from './old.cjs'; export const shader = new URL('a.wgsl', import.meta.url);`,
  'lib/old.cjs': `module.exports = require('./deep');`,
  'lib/deep/index.js': '',
  'lib/deep/package.json': '{}',
  'lib/late.js': `import './all.js';`,
  'lib/a.wgsl': '',
  'lib/unused.js': '',
};

function importing(more = {}) {
  const repository = createRepository({ ...IMPORTING, ...more });
  mkdirSync(join(repository.root, 'node_modules'), { recursive: true });
  symlinkSync('../packages/own', join(repository.root, 'node_modules/own'));
  return repository;
}

async function changesIn({ root }) {
  const entries = await selectKernels([join(root, 'k')], undefined, undefined, true);
  const kernels = new BaseKernels(new GitBase(root, 'HEAD'), entries);
  return (await Promise.all(entries.map((entry) => kernels.compare(entry)))).filter(Boolean);
}

test('the files of a host kernel are all that it imports, up to installed packages', async () => {
  const { root } = importing();
  const { origin } = await loadKernel(join(root, 'k/k.kernel.json'));
  const expected = Object.keys(IMPORTING).filter((path) => !/package\.json|ignore|installed|unused/.test(path));
  assert.equal(origin.files.map((file) => relative(root, file)).sort(), expected.sort());
});

test('an edited import changes it, and its old self loads with the old import and the installed packages', async () => {
  const repository = importing();
  repository.write({ 'lib/unused.js': '// other' });
  assert.equal(await changesIn(repository), []);
  repository.write({ 'packages/own/main.js': 'export default 2;' });
  const [{ notes, old }] = await changesIn(repository);
  assert.equal(notes, ['changed since the base: packages/own/main.js']);
  assert.equal((await import(pathToFileURL(old.file))).default(), [7, 1]);
});

test('with an import by a computed name, any change may be its own', async () => {
  const repository = importing({ 'lib/late.js': 'export const load = (name) => import(name);' });
  assert.equal(await changesIn(repository), []);
  repository.write({ 'lib/unused.js': '// other' });
  assert.match((await changesIn(repository))[0].notes[0], /lib\/late\.js imports by a computed name/);
});

test('no command runs the code of a manifest that has become a host kernel, without --host-code', async () => {
  const direct = JSON.stringify({ source: 'k.ts', tile: { mr: 1, nr: 1 }, args: ['m', 'n', 'k', 'a', 'b', 'c'] });
  const { root, write } = createRepository({ 'k.kernel.json': direct, 'k.ts': '' });
  const [selected] = await selectKernels([root]);
  write({ 'k.kernel.json': HOST, 'k.mjs': TELLTALE });
  assert.match(await selected.load().catch(({ message }) => message), /--host-code/);
  const commands = [
    [['gate', 'k.kernel.json', '--base', 'HEAD'], 3, /--host-code/],
    [['gate', '.'], 3, /--host-code/],
    [['bench', '.'], 3, /--host-code/],
    [['audit', '.', '--host-code'], 2, /cannot be audited/],
    [['list', 'k.kernel.json'], 0, /^k /m],
  ];
  for (const [args, expected, message] of commands) {
    const { code, stdout, stderr } = await tilecheck(args, { cwd: root });
    assert.is(code, expected, `${args}: ${stdout}${stderr}`);
    assert.match(stdout + stderr, message);
  }
  assert.not.ok(existsSync(join(root, 'ran')));
});

test('a missing package makes it unavailable, with the command that installs it', async () => {
  const { root, write } = createRepository({ 'k.kernel.json': HOST });
  for (const [name, command] of [
    ['@jax-js/jax', /tilecheck peers/],
    ['an-engine/part', /npm install an-engine`/],
  ]) {
    write({ 'k.mjs': `import '${name}';` });
    const { code, stdout } = await tilecheck(['test', 'k.kernel.json'], { cwd: root, env: { TILECHECK_PEERS: root } });
    assert.is(code, 3, stdout);
    assert.match(stdout.replace(/\s+/g, ' '), command);
  }
});

test.run();
