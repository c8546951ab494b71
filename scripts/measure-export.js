// Times exports against the library on the same kernel, epilogue and operands, in interleaved rounds.
//
//   node scripts/measure-export.js [KERNEL:MxNxK …]
//
// Each figure is the export's speed as a multiple of the library's. `prepared` holds a product's `run` against a plan's,
// with the operands in place. `copying` holds `kernel.run` against writing A, `runOps` and reading C.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { measureInterleaved, pairedRatio, summarize } from '#harness/bench/measure.js';
import { runExport } from '#harness/export/node/export.js';
import { loadShipped } from '#src/fused/shipped.js';
import { openGpu } from '#src/node/dawn.js';
import { createBackend, input, lowerProgram, packB, runOps } from '#src/node/index.js';
import { storageArrayOf } from '#src/tensor/codec.js';
import { createWgslBackend } from '#src/wgsl/backend.js';

const USUAL = [
  'wasm_f32_4x8:32x32x32',
  'wasm_f32_3x12_relaxed:128x768x768',
  'wasm_i8_2x16:128x768x768',
  'wasm_q4_0_1x4_dot:1x2048x2048',
  'wgsl_f32_32x32_register:128x256x256',
];
const SECONDS_EACH = 0.5;

const timerOf = (work) => async (repeats) => {
  const start = performance.now();
  for (let repeat = 0; repeat < repeats; repeat++) await work();
  return performance.now() - start;
};

async function ratioOf(library, exported) {
  const [theirs, ours] = (await measureInterleaved([library, exported], { seconds: SECONDS_EACH })).map((series) => {
    if (series.error) throw series.error;
    return series.ms;
  });
  return `${pairedRatio(theirs, ours).toFixed(3)} (${summarize(ours).median.toPrecision(3)} ms)`;
}

async function measure(name, [m, n, k], dir) {
  const kernel = await loadShipped(name);
  const { types, features } = kernel;
  const onGpu = kernel.backend === 'wgsl';
  // The library's usual backend in Node naps while it waits, which leaves a software driver more of the processor.
  const backend = onGpu ? await createWgslBackend((await openGpu()).gpu, { features }) : await createBackend('wasm');
  const report = await runExport(name, { dir, epilogue: ['col-add', 'relu'] }, console.warn);
  const { load } = await import(pathToFileURL(report.module));
  // Both sides share the library's device, so that they have one driver.
  const { device } = backend;
  const loaded = await load(device, await backend.gpu?.requestAdapter());

  const random = (shaped, type) => shaped.type(type).uniform(1, -4, 4).device(backend);
  const [a, c] = [random(input([m, k]), types.a), random(input([m, n]), types.c)];
  const [b, bias] = [random(input([k, n]).columnMajor(), types.b), random(input([n]), types.acc)];
  const arrayOf = async (tensor) => new (storageArrayOf(tensor.type))((await tensor.readBytes()).buffer);
  const placed = async (tensor) => {
    const array = await arrayOf(tensor);
    const buffer = onGpu
      ? device.createBuffer({ size: 4 * Math.ceil(array.byteLength / 4), usage: 128 | 8 })
      : loaded.allocate(array.constructor, array.length);
    if (onGpu) device.queue.writeBuffer(buffer, 0, array);
    else buffer.array.set(array);
    return buffer;
  };

  const matmul = { op: 'matmul', a, b: await packB(backend, b, { kernel }) };
  const program = { m, n, ops: [matmul, { op: 'col-add', x: bias }, { op: 'relu' }, { op: 'store', c }] };
  const plan = await lowerProgram(backend, program);
  const inputs = {
    m,
    b: await loaded.pack({ n, k, b: await arrayOf(b), order: 'col-major' }),
    bias: await placed(bias),
  };
  const product = await loaded.prepare({ ...inputs, a: await placed(a), c: await placed(c) });
  const runProduct = async () => {
    product.run();
    await device?.queue.onSubmittedWorkDone();
  };
  const prepared = await ratioOf(timerOf(plan.run), timerOf(runProduct));

  const values = await arrayOf(a);
  const runLibrary = async () => {
    backend.write(a.buffer, 0, new Uint8Array(values.buffer));
    await runOps(backend, program);
    return c.readBytes();
  };
  const runLoaded = () => loaded.run({ ...inputs, a: values });
  const copying = await ratioOf(timerOf(runLibrary), timerOf(runLoaded));
  const same = Buffer.from(await runLibrary()).equals(Buffer.from((await runLoaded()).buffer));
  backend.dispose();
  if (!same) throw new Error(`${name}: the export and the library give different results`);
  return `prepared ${prepared}, copying ${copying}`;
}

const dir = mkdtempSync(join(tmpdir(), 'tilecheck-export-'));
try {
  for (const row of process.argv.length > 2 ? process.argv.slice(2) : USUAL) {
    const [name, shape] = row.split(':');
    console.log(row.padEnd(40), await measure(name, shape.split('x').map(Number), dir));
  }
} finally {
  rmSync(dir, { recursive: true, force: true });
}
