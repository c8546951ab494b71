// What the tests of the wasm backend share.

import { compileAssemblyScript } from '#src/node/assemblyscript.js';
import { wasmFamily } from '#src/wasm/family.js';

export async function moduleOf(text) {
  return (await compileAssemblyScript('probe.ts', { target: 'backend', sources: { 'probe.ts': text } })).module;
}

/** `kernel` is a name or a loaded kernel. */
export async function runProgram(backend, kernel, program) {
  const loaded = typeof kernel === 'string' ? await wasmFamily.load(kernel) : kernel;
  const plan = await wasmFamily.lower(backend, loaded, [program]);
  try {
    await plan.prepare();
    await plan.run();
  } finally {
    plan.dispose();
  }
}
