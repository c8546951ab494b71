// Installs the package by the lines of docs/install.md, and uses it. It needs the npm registry, so `npm test` leaves it out.

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, run } from '../test/support/cli.js';
import { scratchFolder } from '../test/support/folders.js';
import { createRepository, sample } from '../test/support/repository.js';

/**
 * Each installer runs on another Node. `thorough` names the one install that also compiles, times and gates a kernel:
 * pnpm's layout is the strictest, and the rest of the tests already run on the oldest Node.
 */
const SETUPS = [
  { installer: 'npm', version: 10, node: 20 },
  { installer: 'npm', version: 11, node: 22 },
  { installer: 'npm', version: 12, node: 24 },
  { installer: 'pnpm', version: 12, node: 26, thorough: 'git' },
];
const SHIPPED = ['wasm_f32_4x8', 'wgsl_f32_32x32_register'];
const ONE_CASE = ['--case', 'matmul/m=5,n=9,k=7', '--jobs', '1'];

const scratch = scratchFolder();
const source = join(scratch, 'source');
const page = readFileSync(join(ROOT, 'docs/install.md'), 'utf8');
const unusedLines = new Set([...page.matchAll(/^```shell\n(.*?)\n```$/gms)].map(([, line]) => line));

async function succeed(file, args, options) {
  const { code, stdout, stderr } = await run(file, args, options);
  assert.is(code, 0, `${file} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Runs the page's line that starts and ends so. */
function runLine(start, end, options) {
  const line = page.split('\n').find((text) => text.startsWith(start) && text.endsWith(end));
  assert.ok(line, `docs/install.md has no line "${start} … ${end}"`);
  unusedLines.delete(line);
  return succeed('bash', ['-c', line.replaceAll('GIT_URL', `git+${pathToFileURL(source)}`)], options);
}

function createProject(name) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  return folder;
}

const QUIET_NPM = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };

/** An environment with this installer and this Node first on PATH. */
async function environmentOf({ installer, version, node }) {
  const [cwd, binary] = [createProject(`node ${node}`), `node-${process.platform}-${process.arch}`];
  const wanted = [`${installer}@${version}`];
  if (!process.versions.node.startsWith(`${node}.`)) wanted.push(`${binary}@${node}`);
  await succeed('npm', ['install', ...wanted], { cwd, env: QUIET_NPM });
  const folders = ['.bin', `${binary}/bin`].map((folder) => join(cwd, 'node_modules', folder));
  const env = { ...QUIET_NPM, PATH: [...folders, process.env.PATH].join(delimiter) };
  assert.match(await succeed(installer, ['--version'], { cwd, env }), new RegExp(`^${version}\\.`));
  return env;
}

const tilecheckOf =
  ({ installer }, options) =>
  async (...args) => {
    const [file, ...start] = installer === 'npm' ? ['npx', '--no', '--'] : ['pnpm', 'exec'];
    return succeed(file, [...start, 'tilecheck', ...args], options);
  };

const outcomesOf = ({ kernels }) => kernels.map(({ name, status, cases }) => [name, status, cases > 0]).sort();

const PROGRAM = `import { type Backend, createBackend, input, runOps } from 'tilecheck';
import { assertKernel, type Report } from 'tilecheck/harness';

const backend: Backend = await createBackend('wasm');
const [a, b, c] = [[1, 2], [2, 1], [1, 1]].map((lengths) => input(lengths).custom([3, 4].slice(0, lengths[0] * lengths[1])).device(backend));
await runOps(backend, { m: 1, n: 1, ops: [{ op: 'matmul', a, b }, { op: 'store', c }] });
const report: Report = await assertKernel('wasm_f32_4x8', { cases: ['matmul/m=3,n=5,k=7,data=exact'] });
console.log((await c.read()).values[0], report.ok);
backend.dispose();

// @ts-expect-error: the types are real, and not \`any\`
export const wrong = () => createBackend('cuda');
`;

async function compileProgram(cwd) {
  writeFileSync(join(cwd, 'program.ts'), PROGRAM);
  const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--strict', '--target', 'es2022', 'program.ts'];
  await succeed(process.execPath, [...tsc, '--module', 'nodenext'], { cwd });
  await succeed(process.execPath, [...tsc, '--module', 'preserve', '--noEmit', '--customConditions', 'node'], { cwd });
}

async function checkEachBackend(setup, options) {
  const report = JSON.parse(await tilecheckOf(setup, options)('test', ...SHIPPED, ...ONE_CASE, '--json'));
  assert.match(report.environment.engine, `Node ${setup.node}.`);
  assert.equal(
    outcomesOf(report),
    SHIPPED.map((name) => [name, 'pass', true]),
  );
}

async function useThoroughly(setup, options) {
  const tilecheck = tilecheckOf(setup, options);
  const json = async (...args) => JSON.parse(await tilecheck(...args, '--json'));
  await tilecheck('new', 'mine', '--dir', 'my kernels');
  const { results } = await json('bench', 'my kernels', '--shape', '16x16x16', '--time', '0.02');
  assert.ok(results.length > 0 && results.every(({ verified, gflops }) => verified && gflops > 0));

  const { write } = createRepository({ '.gitignore': 'node_modules\n*.tgz\n' }, options.cwd);
  write(
    Object.fromEntries(['ts', 'kernel.json'].map((end) => [`dot_i8_1x4.${end}`, sample(`good/dot_i8_1x4.${end}`)])),
  );
  assert.equal(outcomesOf(await json('gate', '--base', 'HEAD', '--repeat', '1')), [['dot_i8_1x4', 'pass', true]]);

  await compileProgram(options.cwd);
  assert.is(await succeed('node', ['program.js'], options), '25 true\n');
}

let tarball;

test('the tarball holds a fresh build, and no tests', async () => {
  const files = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(source, file));
  createRepository({ 'dist/stale.js': '' }, source);
  symlinkSync(join(ROOT, 'node_modules'), join(source, 'node_modules'));
  await runLine('npm pack', '', { cwd: source });
  tarball = readdirSync(source).find((name) => name.endsWith('.tgz'));
  const packed = (await succeed('tar', ['-tf', tarball], { cwd: source })).split('\n');
  const has = (path) => packed.some((entry) => entry.startsWith(`package/${path}`));
  assert.equal(['LICENSE', 'schema/kernel.schema.json', 'dist/stale.js', 'test'].map(has), [true, true, false, false]);
});

for (const setup of SETUPS) {
  const { installer, version, node, thorough } = setup;

  test(`${installer} ${version} installs it on Node ${node}, from a tarball and from git`, async () => {
    const env = await environmentOf(setup);
    const installs = Object.entries({ 'a tarball': '.tgz', git: 'GIT_URL' }).map(async ([origin, end]) => {
      const cwd = createProject(`${installer} ${version} from ${origin}`);
      cpSync(join(source, tarball), join(cwd, tarball));
      // A build from git takes the shipped kernels from the usual cache. The installed package then gets a cold one.
      await runLine(`${installer} `, end, { cwd, env });
      const options = { cwd, env: { ...env, TILECHECK_CACHE: join(scratch, `cache ${node}`) } };
      await checkEachBackend(setup, options);
      if (origin === thorough) await useThoroughly(setup, options);
    });
    for (const { status, reason } of await Promise.allSettled(installs)) if (status === 'rejected') throw reason;
  });
}

test('every line of docs/install.md has run', () => assert.equal([...unusedLines], []));

function assertOnlyWasmRan({ code, stdout }, cause) {
  assert.is(code, 3, stdout);
  const report = JSON.parse(stdout.slice(stdout.search(/^\{/m)));
  assert.equal(outcomesOf(report), [
    [SHIPPED[0], 'pass', true],
    [SHIPPED[1], 'unavailable', false],
  ]);
  assert.match(JSON.stringify(report), cause);
}

test("an install that has lost Dawn's binary says so, and still checks wasm", async () => {
  const cwd = join(scratch, 'npm 11 from a tarball');
  rmSync(join(cwd, 'node_modules/webgpu/dist'), { recursive: true });
  const args = ['--no', '--', 'tilecheck', 'test', ...SHIPPED, ...ONE_CASE, '--json'];
  assertOnlyWasmRan(await run('npx', args, { cwd }), 'binary is missing');
});

test('where Dawn does not load, `npm start` in a clone still checks wasm', async () => {
  const env = { NODE_OPTIONS: `--import=${new URL('../test/support/old-glibc.js', import.meta.url)}` };
  assertOnlyWasmRan(
    await run('npm', ['start', '--', ...SHIPPED, ...ONE_CASE, '--json'], { cwd: source, env }),
    'glibc',
  );
});

test('the lock file names no registry', () => {
  assert.not.match(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'), '"resolved"');
});

test.run();
