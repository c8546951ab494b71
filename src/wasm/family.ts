// The fused wasm kernels, as the rest of the library sees them.

import type { WasmBackend } from '../backend.js';
import { UnavailableError } from '../errors.js';
import type { FusedFamily } from '../kernel/family.js';
import { allowsRounding } from '../kernel/precision.js';
import { tunedKernel } from '../kernel/tuning.js';
import { boundariesOf } from './blocking.js';
import { defaultKernelName, mayQuantize } from './choose.js';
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
  async choose(backend, shape, types, layouts, precision = {}) {
    // Tuning compares the kernels that round nothing, and the quantizing ones are several times as fast as any.
    const tuned = mayQuantize(types, precision) ? undefined : await tunedKernel(wasmFamily, backend, shape, types);
    if (tuned && runsOn(backend, tuned) && allowsRounding(precision, tuned.precision)) return tuned;
    return load(defaultKernelName(backend, shape, types, layouts, precision));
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
