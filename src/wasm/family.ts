// The fused wasm kernels, as the rest of the library sees them.

import type { WasmBackend } from '../backend.js';
import { UnavailableError } from '../errors.js';
import type { FusedFamily } from '../kernel/family.js';
import { tunedKernel } from '../kernel/tuning.js';
import { boundariesOf } from './blocking.js';
import { defaultKernelName } from './choose.js';
import { finishSource } from './generate/finish.js';
import { kLoopSource } from './generate/k-loop.js';
import type { FusedWasmKernel } from './kernel.js';
import { lowerWasm } from './lower.js';
import { loadModule } from './modules.js';
import { blocksOf, designOf, infoOf, parseName } from './names.js';
import { SHIPPED_NAMES } from './shipped.js';
import { packMatrix } from './sides.js';

async function load(name: string): Promise<FusedWasmKernel> {
  const recipe = parseName(name);
  return { ...infoOf(name), ...designOf(recipe), blocks: blocksOf(recipe), ...(await loadModule(name)) };
}

const runsOn = (backend: WasmBackend, kernel: FusedWasmKernel) =>
  backend.relaxedSimd || !kernel.features.includes('relaxed-simd');

function checkRuns(backend: WasmBackend, kernel: FusedWasmKernel): void {
  if (runsOn(backend, kernel)) return;
  throw new UnavailableError(`${kernel.name} needs relaxed SIMD, which this backend does not have`);
}

export const wasmFamily: FusedFamily<WasmBackend, FusedWasmKernel> = {
  shipped: SHIPPED_NAMES.map(infoOf),
  load,
  async choose(backend, shape, types, layouts) {
    const tuned = await tunedKernel(wasmFamily, backend, shape, types);
    if (tuned && runsOn(backend, tuned)) return tuned;
    return load(defaultKernelName(backend, shape, types, layouts));
  },
  async lower(backend, kernel, programs) {
    checkRuns(backend, kernel);
    return lowerWasm(backend, kernel, programs);
  },
  async pack(backend, kernel, b) {
    checkRuns(backend, kernel);
    return packMatrix(backend, kernel, b);
  },
  boundaries: boundariesOf,
  print: (kernel) =>
    `${kernel.loopSource ?? kLoopSource(kernel)}\n// The module "tilecheck":\n\n${finishSource(kernel)}`,
};
