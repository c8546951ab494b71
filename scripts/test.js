// Runs each uvu file in a process of its own, and counts what really ran. With --slow it adds the *.slow.js files,
// and the *.samples.js files, which have a test for each of many kernels. TEST_SHARE divides the first by file, and the
// others by kernel.
//
// uvu exits 0 when a `before` hook throws, when `.run()` is forgotten, when no file matches and when `.only` is left in.
// So a file passes only if its summary shows as many passes as tests, at least one, and its text has no `.only`.

import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { shareOf } from '../test/support/share.js';

const FILE_TIMEOUT_MS = 15 * 60 * 1000;

// What the tests make a kernel report is no news for the CI service that runs them.
delete process.env.GITHUB_ACTIONS;
delete process.env.GITHUB_STEP_SUMMARY;

const { values: flags, positionals } = parseArgs({ options: { slow: { type: 'boolean' } }, allowPositionals: true });
const [folder = 'test', pattern = ''] = positionals;
const named = (suffix) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.includes(pattern) && file.endsWith(suffix))
    .map((file) => join(folder, file))
    .sort();
// The long files go first, so that none is left running alone at the end.
const files = [...(flags.slow ? [...shareOf(named('.slow.js')), ...named('.samples.js')] : []), ...named('.test.js')];

function problemWith(file, error, output) {
  const count = (label) => Number(output.match(new RegExp(`^ {2}${label}: +(\\d+)$`, 'm'))?.[1]);
  const [total, passed, skipped] = ['Total', 'Passed', 'Skipped'].map(count);
  const problem = [
    [/\.only\(/.test(readFileSync(file, 'utf8')), 'it has an .only'],
    [passed < total, 'a test failed'],
    [error, `it ended with ${error?.signal ?? `exit code ${error?.code}`}`],
    [!(total > 0), 'no test ran: is run() missing, or did a hook throw?'],
    [
      output.match(/\(\d+ \/ \d+\)/g)?.some((tally) => !/\(([1-9]\d*) \/ \1\)/.test(tally)),
      'a suite did not run to its end',
    ],
    [skipped > 0, 'a test was skipped'],
  ].find(([found]) => found)?.[1];
  return { passed: passed || 0, failed: problem ? total - passed || 1 : 0, problem };
}

function runFile(file) {
  return new Promise((resolve) => {
    const started = performance.now();
    const child = execFile(
      process.execPath,
      [file],
      { timeout: FILE_TIMEOUT_MS, maxBuffer: 2 ** 28 },
      (error, stdout, stderr) => {
        const result = problemWith(file, error, stripVTControlCharacters(stdout));
        const seconds = ((performance.now() - started) / 1000).toFixed(1);
        console.log(
          result.problem
            ? `${stdout}${stderr}\nFAIL ${file}: ${result.problem}`
            : `ok   ${file}  ${result.passed} tests, ${seconds} s`,
        );
        resolve(result);
      },
    );
    child.stdin.end();
  });
}

const totals = { passed: 0, failed: files.length === 0 ? 1 : 0 };
if (files.length === 0) console.log('FAIL no test file matches');
const lanes = Array.from({ length: Math.min(availableParallelism(), 4) }, async () => {
  while (files.length > 0) {
    const { passed, failed } = await runFile(files.shift());
    totals.passed += passed;
    totals.failed += failed;
  }
});
await Promise.all(lanes);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 ? 1 : 0;
