// `--dump`: writes the tensors of each reported failure.

import { generateProblem } from '../cases/data/generate.js';
import type { CheckOptions, KernelEntry } from '../check/check-kernel.js';
import { MAX_ELEMENTS } from '../files/npy.js';
import { arraysOfProblem, problemFromData } from '../files/problem-data.js';
import { survivingLoss } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import { parseCaseId } from '../model/case.js';
import type { Failure, Report } from '../model/report.js';
import { isLarge } from '../reference/checksums.js';
import { expect } from '../reference/expect.js';
import { cellCount } from '../reference/operands.js';
import { writeDump } from './data-files.js';
import { startJudge } from './platform.js';

function tensorsOf(judge: IsolatedJudge, { case: id, seed }: Failure, { timeout, data }: CheckOptions) {
  // A kernel that hangs or crashes leaves no output, but its inputs are worth having.
  const inputsAlone = async () => {
    const testCase = parseCaseId(id);
    const formula = await judge.ask('formula', testCase);
    const problem = data ? problemFromData(data, formula).problem : generateProblem(formula, testCase, seed);
    return { problem, outputs: {} };
  };
  return survivingLoss(() => judge.ask('tensors', { id, seed, timeout, data }), inputsAlone);
}

/** Returns a line for each file. */
export async function dumpFailures(
  folder: string,
  entries: readonly KernelEntry[],
  report: Report,
  options: CheckOptions,
): Promise<string[]> {
  const lines: string[] = [];
  const judge = startJudge();
  try {
    for (const { name, manifest, failures } of report.kernels) {
      const entry = entries.find(({ info }) => info.name === name && info.origin?.manifest === manifest);
      for (const failure of failures) {
        if (!entry || !failure.case) continue;
        await judge.open(await entry.load());
        const { problem, outputs } = await tensorsOf(judge, failure, options);
        // An output takes four arrays, which are left out where `--data` could not read them back.
        const expected = isLarge(problem) || 4 * cellCount(problem) >= MAX_ELEMENTS ? [] : expect(problem);
        const origin = { case: failure.case, seed: failure.seed };
        lines.push(`wrote ${writeDump(folder, name, { arrays: arraysOfProblem(problem, expected, outputs), origin })}`);
      }
    }
  } finally {
    judge.close();
  }
  return lines;
}
