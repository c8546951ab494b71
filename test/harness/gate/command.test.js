import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MAIN, run, tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { createRepository, sample } from '../../support/repository.js';

const NAME = 'clamp_f32_2x4';
const SOURCE = sample(`good/${NAME}.ts`);
const withShape = (shape) => JSON.stringify({ ...JSON.parse(sample(`good/${NAME}.kernel.json`)), shape });
/** One small shape keeps a full check short. */
const FILES = { [`k/${NAME}.ts`]: SOURCE, [`k/${NAME}.kernel.json`]: withShape({ m: 3, n: 5, k: 4 }) };

const read = (...path) => readFileSync(join(...path), 'utf8');

test('the gate runs three seeds, and with no changed kernel passes and says so', async () => {
  const { root: cwd } = createRepository(FILES);
  const whole = await tilecheck(['gate', 'k', '--json'], { cwd });
  assert.equal([whole.code, JSON.parse(whole.stdout).settings.repeat], [0, 3]);
  const { code, stdout } = await tilecheck(['gate', '--base', 'main'], { cwd });
  assert.is(code, 0);
  assert.match(stdout, /No kernel changed since \w+ \(1 kernel compared\)/);
});

test('under GitHub Actions a fault is annotated on its line, from any folder', async () => {
  const { root, write } = createRepository(FILES);
  write({ [`k/${NAME}.ts`]: `\n\nconst x: i32 = missing;\n${SOURCE}` });
  const [summary, temporary] = [join(scratchFolder(), 'summary.md'), scratchFolder()];
  const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: root, GITHUB_STEP_SUMMARY: summary, TMPDIR: temporary };
  const args = ['gate', '--base', 'HEAD', '--json', '--junit', 'out/r.xml'];
  const { code, stdout, stderr } = await tilecheck(args, { cwd: join(root, 'k'), env });
  assert.equal([code, JSON.parse(stdout).kernels[0].failures[0].kind], [1, 'compile']);
  assert.match(stderr, `::error file=k/${NAME}.ts,line=3,col=16,`);
  assert.match(read(summary), `| ${NAME} | wasm | **refused** |`);
  assert.match(read(root, 'k/out/r.xml'), '<failure type="compile"');
  assert.equal(readdirSync(temporary), []);
});

test('an unavailable kernel is refused until --allow names it', async () => {
  const gate = (...more) =>
    tilecheck(['gate', 'wgsl_f32_32x32_register', ...more], { env: { TILECHECK_DRIVER: 'none' } });
  const refused = await gate();
  assert.is(refused.code, 3);
  assert.match(refused.stdout, '--allow wgsl_f32_32x32_register');
  assert.is((await gate('--allow', 'wgsl_f32_32x32_register')).code, 0);
});

test('merged shards hold the cases and failures of the whole run', async () => {
  const folder = scratchFolder();
  const args = [
    'test',
    'test/kernels/faulty/clamp_misses_lane.kernel.json',
    '--quick',
    '--suite',
    'numbers',
    '--seed',
    '7',
    '--json',
  ];
  for (const index of [1, 2])
    writeFileSync(join(folder, `${index}.json`), (await tilecheck([...args, '--shard', `${index}/2`])).stdout);
  const totals = ({ code, stdout }) => [code, JSON.parse(stdout).kernels.map(({ cases, failed }) => [cases, failed])];
  const merged = await tilecheck(['merge', folder, '--json']);
  assert.is(merged.code, 1);
  assert.equal(totals(merged), totals(await tilecheck(args)));
  assert.is((await tilecheck(['merge', join(folder, '1.json')])).code, 2);
});

test('an empty shard passes and says so', async () => {
  const { code, stdout, stderr } = await tilecheck([
    'test',
    'wasm_f32_4x4',
    '--case',
    'matmul/m=1,n=1,k=1',
    '--shard',
    '1/999',
  ]);
  assert.is(code, 0);
  assert.match(stdout, 'Shard 1/999 is empty');
  assert.match(stderr, 'the same --seed');
});

test('a run that is killed leaves no earlier pass behind', async () => {
  const file = join(scratchFolder(), 'report.xml');
  writeFileSync(file, '<?xml version="1.0"?>\n<testsuites name="tilecheck" tests="1" failures="0" errors="0"/>');
  const child = spawn(process.execPath, [MAIN, 'gate', '--backend', 'wasm', '--jobs', '1', '--junit', file]);
  await once(child.stdout, 'data');
  child.kill('SIGKILL');
  await once(child, 'exit');
  assert.match(read(file), 'errors="1"');
});

test('bad options exit 2, and overwrite nothing', async () => {
  const { root: cwd, git } = createRepository(FILES);
  const mistakes = [
    [['gate', '--shard', '0/2'], 'I from 1 to N'],
    [['gate', 'k', '--threshold', '10'], 'needs --base'],
    [['gate', '--junit', `k/${NAME}.kernel.json`], 'would overwrite'],
    [['test', 'k', '--junit', 'k'], 'it is a folder'],
  ];
  for (const [args, message] of mistakes) {
    const { code, stderr } = await tilecheck(args, { cwd });
    assert.equal([code, stderr.includes(message)], [2, true], stderr);
  }
  assert.is(git('status', '--short'), '');
});

test('--help and list start no child and load no compiler, and wasm checks need no Dawn', async () => {
  const hooks = `export function resolve(name, context, next) {
    if (new RegExp(process.env.BARRED).test(name)) throw new Error('barred: ' + name);
    return next(name, context);
  }`;
  const asUrl = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const preload = asUrl(`import { register } from 'node:module'; register(${JSON.stringify(asUrl(hooks))});`);
  const without = async (BARRED, ...args) =>
    (await tilecheck(args, { env: { BARRED, NODE_OPTIONS: `--import=${preload}` } })).code;
  const heavy = '^(webgpu|assemblyscript|binaryen|node:child_process)';
  assert.equal([await without(heavy, '--help'), await without(heavy, 'list')], [0, 0]);
  const check = (kernel) => without('^webgpu', 'test', kernel, '--case', 'matmul/m=1,n=1,k=1');
  assert.equal([await check('wasm_f32_4x4'), await check('wgsl_f32_32x32_register')], [0, 3]);
});

test('--version, NO_COLOR and a closed pipe behave as usual', async () => {
  assert.is((await run(MAIN, ['--version'])).stdout, `${JSON.parse(read('package.json')).version}\n`);
  const args = ['test', 'wasm_f32_4x4', '--case', 'matmul/m=1,n=1,k=1'];
  const coloured = async (env) => (await tilecheck(args, { env })).stdout.includes('\u001b[');
  assert.equal(
    [await coloured({ FORCE_COLOR: '1', NO_COLOR: '' }), await coloured({ FORCE_COLOR: '1', NO_COLOR: '1' })],
    [true, false],
  );
  const child = spawn(process.execPath, [MAIN, ...args]);
  child.stdout.destroy();
  assert.equal(await once(child, 'exit'), [0, null]);
});

test.run();
