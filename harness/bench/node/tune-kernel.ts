// The work of `tilecheck tune KERNEL`.

import { accessSync, constants } from 'node:fs';
import type { AdapterInfo } from '../../../src/backend.js';
import { UnavailableError, UsageError } from '../../../src/errors.js';
import type { Defines, Shape } from '../../../src/kernel/info.js';
import { keepCompilersWarm } from '../../../src/node/assemblyscript.js';
import { causeOf } from '../../../src/node/read-file.js';
import { freshSeed } from '../../check/run.js';
import { parseShape } from '../../files/shapes.js';
import { environment } from '../../node/platform.js';
import { WarmJudges } from '../../node/warm-judges.js';
import { formatSetting } from '../report/tuning.js';
import { roundedInterval } from '../score.js';
import { settingLabel } from '../settings-space.js';
import type { TuneResult } from '../tune.js';
import { type SettingsTuner, tuneSettings } from '../tune-settings.js';
import { shapesOf } from './products.js';
import { startBench } from './start-bench.js';
import { Tunable } from './tunable.js';
import type { TuneListener, TuneRequest } from './tune.js';
import { writeDefines } from './write-defines.js';

type Outcome = Awaited<ReturnType<typeof tuneSettings>>;

const USUAL_SHAPES = {
  wasm: ['128x384x384', '49x1280x320'],
  software: ['128x128x128'],
  gpu: ['384x3072x768', '512x896x4864'],
};

/** The end of the budget is kept for the finalists and the full check. */
const searchSeconds = (budget: number) => budget - Math.min(budget / 3, 30);

function checkWritable(path: string): void {
  try {
    accessSync(path, constants.W_OK);
  } catch (error) {
    throw new UsageError(`--write cannot change ${path}: ${causeOf(error)}.`);
  }
}

function usualShapes(kernel: Tunable, adapter?: AdapterInfo): Shape[] {
  const labels = USUAL_SHAPES[adapter ? (adapter.software ? 'software' : 'gpu') : 'wasm'];
  return labels.map((label) => kernel.fitted(parseShape(label)));
}

const listed = ({ refused }: Outcome, isFailed: boolean) =>
  refused
    .filter(({ status }) => (status === 'failed') === isFailed)
    .map(({ setting, why }) => ({ kernel: settingLabel(setting), defines: setting, why }));

function resultsOf({ space }: Tunable, shapes: readonly Shape[], outcome: Outcome): TuneResult[] {
  const { winner, tried } = outcome;
  if (!winner) return [];
  const { name: kernel, backend, types } = winner.kernel;
  const common = { backend, types, kernel, defines: winner.setting, before: settingLabel(space.present), tried };
  return shapes.map((shape, index) => {
    const versusBaseline = winner.speeds && roundedInterval(winner.speeds[index]);
    const gain = winner.setting === space.present ? 1 : versusBaseline?.ratio;
    return { ...common, shape, gflops: winner.gflops[index], gain, versusBaseline, rejected: listed(outcome, true) };
  });
}

function notesOf(kernel: Tunable, { winner, tried }: Outcome): string[] {
  const { size } = kernel.space;
  const resized = winner ? kernel.resizedAxes(winner.setting) : [];
  return [
    tried < size && `the budget ended with ${tried} of ${size} settings tried.`,
    resized.length > 0 && `with these values the kernel takes other sizes of ${resized.join(' and ')} than before.`,
  ].filter((note) => typeof note === 'string');
}

/** With no winner: 1 if a setting was wrong, and otherwise the fault is in the machine or the request. */
function exitCodeOf({ winner, refused }: Outcome): number {
  if (winner) return 0;
  if (refused.some(({ status }) => status === 'failed')) return 1;
  if (refused.some(({ status }) => status === 'unavailable')) return 3;
  throw new UsageError(
    `No setting that was tried takes every shape. With ${settingLabel(refused[0].setting)}, ${refused[0].why}.`,
  );
}

async function search(kernel: Tunable, request: TuneRequest, seed: number, listener: TuneListener) {
  const end = performance.now() + 1000 * searchSeconds(request.budget);
  const given = shapesOf(request, listener)?.map(({ m, n, k }) => ({ m, n, k }));
  const [bench, judges] = [startBench(), new WarmJudges()];
  keepCompilersWarm();
  try {
    const adapter = await bench.open(kernel.entry.info.backend, (why) => {
      throw new UnavailableError(why);
    });
    const shapes = [
      ...new Map((given ?? usualShapes(kernel, adapter)).map((one) => [JSON.stringify(one), one])).values(),
    ];
    const tuner: SettingsTuner = {
      seed,
      shapes,
      bench,
      admit: (setting) => kernel.admit(setting, shapes, seed, judges.platform()),
      checkInFull(setting) {
        listener.onRemark(`${settingLabel(setting)}: checking in full`);
        const onProgress = (_: object, done: number, total: number) => listener.onProgress?.(`${done}/${total} cases`);
        return kernel.check(setting, { seed, bail: true, onProgress }, judges.platform());
      },
      isOver: () => performance.now() >= end,
      onProgress: listener.onProgress,
      onOutcome: (setting, outcome) => listener.onRemark(formatSetting(setting, outcome)),
    };
    return { adapter, shapes, outcome: await tuneSettings(kernel.space, tuner) };
  } finally {
    bench.close();
    judges.close();
  }
}

export async function runKernelTune(name: string, request: TuneRequest, listener: TuneListener) {
  if (request.type) throw new UsageError("--type chooses among the library's kernels, so it cannot go with a KERNEL.");
  const seed = request.seed ?? freshSeed();
  const kernel = await Tunable.open(name, request, seed, listener.warn);
  const { path, space } = kernel;
  if (request.write) checkWritable(path);
  const { adapter, shapes, outcome } = await search(kernel, request, seed, listener);
  const exitCode = exitCodeOf(outcome);
  const [results, notes] = [resultsOf(kernel, shapes, outcome), notesOf(kernel, outcome)];
  if (adapter?.software) notes.push('WGSL ran on a software adapter. Its figures say nothing of a GPU.');
  const changes = Object.entries(outcome.winner?.setting ?? {}).filter(([key, value]) => value !== space.present[key]);
  const changed: Defines = Object.fromEntries(changes);
  const file = request.write && changes.length > 0 ? path : undefined;
  if (file) writeDefines(file, changed);

  for (const result of results) listener.onResult(result);
  for (const note of notes) listener.onRemark(`note: ${note}`);
  if (!outcome.winner) listener.onRemark(`No setting that was tried passed, so ${path} stays as it is.`);
  else if (changes.length > 0 && !file) listener.onRemark(`It passes the full check. --write saves it in ${path}.`);
  const findings = { rejected: listed(outcome, true), skipped: listed(outcome, false), notes };
  const report = { schema: 1, seed, environment: { ...environment(), adapter }, file, results, ...findings };
  return { report, exitCode };
}
