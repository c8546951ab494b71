// The operands of a timed product, in two sets that share the weights, and the check of what comes out.

import { bytesFor, isInteger } from '../../src/tensor/element-type.js';
import { generateProblem } from '../cases/data/generate.js';
import { allSettings, directSpecOf, sizeTraits, takesSizes } from '../cases/settings.js';
import { judgeObservation } from '../judge/judge.js';
import type { Case } from '../model/case.js';
import type { Formula, Problem, Step } from '../model/problem.js';
import { isLarge } from '../reference/checksums.js';
import { expect } from '../reference/expect.js';
import { bufferSizes, callFor } from '../subjects/direct/traits.js';
import type { Entry } from './comparison.js';
import { INPUT_SETS, type InputSet } from './measure.js';

export const BIAS_AND_CLAMP = [
  { op: 'col-add', x: 'bias' },
  { op: 'scalar-max', x: 0 },
  { op: 'scalar-min', x: 1024 },
] as const satisfies Step[];

/** A kernel with `vary` runs under the first setting that takes the shape. */
export function benchCase({ shape: { m, n, k }, candidate }: Entry): Case {
  const settings = candidate.kind === 'kernel' ? allSettings(candidate.kernel) : [];
  const setting = settings.find((one) => takesSizes(one, { m, n, k, batch: 1 }));
  return { suite: 'matmul', m, n, k, traits: sizeTraits(1, setting?.varied) };
}

/** The bytes that one call must read and write. Fields count as they are stored. */
export function bytesMoved(entry: Entry): number {
  const { shape, types, candidate } = entry;
  const spec = candidate.kind === 'kernel' ? directSpecOf(candidate.kernel) : undefined;
  if (spec?.storage)
    return [...bufferSizes(spec, callFor(spec, benchCase(entry))).values()].reduce((sum, bytes) => sum + bytes);
  return (
    bytesFor(types.a, shape.m * shape.k) + bytesFor(types.b, shape.k * shape.n) + bytesFor(types.acc, shape.m * shape.n)
  );
}

function formulaOf({ backend, types: { a, b, acc }, part }: Entry): Formula {
  const epilogue = part === 'bias-clamp' ? BIAS_AND_CLAMP : [];
  return {
    backend,
    acc,
    steps: [{ op: 'matmul', a: 'a', b: 'b' }, ...epilogue, { op: 'store', c: 'c' }],
    operands: { a: { type: a }, b: { type: b }, c: { type: acc }, ...(epilogue.length > 0 && { bias: { type: acc } }) },
  };
}

export class Workload {
  readonly problems: readonly Problem[];
  readonly #testCase: Case;
  /** The data are exact, so an output that equals a right one is right. */
  readonly #rightOutputs: Float64Array[] = [];

  static keyOf = (entry: Entry): string => JSON.stringify([formulaOf(entry), benchCase(entry)]);

  constructor(
    entry: Entry,
    private readonly seed: number,
  ) {
    this.#testCase = benchCase(entry);
    const first = generateProblem(formulaOf(entry), this.#testCase, seed);
    // Mirroring changes every value of A, and keeps the sums as exact as they were.
    const pivot = entry.types.a === 'u8' ? 255 : isInteger(entry.types.a) ? -1 : 0;
    this.problems = [first, { ...first, values: { ...first.values, a: first.values.a.map((value) => pivot - value) } }];
  }

  /** The fault in the outputs, if there is one. */
  async check(read: (inputs: InputSet) => Promise<ArrayLike<number>>): Promise<string | undefined> {
    for (const inputs of INPUT_SETS) {
      const values = new Float64Array(await read(inputs));
      if (this.#rightOutputs[inputs]?.every((value, cell) => value === values[cell])) continue;
      const problem = this.problems[inputs];
      const job = { testCase: this.#testCase, problem, expected: isLarge(problem) ? [] : expect(problem) };
      const { fault } = judgeObservation(job, { outputs: { c: { values } }, faults: [] }, this.seed).verdict;
      if (fault) return fault.message;
      this.#rightOutputs[inputs] = values;
    }
    return undefined;
  }
}
