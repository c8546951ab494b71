// Runs one product of a direct or a fused wasm kernel, in modules that count.

import type { WasmLaunch } from '../../../src/backend.js';
import { type SourcePlace, UnavailableError } from '../../../src/errors.js';
import { scopeOf } from '../../../src/manifest/direct/geometry.js';
import type { DirectWasmKernel, WasmBuild } from '../../../src/manifest/direct/kernel.js';
import { passesOf } from '../../../src/manifest/direct/passes.js';
import { fillTemplate } from '../../../src/manifest/direct/values.js';
import { includedPath } from '../../../src/text/includes.js';
import { readWasm } from '../../../src/wasm/binary/module.js';
import { hasRelaxedSimd } from '../../../src/wasm/features.js';
import type { FusedWasmKernel } from '../../../src/wasm/kernel.js';
import { generateProblem } from '../../cases/data/generate.js';
import type { Host } from '../../model/subject.js';
import { COLLECT } from '../../sanitize/wasm/recording-code.js';
import { formulaOf } from '../../subjects/direct/traits.js';
import { growTo, type StartedKernel } from '../../subjects/direct/wasm-instance.js';
import { type BuiltPass, Variants, WasmRun } from '../../subjects/direct/wasm-run.js';
import { stageCall } from '../../subjects/direct/wasm-trial.js';
import { collectRecord } from '../../subjects/fused/wasm-recording.js';
import { overriding } from '../../subjects/overriding.js';
import { withFusedPlan } from '../fused-plan.js';
import { caseOf, multiplyAddsOf, type Product } from '../shapes.js';
import { CountedModule } from './counted-module.js';

const SEED = 1;

/** Decoding a weight may loop over its bits. */
const mostRunsIn = (product: Product) => 2 ** 24 + 32 * multiplyAddsOf(product);

function countedOf({ module, file, sourceMap }: WasmBuild, product: Product): CountedModule {
  const locate = (place: SourcePlace) => (sourceMap ? { ...place, file: includedPath(file, place.file) } : place);
  return new CountedModule(readWasm(module, file), mostRunsIn(product), { sourceMap, locate });
}

function takeRecord(instance: StartedKernel, bytes: number): Uint8Array {
  growTo(instance, bytes);
  const start = new Uint8Array(instance.memory.buffer, 0, bytes);
  const own = start.slice();
  instance.call(COLLECT, [0]);
  const record = start.slice();
  start.set(own);
  return record;
}

export async function runDirect(kernel: DirectWasmKernel, product: Product, host: Host): Promise<CountedModule[]> {
  if (kernel.features.includes('relaxed-simd') && !hasRelaxedSimd())
    throw new UnavailableError('it needs relaxed SIMD, which this engine lacks');
  const testCase = caseOf(product);
  const problem = generateProblem(formulaOf(kernel), testCase, SEED);
  const staged = stageCall(kernel, { testCase, problem, expected: [] });
  const built = new Map<string, { counted: CountedModule; variants: Variants }>();
  const passes: (BuiltPass & { counted: CountedModule })[] = [];
  for (const pass of passesOf(kernel)) {
    let one = built.get(pass.file);
    if (!one) {
      const source = pass.template && fillTemplate(pass.template, scopeOf(pass, staged.call));
      const build = source ? await host.compileWasm?.(source) : pass;
      if (!build) throw new UnavailableError('it is compiled for each shape, and there is no compiler here');
      const counted = countedOf(build, product);
      const variants = new Variants({ file: build.file, module: counted.bytes }, kernel.contract.heap !== undefined);
      one = { counted, variants };
      built.set(pass.file, one);
    }
    passes.push({ pass, ...one });
  }
  const run = new WasmRun(kernel, passes, {}, [staged]);
  const instances = new Map(run.instances.map((instance, index) => [passes[index].counted, instance]));
  // What ran as the module started is not the kernel.
  for (const [counted, instance] of instances) takeRecord(instance, counted.recordBytes);
  const outcome = run.timer()(1);
  for (const [counted, instance] of instances) counted.read(takeRecord(instance, counted.recordBytes));
  if (typeof outcome !== 'number') throw new Error(`it stopped: ${outcome.message}`);
  return [...instances.keys()];
}

export async function runFused(kernel: FusedWasmKernel, product: Product, host: Host): Promise<CountedModule[]> {
  const { module, sourceMap, origin, name } = kernel;
  const file = origin ? (origin.files.find((one) => one.endsWith('.ts')) ?? origin.manifest) : name;
  const counted = countedOf({ module, file, sourceMap }, product);
  const plain = await host.openBackend('wasm');
  const swap = (launch: WasmLaunch) => (launch.module === module ? { ...launch, module: counted.bytes } : launch);
  const backend = overriding(plain, { run: (launches) => plain.run(launches.map(swap)) });
  const collect = () => collectRecord(plain, counted.bytes, counted.recordBytes);
  try {
    await withFusedPlan(backend, kernel, product, async (plan) => {
      await collect();
      await plan.run().finally(async () => counted.read(await collect()));
    });
    // Packing is the library's work, and a kernel's author cannot change it.
    counted.ran = counted.ran.filter(({ owner }) => !/(^|\/)pack(Left|Right)/.test(owner.name ?? ''));
    return [counted];
  } finally {
    plain.dispose();
  }
}
