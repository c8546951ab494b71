import { spawnSync } from 'node:child_process';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { createWasmBackend } from '#src/node/wasm-backend.js';
import { input } from '#src/tensor/index.js';
import { rejection } from '../../support/assertions.js';
import { moduleOf, runProgram } from './helpers.js';

async function productBytes(threads, name, [m, n, k]) {
  const backend = createWasmBackend({ threads });
  const tasks = [];
  const run = backend.run.bind(backend);
  backend.run = (launches) => {
    tasks.push(launches[0].tasks);
    return run(launches);
  };
  const [a, b, bias, c] = [[m, k], [k, n], [n], [m, n]].map((lengths, seed) =>
    input(lengths).uniform(seed, -1, 1).device(backend),
  );
  tasks.length = 0;
  const ops = [
    { op: 'add-unicast', d: c },
    { op: 'matmul', a, b },
    { op: 'col-add', x: bias },
    { op: 'gelu' },
    { op: 'store', c },
  ];
  await runProgram(backend, name, { m, n, ops });
  const bytes = Buffer.from(await backend.read(c.buffer));
  backend.dispose();
  return { bytes, shared: tasks[0] > 1 };
}

for (const [name, shape] of [
  ['wasm_f32_3x12_relaxed', [131, 217, 601]],
  ['wasm_f32_2x8_handwritten_u2', [900, 19, 515]],
  ['wasm_f32_1x24', [1, 2100, 520]],
  ['wasm_f32_4x1_dot', [2101, 1, 520]],
]) {
  test(`${name} gives the same bits on any number of threads`, async () => {
    const alone = await productBytes(1, name, shape);
    for (const threads of [2, 3]) {
      const { bytes, shared } = await productBytes(threads, name, shape);
      assert.ok(shared);
      assert.ok(bytes.equals(alone.bytes));
    }
  });
}

test('a small product stays on the calling thread', async () => {
  assert.not((await productBytes(2, 'wasm_f32_4x8', [32, 32, 32])).shared);
});

// Each of two tasks waits for the other, so both threads must take one.
const module = await moduleOf(`export function meet(at: usize, failing: i32, task: i32, thread: i32): void {
  atomic.add<i32>(at, 1);
  while (atomic.load<i32>(at) < 2) {}
  if (thread == failing) unreachable();
  memory.fill(at + 4 + task, <u8>(thread + 1), 1);
}`);

test("a worker sees memory that grew after it started, and its trap is the caller's error", async () => {
  const backend = createWasmBackend({ threads: 2 });
  const meet = async (failing) => {
    backend.allocate(2 ** 20);
    const buffer = backend.allocate(6);
    await backend.run([{ module, entry: 'meet', args: [buffer.address, failing], tasks: 2 }]);
    return [...(await backend.read(buffer, 4))].sort();
  };
  assert.equal(await meet(-1), [1, 2]);
  const error = await rejection(meet(1));
  assert.equal([error.kind, error.message], ['trap', 'unreachable in probe/meet']);
  assert.equal(await meet(-1), [1, 2]);
  backend.dispose();
});

test('a pool that is never disposed lets the process end', () => {
  const script = `import { createWasmBackend } from '${import.meta.resolve('#src/node/wasm-backend.js')}';
    await createWasmBackend({ threads: 3 }).prepare([]);
    createWasmBackend({ threads: 2 }).dispose();`;
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { timeout: 60_000 });
  assert.equal([status, `${stderr}`], [0, '']);
});

test.run();
