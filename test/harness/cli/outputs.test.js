// What the commands write: nothing of the user's is replaced, and every error is one clear message.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MAIN, run, tilecheck } from '../../support/cli.js';
import { folderWith, gemmManifest, gemmSource } from '../../support/kernels.js';

const KEPT = {
  'keep.c': 'int main() {}\n',
  's.txt': '2x2x2\n',
  'index.html': '<!doctype html><title>tilecheck notes</title>',
};
const cwd = folderWith({ ...KEPT, 'empty.xml': '', 'broken.kernel.json': '{\n  "source": 1\n}' });
const TEST = ['test', 'wasm_f32_4x4', '--case', 'matmul/m=1,n=1,k=1'];

test('a bad output path is refused before any work, and no file is touched', async () => {
  const refusals = [
    [[...TEST, '--junit', 'keep.c'], 'would overwrite keep.c'],
    [['test', 'wasm_f32_4x4', '--shapes', 's.txt', '--html', 's.txt'], 'would overwrite s.txt'],
    [['bench', '--shapes', 's.txt', '--html', 's.txt'], 'would overwrite s.txt'],
    [['gate', '--html', 'index.html'], 'would overwrite index.html'],
    [['merge', 'a.json', '--junit', '.'], 'it is a folder'],
    [[...TEST, '--html', 'keep.c/report.html'], 'keep.c is a file'],
    [[...TEST, '--dump', 'keep.c'], 'keep.c is a file'],
  ];
  for (const [args, cause] of refusals) {
    const { code, stdout, stderr } = await tilecheck(args, { cwd });
    assert.equal([code, stdout], [2, ''], args.join(' '));
    assert.match(stderr, cause);
  }
  for (const [name, text] of Object.entries(KEPT)) assert.is(readFileSync(join(cwd, name), 'utf8'), text);
});

test('a report replaces an empty file or one of its own kind, and no other report', async () => {
  const codeOf = async (...flags) => (await tilecheck([...TEST, ...flags], { cwd })).code;
  const both = ['--junit', 'empty.xml', '--html', 'new/report.html'];
  assert.equal([await codeOf(...both), await codeOf(...both), await codeOf('--html', 'empty.xml')], [0, 0, 2]);
});

test('with --json a usage error is one document, with its place', async () => {
  const documentOf = async (...args) => {
    const { code, stdout } = await tilecheck([...args, '--json'], { cwd });
    const { error, ...rest } = JSON.parse(stdout);
    assert.equal([code, rest], [2, { schema: 1, ok: false }]);
    return error;
  };
  const [{ file, line }] = (await documentOf('test', 'broken')).places;
  assert.equal([file, line], ['broken.kernel.json', 2]);
  assert.match((await documentOf(...TEST, '--repeat', '99999999999')).message, 'from 1 to 10000000');
  assert.match((await documentOf(...TEST, '--repeat', '2', '--seed', String(2 ** 53 - 1))).message, 'greatest seed');
});

test('with --json a fault of our own is one document, and exit 70', async () => {
  const fault = `data:text/javascript,${encodeURIComponent(`const { stringify } = JSON;
    JSON.stringify = (value, ...rest) => {
      if (value?.kernels) throw new TypeError('boom');
      return stringify(value, ...rest);
    };`)}`;
  const { code, stdout } = await run(process.execPath, ['--import', fault, MAIN, 'list', '--json']);
  assert.equal([code, JSON.parse(stdout)], [70, { schema: 1, ok: false, error: { message: 'boom' } }]);
});

if (process.platform === 'linux') {
  test('a full disk on standard output is a plain error', async () => {
    const { code, stderr } = await run('sh', ['-c', '"$@" > /dev/full', 'sh', process.execPath, MAIN, ...TEST]);
    assert.equal([code, stderr], [2, 'tilecheck: Cannot write to standard output: the disk is full.\n']);
  });
}

test('--watch sees a mended manifest that was named without its suffix, and a missing import that appears', async () => {
  const folder = folderWith({
    'k.kernel.json': '{',
    'k.ts': `import { ZERO } from './lib/zero';${gemmSource('sum + ZERO')}`,
  });
  const cli = spawn(process.execPath, [MAIN, 'test', 'k', '--watch', ...TEST.slice(2)], { cwd: folder });
  let output = '';
  cli.stdout.on('data', (text) => {
    output += text;
  });
  const shows = async (pattern) => {
    for (let tries = 0; tries < 1200 && !pattern.test(output); tries++) await sleep(50);
    assert.match(output, pattern);
  };
  try {
    await shows(/Watching/);
    writeFileSync(join(folder, 'k.kernel.json'), gemmManifest('k.ts'));
    await shows(/compile:[\s\S]*Watching/);
    mkdirSync(join(folder, 'lib'));
    writeFileSync(join(folder, 'lib/zero.ts'), 'export const ZERO: f32 = 0;');
    await shows(/pass k /);
  } finally {
    cli.kill();
    await once(cli, 'exit');
  }
});

test.run();
