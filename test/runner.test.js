// The test command fails in each of the ways in which uvu alone would exit 0.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { run } from './support/cli.js';
import { scratchFolder } from './support/folders.js';

const FILES = {
  'a passing file': ["test('a', () => {}); test.run();", 0],
  'a failing test': ["test('a', () => { throw new Error('no'); }); test.run();", 1],
  'a hook that throws': ["test.before(() => { throw new Error('no'); }); test('a', () => {}); test.run();", 1],
  'a forgotten run': ["test('a', () => {});", 1],
  'a lone test': [`test.${'only'}('a', () => {}); test('b', () => {}); test.run();`, 1],
  'a skipped test': ["test.skip('a', () => {}); test('b', () => {}); test.run();", 1],
  'no file': [undefined, 1],
};

for (const [name, [text, failed]] of Object.entries(FILES)) {
  test(`${name} counts ${failed} failed`, async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    if (text)
      writeFileSync(join(folder, 'one.test.js'), `import { test } from '${import.meta.resolve('uvu')}';\n${text}`);
    const { code, stdout } = await run(process.execPath, ['scripts/test.js', folder]);
    assert.is(code, failed);
    assert.match(stdout, new RegExp(`^\\d+ passed, ${failed} failed\\n$`, 'm'));
  });
}

test.run();
