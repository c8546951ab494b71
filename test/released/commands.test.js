// The released commands, flags, exit codes and JSON fields.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tilecheck } from '../support/cli.js';
import { JSON_RUNS, runForJson } from './json-runs.js';
import { assertKeeps, FILES, fieldsOf, flagsOf, stored } from './surface.js';

for (const [command, flags] of Object.entries(stored('flags.json'))) {
  test(`${command} keeps its arguments, flags and defaults`, async () => {
    const { code, stdout } = await tilecheck([...command.split(' ').slice(1), '--help']);
    assert.is(code, 0);
    assert.ok(stdout.startsWith(`Usage: ${command} `), stdout);
    const now = flagsOf(stdout);
    // A command that took no arguments may come to take optional ones.
    assertKeeps(flags, now[0].includes('<') ? now : [...now, 'arguments: none'], command);
  });
}

for (const [command, run] of Object.entries(JSON_RUNS)) {
  test(`${command} --json keeps its fields and its exit code`, async () => {
    const { code, stdout, stderr, cwd } = await runForJson(tilecheck, run);
    assert.is(code, run.code, stderr);
    const document = JSON.parse(stdout);
    assert.is(document.schema, 1);
    assertKeeps(stored('json-fields.json')[command], fieldsOf(document), command);
    if (command !== 'tune') return;
    const [[machine, [choice]]] = Object.entries(stored('tuning.json').machines);
    const saved = JSON.parse(readFileSync(join(cwd, 'tuning.json'), 'utf8'));
    assert.equal(saved.machines[machine][0], choice, 'a new winner joins the stored one');
  });
}

const EXIT_CODES = [
  ['--version', 0],
  ['test kernels/right --case matmul/m=1,n=1,k=1', 0],
  ['test faulty/broken', 1],
  ['test --no-such-flag', 2],
  ['test no_such_kernel', 2],
  ['test kernels/right --case nonsense', 2],
  ['merge shards/test-1.json', 2],
  ['test faulty/greedy --case matmul/m=1,n=1,k=1', 3],
];

for (const [line, expected] of EXIT_CODES) {
  test(`tilecheck ${line} exits ${expected}`, async () => {
    const { code, stdout, stderr } = await tilecheck(line.split(' '), { cwd: FILES });
    assert.is(code, expected, stdout + stderr);
  });
}

test.run();
