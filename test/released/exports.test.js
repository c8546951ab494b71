// The released entries of the package, with their values and types.

import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { run } from '../support/cli.js';
import { assertKeeps, exportsOf, keysOf, stored } from './surface.js';

const require = createRequire(import.meta.url);
const released = stored('exports.json');
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

for (const entry of ['tilecheck', 'tilecheck/harness']) {
  test(`${entry} keeps its values in Node`, async () => {
    assertKeeps(released.node[entry], exportsOf(await import(entry)), entry);
  });

  test(`${entry} keeps its values in a browser`, async () => {
    const script = `console.log(import.meta.resolve('${entry}'))`;
    const { stdout } = await run(process.execPath, ['--conditions=browser', '--input-type=module', '--eval', script]);
    assert.is.not(stdout.trim(), import.meta.resolve(entry));
    assertKeeps(released.browser[entry], exportsOf(await import(stdout.trim())), entry);
  });
}

test('the schema keeps its keys and their words', () => {
  assertKeeps(released.schema, keysOf(require('tilecheck/kernel.schema.json')), 'the schema');
});

test('package.json is exported, and names the command', () => {
  assert.type(require('tilecheck/package.json').bin.tilecheck, 'string');
});

test('every shipped kernel keeps its name', async () => {
  const names = (await import('tilecheck')).shippedKernels().map(({ name }) => name);
  assertKeeps(released.kernels, names, 'shippedKernels()');
});

for (const host of ['node', 'browser']) {
  test(`a program that uses every exported type still compiles for ${host}`, async () => {
    const tsc = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
    const { code, stdout } = await run(process.execPath, [tsc, '--project', here(`types/tsconfig.${host}.json`)]);
    assert.is(code, 0, stdout);
  });
}

test.run();
