// The work of `tilecheck tune`.

import { dirname } from 'node:path';
import type { BackendKind } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import type { KernelInfo } from '../../../src/kernel/info.js';
import { machineOf, saveTuning, tuningPath } from '../../../src/node/tuning.js';
import { checkOutputFolder } from '../../node/output-files.js';
// Lets the library compile wasm kernels that do not ship.
import '../../../src/node/wasm-backend.js';
import { shapeLabel, typeLabel } from '../comparison.js';
import { startBench } from './start-bench.js';
import { defaultShapes, hasType, shippedTypes } from '../plan.js';
import { rate, times } from '../report/tables.js';
import { type TuneResult, type TuneTarget, tuneProduct } from '../tune.js';
import { freshSeed, runChecks } from '../../check/run.js';
import { environment, nodePlatform } from '../../node/platform.js';
import { printable } from '../../report/printable.js';
import { progressLine } from '../../cli/output.js';
import { backendsOf, checkTypes, type ProductFlags, shapesOf } from './products.js';

export interface TuneFlags extends ProductFlags {
  budget: number;
  dryRun?: boolean;
}

/** A winner also serves shapes near its own, so a few of the models' shapes stand for the rest. */
const TYPICAL_SHAPES = ['384x768x768', '3136x64x576', '1x4864x896'];

function targetsOf(flags: TuneFlags, backend: BackendKind, software: boolean): TuneTarget[] {
  const typical = defaultShapes(software).filter((shape) => software || TYPICAL_SHAPES.includes(shapeLabel(shape)));
  const shapes = (shapesOf(flags) ?? typical).map(({ m, n, k }) => ({ m, n, k }));
  return shippedTypes(backend)
    .filter((types) => hasType(types, flags.type ?? ['f32']))
    .flatMap((types) => shapes.map((shape) => ({ backend, types, shape })));
}

function describe({ backend, types, shape, kernel, gflops, before, gain, tried, rejected }: TuneResult): string {
  const outcome = kernel === before ? 'stays' : `is ${times(gain)} as fast as ${before}`;
  return [
    `${backend} ${typeLabel(types)} ${shapeLabel(shape)}: ${kernel} ${outcome} (${rate(gflops)} GFLOP/s, ${tried} tried)`,
    ...rejected.map((one) => printable(`  FAIL ${one.kernel}: ${one.why}`)),
  ].join('\n');
}

async function refusalOf(kernel: KernelInfo, seed: number): Promise<string | undefined> {
  const { kernels } = await runChecks(
    [{ info: kernel, load: async () => kernel }],
    { seed, quick: true },
    nodePlatform,
  );
  return kernels[0].status === 'pass' ? undefined : (kernels[0].failures[0]?.message ?? kernels[0].reason);
}

export async function runTune(flags: TuneFlags): Promise<number> {
  checkTypes(flags.type ?? [], backendsOf(flags).flatMap(shippedTypes));
  if (!flags.dryRun) checkOutputFolder('tune', dirname(tuningPath()));
  const seed = flags.seed ?? freshSeed();
  const end = performance.now() + 1000 * flags.budget;
  const progress = progressLine();
  const say = (line: string) => {
    progress.clear();
    console[flags.json ? 'error' : 'log'](line);
  };
  const bench = startBench();
  const results: TuneResult[] = [];
  let isComplete = true;
  const goOnWithoutWgsl = (error: unknown): undefined => {
    if (!(error instanceof UnavailableError)) throw error;
    say(`unavailable: wgsl: ${error.message}`);
    isComplete = false;
  };
  try {
    const adapter = backendsOf(flags).includes('wgsl') ? await bench.adapter().catch(goOnWithoutWgsl) : undefined;
    const targets = backendsOf(flags)
      .filter((backend) => backend === 'wasm' || adapter)
      .flatMap((backend) => targetsOf(flags, backend, backend === 'wgsl' && Boolean(adapter?.software)));

    for (const [index, target] of targets.entries()) {
      const left = end - performance.now();
      if (left <= 0 && results.length > 0) {
        say(`note: the budget ended with ${targets.length - index} of ${targets.length} products untuned.`);
        break;
      }
      const until = performance.now() + left / (targets.length - index);
      const result = await tuneProduct(target, {
        seed,
        runHeat: (heat) => bench.run(heat),
        check: (kernel) => refusalOf(kernel, seed),
        isOver: () => performance.now() >= until,
        onTry: (name) => progress.draw(`${shapeLabel(target.shape)}: trying ${name}`),
      }).catch((error) => {
        throw error instanceof UsageError
          ? new UsageError(`${shapeLabel(target.shape)} cannot be tuned: ${error.message}`)
          : error;
      });
      results.push(result);
      say(describe(result));
      if (flags.dryRun) continue;
      // Saved as it is found, so that an interrupted search keeps what it has.
      const { backend, types, shape, kernel } = result;
      const setAside = saveTuning(machineOf(backend === 'wgsl' ? adapter : undefined), [{ types, shape, kernel }]);
      if (setAside) say(`note: the earlier file could not be read, and is now ${setAside}`);
    }
    const file = flags.dryRun || results.length === 0 ? undefined : tuningPath();
    const report = { schema: 1, seed, environment: { ...environment(), adapter }, file, results };
    if (flags.json) console.log(JSON.stringify(report, null, 2));
    else if (file) say(`Saved in ${file}`);
  } finally {
    progress.clear();
    bench.close();
  }
  if (results.some(({ rejected }) => rejected.length > 0)) return 1;
  return isComplete ? 0 : 3;
}
