// Replay commands must give each shell the words that they were made from.

import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { replayCommand, shellWordOn, testCommand } from '#harness/report/replay.js';

test('an ordinary word is quoted alike for every shell', () => {
  const words = ['matmul/m=1,n=3,k=1', 'C:\\my kernels\\a.kernel.json', "it's (a&b);c^", '@scope/k', 'größe', ''];
  for (const platform of ['linux', 'win32']) {
    for (const word of words) assert.is(shellWordOn(platform, word), `"${word}"`);
    assert.is(shellWordOn(platform, 'kernels/a-1.kernel.json'), 'kernels/a-1.kernel.json');
  }
  assert.is(
    replayCommand({ name: 'k' }, 3, 'matmul/m=1,n=3,k=1', {}),
    'tilecheck test k --seed 3 --case "matmul/m=1,n=3,k=1"',
  );
});

test('on Windows, only a word that PowerShell would expand loses its double quotes', () => {
  assert.equal(
    ['\\\\server\\k!', 'a b\\', "it's $x", 'a`b'].map((word) => shellWordOn('win32', word)),
    ['"\\\\server\\k!"', '"a b\\\\"', "'it''s $x'", "'a`b'"],
  );
});

if (process.platform === 'linux') {
  test('bash reads any word back', () => {
    const unit = fc.constantFrom(...'a1 \'"\\$`!%&;,=*?~#(){}<>|^@é“\n\t\u001b');
    const words = fc.sample(fc.string({ unit, maxLength: 5 }), { seed: 1, numRuns: 2000 });
    const input = `printf '%s\\0' ${words.map((word) => shellWordOn('linux', word)).join(' ')}`;
    assert.equal(execFileSync('bash', { input, encoding: 'utf8' }).split('\0').slice(0, -1), words);
  });
}

test('the command that follows new and export can be pasted in a project', () => {
  assert.is(testCommand('-my kernel.kernel.json'), 'npx tilecheck test "./-my kernel.kernel.json"');
});

test.run();
