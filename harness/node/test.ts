// The work of `tilecheck test`.

import { concluded } from '../model/outcome.js';
import type { Report } from '../model/report.js';
import { checkRun, type Runner, type RunRequest, runOptionsOf, strictnessOf } from './check-run.js';
import { applyDefines } from './defines.js';
import { keepWarnings, type Listener } from './listener.js';
import { isModelFile, readWeights } from './model-file.js';
import { checkOutputFolder } from './output-files.js';
import { selectKernels } from './select-kernels.js';

export interface TestRequest extends RunRequest {
  dump?: string;
  /** In place of child processes, as for a browser. */
  runner?: Runner;
  onDump?(line: string): void;
}

export async function runTest(names: readonly string[], request: TestRequest, listener: Listener): Promise<Report> {
  const { dump, backend, runner, onDump } = request;
  if (dump !== undefined) checkOutputFolder('--dump', dump);
  const { warn, warnings } = keepWarnings(listener);
  const entries = await applyDefines(await selectKernels(names, backend, warn, request.hostCode), request.define);
  const options = runOptionsOf(request, listener);
  if (isModelFile(request.data)) options.data = await readWeights(request.data, entries, request);
  const report = await checkRun(entries, options, listener, runner);
  if (dump) {
    const { dumpFailures } = await import('./dump.js');
    for (const line of await dumpFailures(dump, entries, report, options)) onDump?.(line);
  }
  return concluded({ ...report, ...strictnessOf(request), notes: [...warnings, ...report.notes] });
}
