// Runs the checks for `test` and `gate`: the whole run or one shard.

import type { BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import type { Defines } from '../../src/kernel/info.js';
import { digestOf } from '../../src/node/cache.js';
import { checkSuiteNames } from '../check/accounting.js';
import type { CheckOptions, KernelEntry } from '../check/check-kernel.js';
import { freshSeed, type RunChecksOptions, runChecks } from '../check/run.js';
import { parseCaseId } from '../model/case.js';
import type { Report } from '../model/report.js';
import { readData } from './data-files.js';
import type { Listener } from './listener.js';
import { isModelFile } from './model-file.js';
import { nodePlatform } from './platform.js';
import { listedShapes, type ShapeFileOptions } from './shape-file.js';

export interface RunRequest
  extends ShapeFileOptions,
    Partial<Pick<RunChecksOptions, 'seed' | 'repeat' | 'quick' | 'bail' | 'explore' | 'timeout' | 'jobs' | 'shard'>> {
  backend?: BackendKind;
  define?: Defines;
  suite?: string[];
  case?: string[];
  /** The path of the user's operands. */
  data?: string;
  /** The weight to take, if `data` is a model's file. */
  tensor?: string;
  /** Lets a folder select host kernels. */
  hostCode?: boolean;
  strict?: boolean;
  allow?: string[];
}

/** The part of a report that `--strict` adds. */
export const strictnessOf = ({ strict, allow = [] }: RunRequest): Pick<Report, 'strict'> =>
  strict ? { strict: { allow } } : {};

export type Runner = (entries: readonly KernelEntry[], options: RunChecksOptions) => Promise<Report>;

/** Checks the request, and reads the files that it names, but for a model's weights, which depend on the kernels. */
export function runOptionsOf(request: RunRequest, listener: Listener): RunChecksOptions {
  const {
    seed = freshSeed(),
    suite: suites,
    case: cases,
    repeat,
    quick,
    bail,
    explore,
    timeout,
    jobs,
    shard,
  } = request;
  cases?.forEach(parseCaseId);
  checkSuiteNames({ suites });
  if (request.shapes && suites && !suites.includes('models'))
    throw new UsageError('--shapes run in the suite models, which --suite leaves out.');
  const isModel = isModelFile(request.data);
  if (request.tensor !== undefined && !isModel)
    throw new UsageError("--tensor goes with --data and a model's .gguf or .safetensors file.");
  const shapes = listedShapes({ ...request, rows: isModel ? undefined : request.rows }, listener);
  const data = request.data === undefined || isModel ? undefined : readData(request.data);
  if (shard && shard.count > 1 && request.seed === undefined)
    listener.note('shards can be merged only if all were given the same --seed.');
  return { seed, suites, cases, repeat, quick, bail, explore, timeout, shapes, data, jobs, shard };
}

function settingsOf(entries: readonly KernelEntry[], options: CheckOptions): Report['settings'] {
  const { repeat = 1, quick = false, suites, cases, shapes, data } = options;
  const bytes = Object.values(data?.arrays ?? {}).map(
    ({ values }) => new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  );
  const defines = entries.flatMap(({ info }) =>
    Object.entries(info.origin?.defines ?? {}).map((pair) => pair.join('=')),
  );
  return {
    kernels: entries.map(({ info }) => info.name).sort(),
    define: defines.length > 0 ? [...new Set(defines)].sort() : undefined,
    repeat,
    quick,
    suite: suites?.toSorted(),
    case: cases?.toSorted(),
    shapes: shapes && digestOf(shapes.map(({ m, n, k }) => `${m}x${n}x${k}`).join()),
    data: data && digestOf(...bytes),
  };
}

export async function checkRun(
  entries: readonly KernelEntry[],
  options: RunChecksOptions,
  listener: Listener,
  run: Runner = (...request) => runChecks(...request, nodePlatform),
): Promise<Report & { notes: string[] }> {
  const { shard } = options;
  let finished = 0;
  listener.onSeed?.(options.seed);
  const report = await run(entries, {
    ...options,
    onProgress({ name }, done, total, failed) {
      const failures = failed ? `, ${failed} failed` : '';
      listener.onProgress?.(`[${finished}/${entries.length}] ${name}  ${done}/${total} cases${failures}`);
    },
    onKernel(kernel) {
      finished++;
      listener.onKernel?.(kernel);
    },
  });
  const idle = report.kernels.every(({ status, cases }) => status === 'pass' && cases === 0);
  const empty = shard && idle && entries.length > 0;
  const notes = empty ? [`Shard ${shard.index}/${shard.count} is empty: no case falls in it.`] : [];
  return { ...report, notes, settings: settingsOf(entries, options) };
}
