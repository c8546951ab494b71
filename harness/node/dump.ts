// `--dump`: writes the tensors of each reported failure.

import { generateProblem } from '../cases/data/generate.js';
import type { CheckOptions, KernelEntry } from '../check/check-kernel.js';
import { problemOfData } from '../files/data-cases.js';
import { MAX_ELEMENTS } from '../files/npy.js';
import { dataFor } from '../files/npz.js';
import { arraysOfProblem } from '../files/problem-data.js';
import { survivingLoss } from '../isolation/channel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import { type Case, parseCaseId } from '../model/case.js';
import type { Expectation, Problem } from '../model/problem.js';
import type { Failure, Report } from '../model/report.js';
import { withBlockTerms } from '../reference/block-terms.js';
import { isLarge } from '../reference/checksums.js';
import { expectByColumns, fromColumns, isUndecoded } from '../reference/columns.js';
import { expect } from '../reference/expect.js';
import { cellCount } from '../reference/operands.js';
import { bytesOfFields } from '../subjects/direct/operands.js';
import { writeDump } from './data-files.js';
import { startJudge } from './platform.js';

function tensorsOf(judge: IsolatedJudge, { case: id, seed }: Failure, { timeout, data }: CheckOptions) {
  // A kernel that hangs or crashes leaves no output, but its inputs are worth having.
  const inputsAlone = async () => {
    const testCase = parseCaseId(id);
    const formula = await judge.ask('formula', testCase);
    const problem = data ? problemOfData(data, formula, testCase, seed) : generateProblem(formula, testCase, seed);
    return { problem: isUndecoded(problem) ? problem : withBlockTerms(problem), outputs: {} };
  };
  return survivingLoss(() => judge.ask('tensors', { id, seed, timeout, data }), inputsAlone);
}

function expectedOf(problem: Problem): Expectation[] {
  // An output takes four arrays, which are left out where `--data` could not read them back.
  if (4 * cellCount(problem) >= MAX_ELEMENTS) return [];
  return isUndecoded(problem) ? expectByColumns(problem) : isLarge(problem) ? [] : expect(problem);
}

/** With the bytes of every buffer of fields as the call had them, and the values of a B that is held as blocks. */
function spelledOut(problem: Problem, testCase: Case): Problem {
  const { formula, values, blocks, n, k } = problem;
  const { storage } = formula;
  const job = { testCase, problem, expected: [] };
  const buffers = storage && Object.keys(storage.buffers).map((name) => [name, bytesOfFields(job, storage, name)]);
  const b = isUndecoded(problem) && blocks.b ? fromColumns(formula.operands.b.type, blocks.b, n, k) : values.b;
  return { ...problem, values: { ...values, b }, buffers: buffers && Object.fromEntries(buffers) };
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
        const data = options.data && dataFor(options.data, entry.info);
        const { problem, outputs } = await tensorsOf(judge, failure, { ...options, data });
        const arrays = arraysOfProblem(spelledOut(problem, parseCaseId(failure.case)), expectedOf(problem), outputs);
        lines.push(`wrote ${writeDump(folder, name, { arrays, origin: { case: failure.case, seed: failure.seed } })}`);
      }
    }
  } finally {
    judge.close();
  }
  return lines;
}
