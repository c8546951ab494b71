// A short run of each command that prints JSON, with the exit code that the release gave.

import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/folders.js';
import { createRepository } from '../support/repository.js';
import { FILES } from './surface.js';

const kernelFile = (name) => readFileSync(join(FILES, 'kernels', name), 'utf8');

/** Since its commit one kernel has gained a liberty and a fault. */
function changedRepository() {
  const { root, write } = createRepository({
    'product.wat': kernelFile('product.wat'),
    'one.kernel.json': kernelFile('right.kernel.json'),
  });
  write({ 'one.kernel.json': kernelFile('wrong.kernel.json').replace('{', '{ "contract": { "overread": 4 },') });
  return root;
}

function copyOfFiles() {
  const folder = scratchFolder();
  cpSync(FILES, folder, { recursive: true });
  return folder;
}

const ONE_JOB = '--seed 7 --jobs 1';

export const JSON_RUNS = {
  test: {
    line: `test kernels/wrong kernels/staged_f32_8x8 faulty/stray faulty/broken --case matmul/m=3,n=2,k=4 --shard 1/1 ${ONE_JOB}`,
    code: 1,
  },
  gate: { line: `gate . --base HEAD --repeat 1 --allow speed ${ONE_JOB}`, code: 1, folder: changedRepository },
  merge: { line: 'merge shards/gate-1.json shards/gate-2.json', code: 1 },
  list: { line: 'list scaffolds/fresh_wgsl --source', code: 0 },
  bench: { line: 'bench auto wasm_f32_4x8 --backend wasm --shape 8x8x8 --time 0.01 --seed 7', code: 0 },
  tune: { line: 'tune --backend wasm --shape 8x8x8 --budget 0.01 --seed 7', code: 0, folder: copyOfFiles },
  audit: { line: `audit kernels/right --budget 2 --quick ${ONE_JOB}`, code: 0 },
  doctor: { line: 'doctor', code: 0 },
};

export async function runForJson(tilecheck, { line, folder }) {
  const cwd = folder?.() ?? FILES;
  const env = { TILECHECK_TUNING: join(cwd, 'tuning.json') };
  return { cwd, ...(await tilecheck([...line.split(' '), '--json'], { cwd, env })) };
}
