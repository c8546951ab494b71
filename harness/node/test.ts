// The work of `tilecheck test`.

import type { BackendKind } from '../../src/backend.js';
import { UsageError } from '../../src/errors.js';
import { checkSuiteNames } from '../check/accounting.js';
import type { CheckOptions } from '../check/check-kernel.js';
import { freshSeed } from '../check/run.js';
import { parseCaseId } from '../model/case.js';
import { readData } from './data-files.js';
import { dumpFailures } from './dump.js';
import { checkOutputFolder } from './output-files.js';
import { selectKernels } from './select-kernels.js';
import { watchKernels } from './watch.js';
import { checkLive, type RunFlags } from './check-run.js';
import { markUnfinished, publish, warnings } from './publish.js';
import { listedShapes } from '../cli/shape-flags.js';

export interface TestFlags extends RunFlags {
  backend?: BackendKind;
  suite?: string[];
  case?: string[];
  repeat?: number;
  quick?: boolean;
  watch?: boolean;
  timeout?: number;
  shapes?: string;
  order?: string;
  data?: string;
  dump?: string;
}

function checkOptions(flags: TestFlags): CheckOptions {
  const { suite: suites, case: cases, repeat, quick, timeout } = flags;
  cases?.forEach(parseCaseId);
  checkSuiteNames({ suites });
  if (flags.shapes && suites && !suites.includes('models'))
    throw new UsageError('--shapes run in the suite models, which --suite leaves out.');
  const shapes = listedShapes(flags);
  const data = flags.data === undefined ? undefined : readData(flags.data);
  return { seed: flags.seed ?? freshSeed(), suites, cases, repeat, quick, timeout, shapes, data };
}

async function testOnce(names: readonly string[], flags: TestFlags): Promise<number> {
  markUnfinished(flags);
  if (flags.dump !== undefined) checkOutputFolder('--dump', flags.dump);
  const { warn, notes } = warnings();
  const entries = await selectKernels(names, flags.backend, warn);
  const options = checkOptions(flags);
  const report = await checkLive(entries, options, flags);
  if (flags.dump) for (const line of await dumpFailures(flags.dump, entries, report, options)) console.error(line);
  return publish({ ...report, notes: [...notes, ...(report.notes ?? [])] }, flags);
}

export const runTest = (names: readonly string[], flags: TestFlags): Promise<number> =>
  flags.watch ? watchKernels(names, () => testOnce(names, flags)) : testOnce(names, flags);
