// The work of `tilecheck tune`.

import { dirname } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { machineOf, saveTuning, tuningPath } from '../../../src/node/tuning.js';
import { checkOutputFolder } from '../../node/output-files.js';
// Lets the library compile wasm kernels that do not ship.
import '../../../src/node/wasm-backend.js';
import { loadedEntry } from '../../check/check-kernel.js';
import { checkOne, freshSeed } from '../../check/run.js';
import type { Listener } from '../../node/listener.js';
import { environment, nodePlatform } from '../../node/platform.js';
import { shapeLabel } from '../comparison.js';
import { type BenchShape, defaultShapes, hasType, shippedTypes } from '../plan.js';
import { type TuneResult, type TuneTarget, tuneProduct } from '../tune.js';
import { backendsOf, checkTypes, type ProductRequest, shapesOf } from './products.js';
import { startBench } from './start-bench.js';

export interface TuneRequest extends ProductRequest {
  budget: number;
  dryRun?: boolean;
  write?: boolean;
}

export interface TuneListener extends Listener {
  onResult(result: TuneResult): void;
  onRemark(line: string): void;
}

/** A winner also serves shapes near its own, so a few of the models' shapes stand for the rest. */
const TYPICAL_SHAPES = ['384x768x768', '3136x64x576', '1x4864x896'];

function targetsOf(request: TuneRequest, backend: BackendKind, software: boolean, named?: BenchShape[]): TuneTarget[] {
  const typical = defaultShapes(software).filter((shape) => software || TYPICAL_SHAPES.includes(shapeLabel(shape)));
  const shapes = (named ?? typical).map(({ m, n, k }) => ({ m, n, k }));
  return shippedTypes(backend)
    .filter((types) => hasType(types, request.type ?? ['f32']))
    .flatMap((types) => shapes.map((shape) => ({ backend, types, shape })));
}

async function refusalOf(kernel: KernelInfo, seed: number): Promise<string | undefined> {
  const { status, failures, reason } = await checkOne(loadedEntry(kernel), { seed, quick: true }, nodePlatform);
  return status === 'pass' ? undefined : (failures[0]?.message ?? reason);
}

export async function runTune(request: TuneRequest, listener: TuneListener) {
  if (request.write)
    throw new UsageError(
      "--write saves values in a manifest, so it needs a KERNEL. The library's winners are saved without it.",
    );
  checkTypes(request.type ?? [], backendsOf(request).flatMap(shippedTypes));
  if (!request.dryRun) checkOutputFolder('tune', dirname(tuningPath()));
  const seed = request.seed ?? freshSeed();
  const end = performance.now() + 1000 * request.budget;
  const bench = startBench();
  const results: TuneResult[] = [];
  try {
    const wantsWgsl = backendsOf(request).includes('wgsl');
    const adapter = wantsWgsl ? await bench.open('wgsl', (why) => listener.onRemark(`unavailable: ${why}`)) : undefined;
    const shapes = shapesOf(request, listener);
    const targets = backendsOf(request)
      .filter((backend) => backend === 'wasm' || adapter)
      .flatMap((backend) => targetsOf(request, backend, backend === 'wgsl' && Boolean(adapter?.software), shapes));

    for (const [index, target] of targets.entries()) {
      const [msLeft, untuned] = [end - performance.now(), targets.length - index];
      if (msLeft <= 0 && results.length > 0) {
        listener.onRemark(`note: the budget ended with ${untuned} of ${targets.length} products untuned.`);
        break;
      }
      const until = performance.now() + msLeft / untuned;
      const result = await tuneProduct(target, {
        seed,
        runComparison: (comparison) => bench.run(comparison),
        check: (kernel) => refusalOf(kernel, seed),
        isOver: () => performance.now() >= until,
        onTry: (name) => listener.onProgress?.(`${shapeLabel(target.shape)}: trying ${name}`),
      }).catch((error) => {
        if (!(error instanceof UsageError)) throw error;
        throw new UsageError(`${shapeLabel(target.shape)} cannot be tuned: ${error.message}`);
      });
      results.push(result);
      listener.onResult(result);
      if (request.dryRun) continue;
      // Saved as it is found, so that an interrupted search keeps what it has.
      const { backend, types, shape, kernel } = result;
      const setAside = saveTuning(machineOf(backend === 'wgsl' ? adapter : undefined), [{ types, shape, kernel }]);
      if (setAside) listener.onRemark(`note: the earlier file could not be read, and is now ${setAside}`);
    }
    const file = request.dryRun || results.length === 0 ? undefined : tuningPath();
    const report = { schema: 1, seed, environment: { ...environment(), adapter }, file, results };
    const hasRejected = results.some(({ rejected }) => rejected.length > 0);
    return { report, exitCode: hasRejected ? 1 : wantsWgsl && !adapter ? 3 : 0 };
  } finally {
    bench.close();
  }
}
