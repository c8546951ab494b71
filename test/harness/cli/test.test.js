// `tilecheck test` and `list`: exit codes, JSON, replay, and the processes that a run leaves.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MAIN, ROOT, run, tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

const FRAME = ['test', 'wasm_f32_4x4', '--suite', 'frame'];
const BROKEN = 'test/kernels/fused/second_row_repeats.kernel.json';

test('a pass exits 0, and --json prints one document', async () => {
  const { code, stdout } = await tilecheck([...FRAME, '--seed', '7', '--repeat', '2', '--json']);
  const { schema, seed, ok, kernels } = JSON.parse(stdout);
  assert.equal([code, schema, seed, ok], [0, 1, 7, true]);
  assert.equal(
    kernels.map(({ name, status, cases, failed }) => [name, status, cases, failed]),
    [['wasm_f32_4x4', 'pass', 16, 0]],
  );
});

test('the seed is fresh unless given, and printed', async () => {
  const seedOf = async () => (await tilecheck(FRAME)).stdout.match(/^seed (\d+)$/m)[1];
  assert.is.not(await seedOf(), await seedOf());
});

test('the replay command works when pasted, whatever the path holds', async () => {
  const folder = join(scratchFolder(), "it's $HOME");
  cpSync(join(ROOT, 'test/kernels/fused'), folder, { recursive: true });
  const first = await tilecheck(['test', join(folder, 'second_row_repeats.kernel.json'), '--quick', '--json']);
  const [failure] = JSON.parse(first.stdout).kernels[0].failures;
  const again = await run('sh', ['-c', `tilecheck() { "$NODE" "$MAIN" "$@"; }; ${failure.replay} --json`], {
    env: { NODE: process.execPath, MAIN },
  });
  assert.equal([first.code, again.code], [1, 1]);
  assert.equal(JSON.parse(again.stdout).kernels[0].failures[0].grid, failure.grid);
});

test('a dump can be run again as data', async () => {
  const folder = scratchFolder();
  await tilecheck(['test', BROKEN, '--case', 'matmul/m=2,n=3,k=4', '--seed', '1', '--dump', folder]);
  const data = ['--data', join(folder, readdirSync(folder)[0])];
  assert.equal(
    [(await tilecheck(['test', BROKEN, ...data])).code, (await tilecheck(['test', 'wasm_f32_4x4', ...data])).code],
    [1, 0],
  );
});

test('bad usage, and a name or filter that matches nothing, exit 2 with one message', async () => {
  const usages = [
    [['test', 'wasm_f32_4x9999'], 'No shipped kernel'],
    [['test', 'wasm_f32_4x4', '--suite', 'quant'], 'no case in the suite quant'],
    [['test', 'wasm_f32_4x4', '--backend', 'wgsl'], 'None of those'],
    [['test', 'wasm_f32_4x4', '--case', 'matmul/m=1,n=1,k=1,a=sideways'], 'a=sideways'],
    [['test', 'wasm_f32_4x4', '--case', 'matmul/m=99999999,n=99999999,k=0'], 'limit'],
    [['test', '--seed', 'x'], 'whole number'],
    [['test', 'nowhere/a.kernel.json'], 'does not exist'],
    [['tset'], 'unknown command'],
  ];
  for (const [args, cause] of usages) {
    const { code, stderr } = await tilecheck(args);
    assert.is(code, 2, args.join(' '));
    assert.match(stderr, cause);
    assert.not.match(stderr, /^ +at /m);
  }
});

test('with no adapter the run says how to get one and exits 3, though wasm passes', async () => {
  const { code, stdout } = await tilecheck(['test', 'wasm_f32_4x4', 'wgsl_f32_32x32_register', '--suite', 'frame'], {
    env: { TILECHECK_DRIVER: 'none' },
  });
  assert.is(code, 3);
  assert.match(stdout, /^pass wasm_f32_4x4/m);
  assert.match(stdout, 'install-driver');
});

test('list names the kernels of a backend, and prints their source', async () => {
  const { kernels } = JSON.parse((await tilecheck(['list', '--backend', 'wasm', '--json'])).stdout);
  assert.ok(kernels.every(({ backend }) => backend === 'wasm'));
  for (const tile of ['4x4', '4x8', '6x8', '8x8', '3x12'])
    assert.ok(
      kernels.some(({ tile: { mr, nr } }) => `${mr}x${nr}` === tile),
      tile,
    );
  assert.match((await tilecheck(['list', 'wasm_f32_4x4', '--source'])).stdout, 'function kLoop');
});

async function until(condition) {
  for (let tries = 0; tries < 1200 && !condition(); tries++) await sleep(50);
  assert.ok(condition());
}

/** Each living process as [id, parent's id, processor seconds]. */
const processes = () =>
  execFileSync('ps', ['-A', '-o', 'pid=,ppid=,time=,stat='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => state && !state.startsWith('Z'))
    .map(([pid, parent, time]) => [Number(pid), Number(parent), Number(time.split(':').at(-1))]);

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`a looping kernel does not outlive ${signal}`, async () => {
    const args = ['test', 'test/kernels/fused/spins.kernel.json', '--case', 'matmul/m=1,n=1,k=3', '--timeout', '100'];
    await tilecheck(['list', args[1], '--source']);
    const cli = spawn(process.execPath, [MAIN, ...args], { cwd: ROOT, stdio: 'ignore' });
    const looping = () => processes().find(([, parent, seconds]) => parent === cli.pid && seconds >= 1);
    await until(looping);
    const [child] = looping();
    cli.kill(signal);
    await until(() => !processes().some(([pid]) => pid === child));
  });
}

test('--watch runs again when the source changes', async () => {
  const folder = scratchFolder();
  cpSync(join(ROOT, 'test/kernels/fused'), folder, { recursive: true });
  const cli = spawn(
    process.execPath,
    [MAIN, 'test', 'last_step_dropped.kernel.json', '--watch', '--case', 'matmul/m=1,n=1,k=0'],
    { cwd: folder },
  );
  let output = '';
  cli.stdout.on('data', (text) => {
    output += text;
  });
  try {
    await until(() => /pass last_step_dropped[\s\S]*Watching/.test(output));
    appendFileSync(join(folder, 'last_step_dropped.wgsl'), 'nonsense\n');
    await until(() => /compile:[\s\S]*last_step_dropped.wgsl:14/.test(output));
  } finally {
    cli.kill();
    await once(cli, 'exit');
  }
});

test.run();
